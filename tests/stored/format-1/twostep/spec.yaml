version: 1
name: twostep
data:
  path: ../generated.csv
  query: null
  connection_env: null
  kind: table
  source: null
  target: null
  weight: null
  heaviest: null
  nodes: null
  id: customer
  describe: []
  ignore: []
  numeric:
  - spend
  - visits
  categorical:
  - plan
  - channel
  reference_date: '2022-06-04'
  decimal: .
  date_formats:
    joined: ISO8601
  missing: []
  case_sensitive: []
  format: csv
  encoding: utf_8
  delimiter: ','
  sheet: null
  header_row: 1
  first_row: 2
  footer_rows: 0
preprocess:
- step: formula
  name: per_visit
  formula: spend / visits
algorithm:
  method: twostep
  n_clusters: 3
  min_clusters: null
  max_clusters: null
  min_cluster_size: null
  random_state: 0
  n_threads: null
  mode: refined
  criterion: bic
  count_rule: jump
  missing: impute
  outliers: false
  sample_size: 4096
  distance: log_likelihood
  branching: 8
  levels: 3
  threshold: 0.0
names: {}
previous: null
evidence:
  reference: null
  resamples: 8
rules:
  max_rules: null
  max_depth: null
sql:
  table: data
  dialect: duckdb
report:
  title: twostep
  sections: []
  typical_rows: 3
  charts: []
  excel: false
drift:
  warning: 0.1
  limit: null
