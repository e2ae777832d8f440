# Generated shapes on a background of noise: a ring around a blob, and two moons.
version: 1
name: shapes

data:
  path: data/shapes.csv

algorithm:
  method: roundtrip
  scale: false  # x and y are in the same unit

graph:
  reference: shape  # known classes: they give the purity, and are never clustered on

checks:
  bridge: true
  stability: true

report:
  title: Shapes (generated data)
