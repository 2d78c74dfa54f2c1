roles:
  head_office: {tables: all}
  regional:
    tables:
      sales: {rows: region = $region, deny: [card]}
      stores: {rows: region = $region}
