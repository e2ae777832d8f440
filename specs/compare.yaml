# Two methods and four counts on the generated customers. comparison.html ranks the results.
version: 1
name: compare

data:
  path: data/customers.csv
  id: customer_id
  describe: [churned]

algorithm:
  method: twostep

sweep:
  algorithm.method: [twostep, recursive]
  algorithm.n_clusters: [3, 4, 5, 6]

report:
  title: How many customer segments? (generated data)
