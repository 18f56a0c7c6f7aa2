version: 1
name: shop
database: ":demo:"
instructions: The orders of a made-up shop in 2025. Only paid orders are revenue.
open: true

notes:
  orders:
    description: One row for each order. The data is made up.
    columns:
      id: The order's number.
      customer: The customer's name.
      amount: The order's total, in the shop's one currency.
      status: paid, pending (not paid yet) or refunded. Only paid orders are revenue.
      created_at: When it was placed, in UTC, as YYYY-MM-DD HH:MM:SS.

tools:
  monthly_revenue:
    description: >-
      The revenue and the number of paid orders in one month. Use it for a month's total.
      Do not use it for single days or customers: run_query does those.
    parameters:
      month: &month { type: string, pattern: "^[0-9]{4}-(0[1-9]|1[0-2])$", description: "Such as 2025-03." }
    sql: |
      SELECT :month AS month, count(*) AS orders, round(total(amount), 2) AS revenue
      FROM orders
      WHERE status = 'paid' AND created_at >= :month || '-01' AND created_at < :month || '-32'

  top_customers:
    description: >-
      The customers who have paid the most, highest first. Use it for a ranking over all time.
      Do not use it for one period or one customer.
    parameters:
      n: { type: integer, minimum: 1, maximum: 100, default: 5, description: How many customers. }
    sql: |
      SELECT customer, count(*) AS orders, round(sum(amount), 2) AS revenue
      FROM orders WHERE status = 'paid'
      GROUP BY customer ORDER BY revenue DESC, customer LIMIT :n

  pending_orders:
    description: >-
      The orders that are not paid yet, oldest first. Use it to follow up on payments.
      Do not use it for revenue: these are not part of it.
    sql: SELECT id, customer, amount, created_at FROM orders WHERE status = 'pending' ORDER BY created_at, id

resources:
  orders://{order_id}:
    name: order
    description: One order, by its number.
    parameters:
      order_id: { type: integer, minimum: 1 }
    sql: SELECT id, customer, amount, status, created_at FROM orders WHERE id = :order_id

prompts:
  revenue_report:
    description: A report on one month's revenue.
    arguments:
      month: *month
    text: |
      Write a revenue report for {{month}}. Read schema://orders first, and count paid orders only.
      1. Get the month's total from monthly_revenue, and the daily revenue from run_query.
      2. Name the three days that moved most, up or down, from the day before.
      3. Give three suggestions, each tied to a figure.
      Use only figures that the tools returned. Do not invent data; if there is none, say so.
