open: { scopes: [admin] }
tools:
  my_orders:
    description: The caller's own orders.
    scopes: [orders:read]
    parameters:
      me: { from: caller.claims.sub }
    sql: SELECT id, amount, status FROM orders WHERE customer = :me
