tables:
  sales: {description: One row for each sale, time: day, references: {stores: {store_id: id}}}
  stores: {key: [id]}
dimensions:
  region: {table: sales, sql: region}
  manager: {table: stores, sql: manager}
metrics:
  revenue: {table: sales, sql: sum(amount)}
