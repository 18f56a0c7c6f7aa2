import { createSqliteServer } from "barewire/sqlite";
import fc from "fast-check";
import { beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { peerOf } from "../support/peer.ts";
import { series, serveConfig, warningsOf, where } from "./answers-support.ts";
import { createFile, serve } from "./support.ts";

const SCHEMA = `
  CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT, country TEXT, tier TEXT COLLATE NOCASE, code TEXT UNIQUE,
    credit REAL, referrer INT, password TEXT, zip TEXT, profile TEXT);
  ${series(60)} INSERT INTO customers SELECT i, 'Customer ' || i,
    CASE i % 4 WHEN 0 THEN 'United States' WHEN 1 THEN 'Côte d''Ivoire' WHEN 2 THEN 'Germany  ' ELSE 'UK' END,
    iif(i % 2, 'gold', 'Gold'), 'C-' || i, i * 10, nullif(i / 3, 0), 'hunter' || (i % 2), printf('%05d', i * 37),
    json_object('age', 20 + i) FROM n;
  CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INT REFERENCES customers, amount REAL, status TEXT,
    placed TIMESTAMP, shipped TEXT, day DATE, zoned TEXT, units TEXT, price TEXT, weight INT, us_date TEXT, loose, channel TEXT);
  ${series(3000)} INSERT INTO orders SELECT i, 1 + i % 50, i % 97 + 0.5, iif(i = 1234, 'disputed', iif(i % 5, 'paid', 'refunded')),
    datetime('2024-01-01', (i * 5) || ' hours'), datetime('2024-01-03', (i * 5) || ' hours'), date('2024-01-01', (i / 5) || ' days'),
    strftime('%Y-%m-%dT%H:%M:%SZ', '2024-01-01', (i * 5) || ' hours'), i % 120, printf('$%,d', i * 3), iif(i % 9, i % 40, ''),
    strftime('%m/%d/%Y', '2024-01-01', (i / 5) || ' days'), i % 7, iif(i % 3, 'web', 'Web ') FROM n;
  CREATE TABLE tags (order_id INT, tag TEXT, PRIMARY KEY (order_id, tag)) WITHOUT ROWID;
  INSERT INTO tags SELECT id, 'a' FROM orders UNION ALL SELECT id, 'b' FROM orders WHERE id % 2;
  CREATE TABLE notes (order_id INT, body TEXT);
  INSERT INTO notes SELECT id, 'x' FROM orders WHERE id < 100;
  CREATE TABLE events (created_at INT, sent_ms INT, seen_us INT, ZDATE TIMESTAMP, visit_time INT, jd REAL, duration INT);
  ${series(300)}, t(s) AS (SELECT unixepoch('2024-01-01') + i * 40000 FROM n)
  INSERT INTO events SELECT s, s * 1000, s * 1000000, s - 978307200, (s + 11644473600) * 1000000, julianday(s, 'unixepoch'), s % 5000 FROM t;
  CREATE TABLE laps (minutes INT);
  INSERT INTO laps VALUES (1), (2.5);
  CREATE VIEW yearly (year, total, moment) AS SELECT strftime('%Y', placed), amount, placed FROM orders;
  CREATE VIEW tagged AS SELECT * FROM orders o JOIN tags t ON t.order_id = o.id;
  CREATE VIEW everything AS SELECT * FROM yearly UNION ALL SELECT * FROM yearly;
  CREATE VIEW more_statuses AS SELECT status FROM orders UNION ALL SELECT 'PAID';
  CREATE VIEW logins AS SELECT password AS word FROM customers;`;

let client;
beforeAll(async () => {
  client = await serve([createFile(SCHEMA)]);
});

/** For each kind: queries with a part of the warning that each must get, and then queries that must get none. */
const KINDS = {
  "a division that drops its fraction": [
    [
      "SELECT sum(status='paid')/count(*) FROM orders",
      "SELECT round(100 * sum(CASE WHEN status = 'paid' THEN 1 ELSE 0 END) / count(*), 1) FROM orders",
      "SELECT sum(iif(status LIKE 'p%', 1, NULL)) / nullif(count(id), 0) * 100.0 FROM orders",
      "SELECT CAST(sum(status IN ('paid')) / sum(NOT amount BETWEEN 1 AND 5) AS REAL) FROM orders",
      "SELECT count(*) FILTER (WHERE amount > 5) / count(*), sum(referrer IS NULL) FROM orders, customers c WHERE c.id = 1",
      "SELECT status, count(*) / (SELECT count(*) FROM orders) FROM orders GROUP BY 1",
      "SELECT status, count(*) / sum(count(*)) OVER () FROM orders GROUP BY 1",
      "WITH c AS (SELECT sum(referrer IS NULL) AS part, count(*) AS n FROM customers) SELECT part / n FROM (SELECT * FROM c)",
      "SELECT sum(duration) / count(*) FROM events",
    ].map((sql) => [sql, "drops the fraction"]),
    [
      "SELECT 1.0 * sum(status='paid')/count(*), sum(status = 'paid') * 1e2 / count(*), avg(status = 'paid') FROM orders",
      "SELECT CAST(sum(status = 'paid') AS REAL) / count(*), total(status = 'paid') / count(*) FROM orders",
      "SELECT sum(CASE WHEN status = 'paid' THEN 1.0 ELSE 0 END) / count(*), sum(amount) / count(*) FROM orders",
      "SELECT sum(credit) / count(*), count(*) / (count(*) + 0.0) FROM customers",
      "SELECT CAST(100 * sum(status = 'paid') / count(*) AS INTEGER), (count(*) - 1) / 2 FROM orders",
      "SELECT id / 10, id * 4 / count(*) OVER (), row_number() OVER () * 4 / count(*) OVER () FROM orders",
      "SELECT sum(n) / count(*) FROM (SELECT count(*) AS n FROM orders UNION ALL SELECT 0.5)",
      "SELECT sum(minutes) / count(*) FROM laps",
    ],
  ],
  "a day that is left out": [
    [
      [where("placed BETWEEN '2024-07-01' AND '2024-07-31'"), "Use placed < '2024-08-01'."],
      [where("'2024-12-31' >= shipped"), "Use shipped < '2025-01-01'."],
      [where("placed = '2024-02-29'"), "Use placed >= '2024-02-29' AND placed < '2024-03-01'."],
      [where("shipped <= '2024-02'"), "< '2024-03-01'"],
      [where("shipped = 2024"), "shipped >= '2024-01-01' AND shipped < '2025-01-01'"],
      [where("moment <= date('2024-08-01', '-1 day')", "yearly"), "2024-07-31"],
      [where("moment <= '2024-07-31'", "everything"), "left out"],
      [where("day >= '2024-03-01 00:00:00'"), "wrong side"],
      [where("zoned <= '2024-07-31 23:59:59'"), "wrong side"],
      [where("created_at <= unixepoch('2024-01-31')", "events"), "the rest of that day"],
      ["SELECT count(*) FROM orders a JOIN orders b ON a.placed = b.day", "Use date(a.placed)."],
    ],
    [
      where("placed >= '2024-07-01' AND placed < '2024-08-01'"),
      where("placed BETWEEN '2024-07-01' AND '2024-08-01'"),
      where("placed BETWEEN '2024-07-01' AND '2024-07-31 23:59:59'"),
      where("date(placed) BETWEEN '2024-07-01' AND '2024-07-31'"),
      where("day BETWEEN '2024-07-01' AND '2024-07-31'"),
      where("day <= '2024-03-01 23:59:59'"),
      where("placed <= '2031-12-31'"),
      where("strftime('%Y-%m', placed) = '2024-07'"),
      where("zoned <= '2024-07-31T23:59:59Z'"),
      where("created_at < unixepoch('2024-02-01')", "events"),
    ],
  ],
  "text against a number": [
    [
      [where("placed >= '2025'"), "turns '2025' into a number"],
      [where("placed > 2024-07-01"), "Put the date in quotes."],
      [where("shipped > 2024-07-01"), "Put the date in quotes."],
      [where("strftime('%Y', placed) = 2024"), "CAST(strftime('%Y', placed) AS NUMERIC)"],
      [where("2024 IN (strftime('%Y', placed))"), "never equal"],
      [where("year BETWEEN 2024 AND 2025", "yearly"), "year is text like '202"],
      ["SELECT substr(placed, 1, 4) AS y FROM orders GROUP BY y HAVING y > 2024", "y is text"],
      [
        "WITH a(y) AS (SELECT year FROM yearly), b AS (SELECT * FROM a) SELECT CASE y WHEN 2024 THEN 1 END FROM b",
        "y is text",
      ],
      ["SELECT status FROM orders GROUP BY 1 HAVING count(*) > '5'", "without quotes"],
      [where("amount * 2 > '100'"), "without quotes"],
      [where("loose = '3'"), "without quotes"],
      [where("profile ->> 'age' = '30'", "customers"), "without quotes"],
      [where("units > 50"), "CAST(units AS NUMERIC)"],
      ["SELECT max(units) FROM orders", "CAST(units AS NUMERIC)"],
      ["SELECT units AS u FROM orders ORDER BY u DESC", "CAST(units AS NUMERIC)"],
      ["SELECT sum(price) FROM orders", "which SQLite reads as 0"],
      [where("weight > 30"), "has the text ''"],
      ["SELECT avg(weight) FROM orders", "counts as 0"],
    ],
    [
      where("strftime('%Y', placed) = '2024'"),
      where("CAST(year AS INTEGER) = 2024", "yearly"),
      where("year + 0 = 2024", "yearly"),
      where("shipped >= 2025"),
      where("amount > '50'"),
      where("customer_id = '7'"),
      where("units = 50"),
      where("loose IN (3, '3')"),
      where("CAST(units AS INTEGER) > 50"),
      where("weight > 30 AND weight <> ''"),
      where("weight BETWEEN 10 AND 30"),
      where("profile ->> 'age' = 30", "customers"),
      where("strftime('%m', placed) > '06'"),
      "SELECT zip FROM customers ORDER BY zip",
      "SELECT min(units), sum(units) FROM orders",
      "SELECT count(*) FROM orders o JOIN customers c ON c.id = strftime('%d', o.placed)",
    ],
  ],
  "dates in another form": [
    [
      ["SELECT avg(shipped - placed) FROM orders", "julianday()"],
      ["SELECT max(moment) - min(moment) FROM yearly", "julianday()"],
      [where("placed > date('now') - 30"), "date(x, '+7 days')"],
      ["SELECT CAST(placed AS DATE) FROM orders", "no date type"],
      [where("placed >= '07/01/2024'"), "is not read as a date"],
      [where("us_date >= '2024-07-01'"), "not ISO: printf("],
      ["SELECT max(us_date) FROM orders", "do not sort by time"],
      ["SELECT strftime('%Y', us_date) FROM orders", "gives NULL"],
      ["SELECT date(placed, '+1 week') FROM orders", "does not know a modifier"],
      [where("placed > date('now', '-1 quarter')"), "is NULL"],
    ],
    [
      "SELECT avg(julianday(shipped) - julianday(placed)) FROM orders",
      "SELECT strftime('%Y', shipped) - strftime('%Y', placed), strftime('%s', shipped) - strftime('%s', placed) FROM orders",
      "SELECT date(placed, '+40 years'), CAST(placed AS TEXT) FROM orders ORDER BY placed",
      where("us_date = '07/01/2024'"),
      where("us_date LIKE '%2024' AND placed LIKE '2024-07%'"),
    ],
  ],
  "a wrong epoch or unit": [
    [
      ["SELECT date(created_at) FROM events", "datetime(created_at, 'unixepoch')"],
      ["SELECT date(sent_ms, 'unixepoch') FROM events", "datetime(sent_ms / 1000, 'unixepoch')"],
      ["SELECT date(created_at / 1000, 'unixepoch') FROM events", "the wrong dates"],
      ["SELECT date(seen_us / 1000, 'unixepoch') FROM events", "Unix microseconds"],
      [
        "SELECT strftime('%Y', z, 'unixepoch') FROM (SELECT ZDATE AS z FROM events)",
        "datetime(z + 978307200, 'unixepoch')",
      ],
      ["SELECT date(visit_time / 1000000, 'unixepoch') FROM events", "- 11644473600"],
      ["SELECT date(jd, 'unixepoch') FROM events", "Julian days"],
      ["SELECT date(max(sent_ms), 'unixepoch') FROM events", "Unix milliseconds"],
      [where("created_at >= '2024-03-01'", "events"), "datetime(created_at, 'unixepoch')"],
      [where("sent_ms > unixepoch('2024-03-01')", "events"), "looks like Unix seconds"],
      [where("sent_ms > strftime('%s', 'now', '-7 days')", "events"), "looks like Unix seconds"],
      [where("created_at < 1709251200000", "events"), "looks like Unix milliseconds"],
      [where("ZDATE > unixepoch('2024-03-01')", "events"), "Apple seconds"],
      [where("created_at > 20240301", "events"), "is not read as a date"],
      [where("created_at LIKE '2024-03%'", "events"), "created_at is Unix seconds"],
      [where("us_date LIKE '2024%'"), "not ISO"],
      [where("sent_ms > created_at", "events"), "created_at is in Unix seconds"],
      ["SELECT unixepoch('now') - sent_ms FROM events", "looks like Unix seconds"],
      [where("shipped > 1709251200"), "is not read as a date"],
    ],
    [
      "SELECT date(created_at, 'unixepoch'), date(sent_ms / 1000, 'unixepoch', 'localtime'), date(jd), date(created_at, 'auto') FROM events",
      "SELECT date(ZDATE + 978307200, 'unixepoch'), date(ZDATE, 'unixepoch', '+31 years') FROM events",
      "SELECT date(visit_time / 1000000 - 11644473600, 'unixepoch'), date(created_at, 'unixepoch', '+30 years') FROM events",
      "SELECT time(duration, 'unixepoch'), sent_ms / 1000 - created_at, created_at - 978307200 FROM events",
      "SELECT date(visit_time / 1000000 + strftime('%s', '1601-01-01'), 'unixepoch') FROM events",
      "SELECT created_at - strftime('%s', '2001-01-01'), ZDATE + strftime('%s', '2001-01-01') FROM events",
      where(
        "sent_ms > unixepoch('2024-03-01') * 1000 AND created_at > 0 AND ZDATE > unixepoch('2024-03-01') - 978307200",
        "events",
      ),
      where("created_at > unixepoch('1995-01-01') AND created_at < 9999999999", "events"),
      where("created_at >= strftime('%s', '2024-03-01') AND jd < julianday('now')", "events"),
    ],
  ],
  "a value that no row has": [
    [
      [where("status = 'Paid'"), "Did you mean 'paid'?"],
      [where("status <> 'refunderd'"), "Did you mean 'refunded'?"],
      [where("status IN ('paid', 'Disputed')"), "Did you mean 'disputed'?"],
      ["SELECT sum(CASE WHEN status = 'PAID' THEN amount END) FROM tagged", "Did you mean 'paid'?"],
      [where("upper(status) = 'paid'"), "Did you mean 'PAID'?"],
      [where("country = 'USA'", "customers"), "Did you mean 'United States'?"],
      [where("country = 'United Kingdom'", "customers"), "Did you mean 'UK'?"],
      [where("country = 'Germany'", "customers"), "Did you mean 'Germany  '?"],
      [where("country = 'Cote dIvoire'", "customers"), "Did you mean 'Côte d''Ivoire'?"],
      [where("country = 'United States of America'", "customers"), "Did you mean 'United States'?"],
      [where("tag = 'c'", "tags"), "Its values are 'a', 'b'."],
      [where("country = 'France'", "customers"), "Its values are"],
      [where("zip = 37", "customers"), "Did you mean '00037'?"],
      [where("strftime('%m', placed) = '7'"), "Did you mean '07'?"],
      ["SELECT * FROM customers WHERE code = 'c-7'", "Did you mean 'C-7'?"],
      [where("channel = 'web'"), "also has 'Web '"],
    ],
    [
      where("status = 'disputed'"),
      where("status = 'PAID' COLLATE NOCASE"),
      where("tier = 'GOLD' OR tier = 'gold'", "customers"),
      where("country IN ('USA', 'United States')", "customers"),
      where("name = 'Customer 61'", "customers"),
      where("name = 'Nobody'", "customers"),
      where("status <> 'cancelled'"),
      where("status = 'PAID'", "more_statuses"),
      where("lower(trim(channel)) = 'web'"),
      "SELECT * FROM customers WHERE id = 999",
    ],
  ],
  "a NULL": [
    [
      [where("id NOT IN (SELECT referrer FROM customers)", "customers"), "Use NOT EXISTS"],
      [`WITH r AS (SELECT referrer FROM customers) ${where("NOT (id IN r)", "customers")}`, "Use NOT EXISTS"],
      [where("id NOT IN (SELECT n.order_id FROM orders o LEFT JOIN notes n ON n.order_id = o.id)"), "gives a NULL"],
      [
        where("id NOT IN (SELECT referrer FROM customers WHERE country = c.country)", "customers c"),
        "leaves out each row",
      ],
      [where("status NOT IN ('paid', NULL)"), "the list has a NULL"],
      [where("referrer = NULL", "customers"), "Use IS NULL."],
    ],
    [
      where("id NOT IN (SELECT referrer FROM customers WHERE referrer IS NOT NULL)", "customers"),
      where("id NOT IN (SELECT customer_id FROM orders)", "customers"),
      where("id IN (SELECT referrer FROM customers)", "customers"),
      where("referrer IS NULL", "customers"),
      where("referrer NOT IN (SELECT id FROM customers WHERE country = c.country)", "customers c"),
    ],
  ],
  "a join that repeats rows": [
    [
      ["SELECT sum(amount) FROM orders o JOIN tags t ON t.order_id = o.id", "repeats rows of orders"],
      ["SELECT country, avg(credit) FROM customers c, orders WHERE customer_id = c.id GROUP BY 1", "rows of customers"],
      ["SELECT status AS s, total(amount) FROM tagged GROUP BY s", "rows of orders"],
      ["WITH j(a) AS (SELECT amount * 2 FROM tagged) SELECT sum(a) FROM (SELECT * FROM j)", "rows of orders"],
      [
        "SELECT sum(x.spent) FROM (SELECT customer_id, sum(amount) AS spent FROM orders GROUP BY 1) x JOIN orders USING (customer_id)",
        "rows of x",
      ],
      [
        "SELECT sum(o.amount * c.credit) FROM orders o JOIN customers c ON c.id = o.customer_id LEFT JOIN tags ON order_id = o.id",
        "more than once",
      ],
      ["SELECT count(n.body), count(t.tag) FROM notes n NATURAL JOIN tags t", "count(DISTINCT"],
      ["SELECT sum(amount) OVER (PARTITION BY status) FROM tagged", "rows of orders"],
      ["SELECT sum(amount) FROM orders, json_each('[1, 2]')", "rows of orders"],
    ],
    [
      "SELECT country, sum(amount) FROM orders JOIN customers c ON c.id = customer_id GROUP BY 1",
      "SELECT tag, sum(amount) FROM tagged GROUP BY tag",
      "SELECT sum(amount) OVER (PARTITION BY tag ORDER BY id) FROM tagged",
      "SELECT sum(amount) FROM tagged WHERE tag = 'b'",
      "SELECT sum(amount) FROM orders o JOIN notes n ON n.order_id = o.id",
      "SELECT sum(amount * credit), max(credit), count(DISTINCT c.id) FROM orders JOIN customers c ON c.id = customer_id",
      "SELECT country, count(c.id), sum(CASE WHEN tier = 'gold' THEN 1 END), sum(credit > 5) FROM orders JOIN customers c ON c.id = customer_id GROUP BY 1",
      "SELECT sum(credit) FROM customers c LEFT JOIN (SELECT customer_id FROM orders GROUP BY 1) o ON o.customer_id = c.id",
      "SELECT sum(credit) FROM customers c WHERE EXISTS (SELECT 1 FROM orders WHERE customer_id = c.id)",
      "SELECT a.id, sum(b.credit) FROM customers a JOIN customers b ON b.id <= a.id GROUP BY a.id",
      "SELECT sum(o.amount) FROM notes n LEFT JOIN orders o ON o.id = -n.order_id",
    ],
  ],
};

describe.each(Object.entries(KINDS))("%s", (_, [wrong, right]) => {
  test.each(wrong)("warns of %s", async (sql, part) => {
    expect(await warningsOf(client, sql)).toContainEqual(expect.stringContaining(part));
  });
  test.each(right)("lets %s be", async (sql) => {
    expect(await warningsOf(client, sql)).toEqual([]);
  });
});

test("a warning changes nothing in the rows, and its fix gives the right answer", async () => {
  const sql = where("placed >= '2024-07-01' AND placed <= '2024-07-31'");
  const [warning] = await warningsOf(client, sql);
  const fixed = sql.replace("placed <= '2024-07-31'", /Use (.*)\.$/.exec(warning)[1]);
  expect(await warningsOf(client, fixed)).toEqual([]);
  expect(await client.rows(fixed)).toEqual(await client.rows(where("placed LIKE '2024-07%'")));
  expect(await client.rows(sql)).toEqual(
    await client.rows(where("placed LIKE '2024-07%' AND placed NOT LIKE '%-31 %'")),
  );
});

test("no warning names a credential", async () => {
  for (const sql of [
    where("password = 'Hunter1'", "customers"),
    where("upper(word) = 'hunter1' OR word > 5", "logins"),
  ])
    expect((await warningsOf(client, sql)).join()).not.toMatch(/'hunter\d'\?|like 'hunter/i);
});

test("SQL that is too deep or too long to follow just runs", async () => {
  const ctes = Array.from(
    { length: 200 },
    (_, level) => `c${level + 1} AS MATERIALIZED (SELECT max(a, a) AS a FROM c${level})`,
  );
  const sql = `WITH c0 AS (SELECT id AS a FROM customers WHERE id = 1), ${ctes} SELECT a FROM c200 WHERE a > 0`;
  expect((await client.query(sql)).structuredContent).toEqual({ columns: ["a"], rows: [[1]], truncated: false });
  expect(await warningsOf(client, `EXPLAIN ${where("status = 'Paid'")}`)).toEqual([]);
});

test("a declared tool gets no warnings, as they could show what it keeps back", async () => {
  const tools = {
    orders: { description: "Orders.", parameters: { s: { type: "string" } }, sql: where("status = :s") },
  };
  expect(
    JSON.stringify(await (await serveConfig({ database: createFile(), tools })).call("orders", { s: "Paid" })),
  ).not.toContain("paid");
});

// SQLite is the judge: the warning must come exactly when the comparison cannot tell one row from another.
test("text against a number is found through any layers, and only where SQLite converts neither", async () => {
  const small = await serve([
    createFile("CREATE TABLE t (i INT, x TEXT, b, s); INSERT INTO t VALUES (1, '1', 1, '1'), (3, '3', 3, '3')"),
  ]);
  const column = fc.constantFrom("i", "x", "b", "s");
  const shape = fc.constantFrom(
    "$",
    "($)",
    "+$",
    "$ || ''",
    "$ + 0",
    "CAST($ AS TEXT)",
    "CAST($ AS INT)",
    "$ COLLATE NOCASE",
    "coalesce($, $)",
  );
  const layer = fc.constantFrom(
    "SELECT * FROM (#)",
    "WITH c AS (#) SELECT c.v FROM c",
    "WITH c(w) AS (#) SELECT w AS v FROM c",
  );
  const test = fc.constantFrom("v = $", "$ = v", "v <= $", "v IN ($)", "v BETWEEN $ AND $", "v IS NOT $");
  const property = fc.asyncProperty(
    column,
    shape,
    fc.array(layer, { maxLength: 3 }),
    test,
    fc.constantFrom("1", "'1'"),
    async (name, form, layers, condition, value) => {
      const inner = layers.reduce(
        (sql, around) => around.replace("#", sql),
        `SELECT ${form.replaceAll("$", name)} AS v FROM t`,
      );
      const sql = where(
        condition.replaceAll("$", () => value),
        `(${inner})`,
      );
      const { rows, warnings = [] } = (await small.query(sql)).structuredContent;
      expect(warnings.length > 0, `${sql}: ${warnings}`).toBe(rows[0][0] !== 1);
    },
  );
  await fc.assert(property, { seed: 15, numRuns: 300 });
});

test("a query gets the same warnings however it is typed", async () => {
  const sql =
    "SELECT sum(amount) -- 合计 😀\nFROM orders o /* , */ JOIN tags ON order_id = o.id\nWHERE placed <= '2024-07-31'";
  const clean = await warningsOf(client, sql);
  expect(clean).toHaveLength(2);
  const typed = [
    `\ufeff${sql}`,
    `\n\n; ${sql};; -- done`,
    sql.replaceAll("\n", "\r\n"),
    sql.toLowerCase(),
    sql.replace("orders", "main.[ORDERS]").replace("tags", "`tags`"),
  ];
  for (const variant of typed) expect(await warningsOf(client, variant), variant).toEqual(clean);
});

test("a lookup by id is answered without a second job", async () => {
  const { server, database } = await createSqliteServer({ database: createFile() });
  onTestFinished(() => server.close());
  const jobs = vi.spyOn(database, "run");
  const query = (sql) => peerOf(server).ask("tools/call", { name: "run_query", arguments: { sql } });
  for (const sql of [
    "SELECT * FROM orders WHERE id = 2",
    "select o.id, amount\r\nfrom orders o\r\nwhere o.id between 1 and 2;",
  ])
    expect((await query(sql)).result.structuredContent.rows).not.toEqual([]);
  expect(jobs).not.toHaveBeenCalled();
  await query("SELECT * FROM orders WHERE status = 'Paid'");
  expect(jobs).toHaveBeenCalledOnce();
});
