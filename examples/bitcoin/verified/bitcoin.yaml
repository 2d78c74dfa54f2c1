- name: dearest_transactions
  questions:
    - Which transactions paid the highest fees on {day}?
    - "{day}手续费最高的交易有哪些"
  parameters: {day: date}
  sql: select txid, fee from transactions where date = $day order by fee desc, txid limit 10
