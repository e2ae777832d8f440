# The Palmer penguins (CC0; data/README.md has the credit). Do the measurements reveal the species?
version: 1
name: penguins

data:
  path: data/penguins.csv
  describe: [species]
  ignore: [year]

algorithm:
  method: twostep
  n_clusters: 3
  missing: drop  # two birds were not measured, and nine more have no recorded sex

report:
  title: Palmer penguins
