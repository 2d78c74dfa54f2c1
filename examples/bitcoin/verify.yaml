# What `make verify` asks of a deployment. Load this day into the other paths first.
question: transactions and fees on 2024-04-20
table: transactions
sql: select count(*), sum(fee), max(output_value) from {table} where date = '2024-04-20'
callers:
  - {role: auditor}
  - {role: analyst}
