# Who sees what. Every question, metric and SQL statement obeys this file.
roles:
  admin:
    description: Sees everything, and runs the console.
    tables: all
    console: true

  analyst:
    description: Sees the east and the south, without contact details or costs.
    tables:                                 # a table that is not listed does not exist for the role
      customers:
        rows: region in ('east', 'south')
        deny: [phone]                       # nor does a denied column, or a metric that needs it
        mask: {email: "'***@' || split_part(email, '@', 2)"}
      orders: {follows: customers}          # only the orders of visible customers
      order_items: {follows: orders, deny: [cost]}
      products: {}
      stock: {}
      visits: {deny: [ip]}

  manager:
    description: Sees the regions in their own claim.
    tables:
      customers:
        rows: region in $region             # --role manager --claim region=north --claim region=west
      orders: {follows: customers}
      order_items: {follows: orders}
      products: {}
