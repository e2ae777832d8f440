# Generated business accounts, with a distance that says what makes two of them alike.
version: 1
name: accounts

data:
  path: data/accounts.csv
  id: account

algorithm:
  method: roundtrip
  distance:
    - {kind: cosine, columns: [hardware, software, services], weight: 4}  # the mix, not the amount
    - {kind: relative, columns: [revenue], weight: 2}  # 10% apart is the same at any size
    - {kind: scaled, columns: [seats], weight: 1}
    - {kind: categorical, columns: [industry], weight: 0.05}

graph:
  roles: {outsider: 0, peripheral: 4, typical: 9}
  flow: revenue  # weighs the edges, for PageRank and imbalance
  bridge_columns: [hardware, software, services]

report:
  title: Account segments (generated data)
