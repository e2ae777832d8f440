version: 1
name: recursive
data:
  path: generated.csv
  id: customer
preprocess:
- step: formula
  name: per_visit
  formula: spend / visits
algorithm:
  method: recursive
  n_clusters: 3
report:
  sections: []
