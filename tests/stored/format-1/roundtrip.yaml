version: 1
name: roundtrip
data:
  path: generated.csv
  id: customer
preprocess:
- step: formula
  name: per_visit
  formula: spend / visits
algorithm:
  method: roundtrip
  n_clusters: 3
report:
  sections: []
