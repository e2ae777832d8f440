# Generated shapes on a background of noise: a ring around a blob, and two moons.
version: 1
name: shapes

data:
  path: data/shapes.csv

algorithm:
  method: roundtrip
  scale: false  # x and y are in the same unit

evidence:
  reference: shape  # known classes, to compare the segments with; never clustered on

checks:
  bridge: true
  stability: true

report:
  title: Shapes (generated data)
