version: 1
name: roundtrip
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
  method: roundtrip
  n_clusters: 3
  min_clusters: null
  max_clusters: null
  min_cluster_size: null
  random_state: 0
  n_threads: null
  metric: mixed
  distance: null
  scale: true
  k: null
  k_max: null
  target_density: null
  roundtrip_density: null
  search: auto
  core_order: 3
  min_salience: 1.0
  strand_guard: 0.6
  refine: true
  background: true
  noise_factor: 3.0
  trim: null
names: {}
previous: null
evidence:
  reference: null
  resamples: 8
graph:
  k: null
  roles: {}
  min_group_size: 2
  scales_core: null
  flow: null
  angle: null
  pagerank:
    edges: out
    hubs: 20
  imbalance_threshold: 0.5
  bridge_columns: []
  snapshots: null
  save_edges: auto
checks:
  bridge: false
  known_groups: {}
  least_share: 1
  stability: false
rules:
  max_rules: null
  max_depth: null
sql:
  table: data
  dialect: duckdb
report:
  title: roundtrip
  sections: []
  typical_rows: 3
  charts: []
  excel: false
drift:
  warning: 0.1
  limit: null
