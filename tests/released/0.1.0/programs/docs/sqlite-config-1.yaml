# yaml-language-server: $schema=./node_modules/barewire/dist/sqlite.schema.json
version: 1
database: ./shop.db
tools:
  top_customers:
    description: The customers who paid most. Not for one customer's orders.
    parameters:
      n: { type: integer, minimum: 1, maximum: 50, default: 5 }
    sql: |
      SELECT customer, sum(amount) AS total FROM orders
      WHERE status = 'paid' GROUP BY 1 ORDER BY 2 DESC LIMIT :n
resources:
  orders://{order_id}:
    description: One order.
    parameters:
      order_id: { type: integer }
    sql: SELECT * FROM orders WHERE id = :order_id
prompts:
  best_customers:
    arguments:
      tone: { type: string, enum: [brief, detailed], default: brief }
    text: Write a {{tone}} report on our best customers.
