lake_formation: {catalog_id: "111122223333", region: us-east-1, tables: {orders: sales.orders}}
roles:
  admin: {tables: all}
  analyst:
    tables: all
    iam_role: arn:aws:iam::111122223333:role/analyst
    tools: {tools: [prices___latest]}
  guest: {}
