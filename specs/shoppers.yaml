# Recency, frequency and spend segments of generated shoppers, each as a short rule.
version: 1
name: shoppers

data:
  path: data/shoppers.csv
  id: shopper
  describe: [churned]
  reference_date: "2025-12-31"  # recency is the days from last_order to this

algorithm:
  method: recursive
  n_clusters: suggest  # such data has no natural gaps, so `auto` would give one segment
  formulas:
    order_value: spend / orders

report:
  title: Shoppers by recency, frequency and spend (generated data)
