# A generated GPU fleet with a faulty inventory. Its levels are model, architecture and tier.
version: 1
name: fleet

data:
  path: data/fleet.csv
  id: node
  describe: [model, architecture, tier]  # the truth, to compare with; never clustered on

algorithm:
  method: mcdc
  n_clusters: 4  # one segment per architecture; tables/levels.csv has all levels

report:
  title: GPU fleet (generated data)
