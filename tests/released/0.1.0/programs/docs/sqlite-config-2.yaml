open: { only: [list_tables, schema] }
notes:
  orders:
    description: One row for each order.
    columns:
      amount: In yuan, tax included.
