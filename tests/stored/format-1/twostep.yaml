version: 1
name: twostep
data:
  path: generated.csv
  id: customer
preprocess:
- step: formula
  name: per_visit
  formula: spend / visits
algorithm:
  method: twostep
  n_clusters: 3
report:
  sections: []
