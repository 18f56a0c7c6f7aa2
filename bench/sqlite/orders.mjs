import { existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import Database from "better-sqlite3";

/** The path of a file of `count` orders, about 100 bytes each, generated on first use. */
export function ordersFile(count) {
  const file = fileURLToPath(new URL(`../../.cache/orders-${count}.db`, import.meta.url));
  if (existsSync(file)) return file;
  const draft = `${file}.draft`;
  mkdirSync(dirname(file), { recursive: true });
  rmSync(draft, { force: true });
  const database = new Database(draft);
  database.exec(`
    PRAGMA journal_mode = OFF;
    CREATE TABLE orders (id INTEGER PRIMARY KEY, customer TEXT, amount REAL, status TEXT, created_at TEXT);
    WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < ${count})
    INSERT INTO orders
    SELECT i, printf('customer %05d', i * 7919 % 50021), (i * 104729 % 99991 + 500) / 100.0,
      CASE WHEN i * 31 % 100 < 80 THEN 'paid' WHEN i * 31 % 100 < 93 THEN 'pending' ELSE 'refunded' END,
      datetime('2025-01-01', (i * 2654435761 % 31536000) || ' seconds')
    FROM n;
    CREATE INDEX orders_customer ON orders (customer);
    CREATE INDEX orders_amount ON orders (amount);`);
  database.close();
  renameSync(draft, file);
  return file;
}

/** The query for `count` neighbouring orders, at another place for each `index`, and a text that its answer has. */
export function selectOrders(rows, index, count = 1) {
  const last = 200 + ((index * 104_729) % (rows - 200));
  const filter = count === 1 ? `= ${last}` : `BETWEEN ${last - count + 1} AND ${last}`;
  return { sql: `SELECT * FROM orders WHERE id ${filter}`, expected: String(last) };
}
