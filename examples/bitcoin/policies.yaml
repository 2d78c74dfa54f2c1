roles:
  auditor:
    tables: all

  analyst:
    tables:
      transactions:
        rows: not is_coinbase
        # The addresses are in `inputs` and `outputs`. A list of what is allowed holds on every path.
        allow: [date, txid, block_number, block_timestamp, size, virtual_size, input_count, output_count,
                input_value, output_value, fee, is_coinbase]
