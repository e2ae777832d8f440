# Generated customers of a shop, with four planted types.
version: 1
name: customers

data:
  path: data/customers.csv
  id: customer_id
  describe: [churned]  # an outcome: shown per segment, but never clustered on

algorithm:
  method: twostep
  n_clusters: auto

report:
  title: Customer segments (generated data)
