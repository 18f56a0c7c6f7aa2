tools:
  my_orders:
    description: The caller's own orders.
    scopes: ["orders:read"]
    parameters:
      customer: { from: caller.claims.sub }
    sql: SELECT id, amount FROM orders WHERE customer = :customer
