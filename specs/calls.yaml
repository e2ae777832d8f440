# A generated edge list: how often services call each other, week by week.
version: 1
name: calls

data:
  kind: edges
  path: data/calls.csv
  source: caller
  target: called
  weight: calls
  nodes: data/services.csv  # optional: columns that describe the nodes
  id: service

algorithm:
  method: roundtrip

evidence:
  reference: team

graph:
  snapshots: {column: week, k: 5}

checks:
  known_groups:
    payment path: [checkout-01, checkout-02, checkout-03]

report:
  title: Groups of services (generated data)
