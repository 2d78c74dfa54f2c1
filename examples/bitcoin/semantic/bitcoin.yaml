tables:
  transactions:
    description: One row per Bitcoin transaction. Amounts are in BTC. Always filter on date.
    key: [txid]
    time: date

dimensions:
  block: {table: transactions, sql: block_number, synonyms: [区块]}

metrics:
  transaction_count: {table: transactions, sql: count(*), synonyms: [transactions, 交易数, 交易笔数]}
  fees: {table: transactions, sql: sum(fee), synonyms: [手续费]}
  volume: {table: transactions, sql: sum(output_value), synonyms: [交易额]}
  average_fee: {formula: fees / transaction_count, synonyms: [平均手续费]}
