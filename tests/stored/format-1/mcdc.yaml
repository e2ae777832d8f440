version: 1
name: mcdc
data:
  path: generated.csv
  id: customer
preprocess:
- step: formula
  name: per_visit
  formula: spend / visits
algorithm:
  method: mcdc
  n_clusters: 3
report:
  sections: []
