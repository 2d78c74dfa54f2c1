# Where the data lies. This is the only file that a project must have; paths are relative to it.
# After an edit, `shelduck check` tests every definition against the data.
timezone: UTC
week_starts: monday
# fiscal_year_starts: april

# With no model, verified queries and metrics answer, and any other question is declined. A model takes the rest:
# model: {provider: ollama, name: qwen3}

tables:
  customers: {files: data/customers.parquet}    # a file, folder or glob of Parquet, CSV or JSON
  products: {files: data/products.parquet}
  orders: {files: data/orders.parquet}
  order_items: {files: data/order_items.parquet}
  stock: {files: data/stock.parquet}
  visits:
    files: data/visits/*/*.parquet
    partition: day        # folders named day=YYYY-MM-DD; only those that a query needs are read
    max_partitions: 100   # a statement that would read more is refused
