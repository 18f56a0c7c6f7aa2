import { chmodSync, copyFileSync, renameSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import fc from "fast-check";
import { beforeAll, describe, expect, test } from "vitest";
import {
  alive,
  contents,
  createFile,
  ENDLESS,
  ENDLESS_READ,
  errorText,
  eventually,
  owner,
  SHOP,
  serve,
} from "./support.ts";

const ODD_SCHEMA = `${SHOP}
  CREATE TABLE "订单 ""明细""" (订单 INTEGER REFERENCES orders ON DELETE CASCADE, line INT, twice AS (line * 2),
    PRIMARY KEY (line, 订单)) WITHOUT ROWID;
  INSERT INTO "订单 ""明细""" VALUES (1, 4);
  CREATE UNIQUE INDEX by_customer ON orders (customer, status);
  CREATE INDEX by_lower ON orders (lower(customer)) WHERE amount > 0;
  CREATE TABLE sqlitefoo (id INTEGER PRIMARY KEY AUTOINCREMENT);
  CREATE VIRTUAL TABLE docs USING fts5(body);
  INSERT INTO docs VALUES ('hello world');
  CREATE VIEW paid AS SELECT id, amount FROM orders WHERE status = 'paid';
  CREATE TABLE big (words TEXT, bytes BLOB);
  INSERT INTO big VALUES (replace(hex(zeroblob(625000)), '00', 'a漢😀'), randomblob(5000000));
  PRAGMA writable_schema = ON;
  INSERT INTO sqlite_schema VALUES
    ('view', 'old', 'old', 0, 'CREATE VIEW old AS SELECT * FROM orders WHERE status = "paid"'),
    ('table', 'vectors', 'vectors', 0, 'CREATE VIRTUAL TABLE vectors USING vec0(v)');`;

// It is in WAL mode, where an ordinary reader would create files beside it.
describe("a file that nobody writes", () => {
  let folder, before, server;
  beforeAll(async () => {
    const file = createFile(ODD_SCHEMA, "wal");
    folder = dirname(file);
    before = contents(folder);
    server = await serve([file], { cwd: folder });
  });
  const describeTable = async (table) => (await server.call("describe_table", { table })).structuredContent;

  test.each([
    ["WITH k AS (SELECT 1) DELETE FROM orders RETURNING id", "Not read-only"],
    ["SELECT 0; VACUUM INTO 'dump.db'", "Syntax error"],
    ["VACUUM INTO 'dump.db'", "Not read-only"],
    ["ATTACH 'other.db' AS other", "Not read-only"],
    ["EXPLAIN PRAGMA query_only=0", "Not read-only"],
    ["; /* */ -- \n explain query plan pragma query_only=0", "Not read-only"],
    ["PRAGMA locking_mode=EXCLUSIVE", "Not read-only"],
    ["CREATE TEMP VIEW orders AS SELECT 1", "Not read-only"],
    ["BEGIN", "Not read-only"],
    ["SELECT 1\0; DELETE FROM orders", "Syntax error"],
    ["SELECT load_extension('x')", "Query failed"],
    ["SELEC 1", "Syntax error"],
    ["SELECT FROM", "Syntax error"],
    ["SELECT :a, ?", "Syntax error"],
    ["-- nothing", "Syntax error"],
  ])("refuses %j", async (sql, label) => {
    expect(errorText(await server.query(sql))).toMatch(new RegExp(`^${label}: `));
    expect(await server.rows("SELECT * FROM pragma_query_only, pragma_locking_mode")).toEqual([[1, "normal"]]);
    expect(contents(folder)).toEqual(before);
  });

  test.each([
    ["/* q */ SELECT 1", [[1]]],
    ["WITH k AS (\r\n  SELECT 2\r\n)\r\nSELECT * FROM k", [[2]]],
    ["VALUES(1)", [[1]]],
    ["\ufeffselect 1; -- done", [[1]]],
    ["SELECT replace('delete me','delete','')", [[" me"]]],
    ["EXPLAIN QUERY PLAN SELECT * FROM big", [[2, 0, expect.any(Number), "SCAN big"]]],
    ["SELECT name FROM pragma_table_info('big')", [["words"], ["bytes"]]],
    ["SELECT rowid FROM docs('hello')", [[1]]],
  ])("runs %j", async (sql, rows) => {
    expect(await server.rows(sql)).toEqual(rows);
  });

  test("keeps every digit and both columns of one name", async () => {
    const result = await server.query("SELECT 9007199254740993 AS id, 7 AS id");
    const text = '{"columns":["id","id"],"rows":[["9007199254740993",7]],"truncated":false}';
    expect(result).toEqual({ content: [{ type: "text", text }], structuredContent: JSON.parse(text) });
  });

  test("keeps the values that JSON lacks", async () => {
    const sql = "SELECT -9223372036854775808, 9007199254740991, 9e999, -9e999, -1 * 0.0, 0.1 + 0.2, x'00ff', x'', NULL";
    expect(await server.rows(`${sql}, char(9, 0, 10)`)).toEqual([
      [
        ...["-9223372036854775808", 9007199254740991, "Infinity", "-Infinity", "-0.0", 0.30000000000000004],
        ...[{ hex: "00ff" }, { hex: "" }, null, "\t\0\n"],
      ],
    ]);
    const { content } = await server.query("SELECT CAST(x'e9' AS TEXT)");
    expect(content[1].text).toContain("not UTF-8");
  });

  test("says when rows are left out, and only then", async () => {
    const [two, three] = await Promise.all([2, 3].map((limit) => server.query("SELECT id FROM orders", limit)));
    expect(two.structuredContent).toMatchObject({ truncated: true, rows: { length: 2 } });
    expect(two.content[1].text).toContain("OFFSET");
    expect(three).toMatchObject({
      structuredContent: { truncated: false, rows: { length: 3 } },
      content: { length: 1 },
    });
    const many = `${ENDLESS.replace("count(*)", "i")} LIMIT 50*50`;
    expect(await server.rows(many)).toHaveLength(50);
    expect((await server.query(many, 500)).structuredContent.rows).toHaveLength(500);
    expect(errorText(await server.query(many, 501))).toContain("500");
  });

  test("cuts a 5 MB value, and its `rest` reads on from the cut", async () => {
    const { structuredContent, content } = await server.query("SELECT * FROM big");
    const [[words, bytes]] = structuredContent.rows;
    expect(words).toEqual({ text: "a漢😀".repeat(1000), length: 1_875_000, rest: 'substr("words", 3001)' });
    expect(bytes).toMatchObject({ length: 5_000_000, hex: expect.stringMatching(/^[\da-f]{32}$/) });
    expect(structuredContent.truncated).toBe(true);
    expect(content[1].text).toContain("read on");
    const whole = `SELECT '${words.text}' || ${words.rest} = words, '${bytes.hex}' || lower(hex(${bytes.rest})) = lower(hex(bytes))`;
    expect(await server.rows(`${whole} FROM big`)).toEqual([[1, 1]]);
  });

  test.each([
    ["many rows", ENDLESS.replace("count(*)", "hex(zeroblob(500))")],
    ["one wide row", `SELECT ${Array(100).fill("substr(words, 1, 9000) w")} FROM big`],
    ["characters that need escapes", `SELECT ${Array(9).fill("printf('%.8000c', char(1))")}`],
  ])("keeps %s within 64 kB", async (_, sql) => {
    const { content, structuredContent } = await server.query(sql, 500);
    expect(Buffer.byteLength(content[0].text)).toBeLessThanOrEqual(64_000);
    expect(structuredContent.rows.length).toBeGreaterThan(0);
    expect(structuredContent.truncated).toBe(true);
  });

  test("refuses what cannot fit, briefly", async () => {
    for (const sql of [`SELECT '${"x".repeat(70_000)}'`, `SELECT 1 -- ${"x".repeat(100_000)}`])
      expect(errorText(await server.query(sql))).toMatch(/^Too large: .{1,200}$/);
    expect(errorText(await server.query(`SELECT '${"x".repeat(70_000)}`))).toMatch(/^Syntax error: .{1,500}$/);
  });

  test("lists, describes and defines every table, and no shadow table", async () => {
    const names = ["big", "docs", "old", "orders", "paid", "sqlitefoo", "vectors", '订单 "明细"'];
    const { tables } = (await server.call("list_tables")).structuredContent;
    expect(tables.map(({ name }) => name)).toEqual(names);
    const { resources } = await server.request("resources/list");
    const whole = (await server.read("database://schema")).contents[0].text;
    expect(whole).not.toContain("docs_data");
    for (const name of names) {
      const { definition = "CREATE TABLE" } = await describeTable(name);
      const { contents } = await server.read(resources.find((resource) => resource.name === name).uri);
      // An old view is described with the quotes that a query needs today.
      expect(contents[0].text.replace('"paid"', "'paid'")).toContain(definition);
      expect(whole).toContain(contents[0].text);
    }
    expect(await server.read("schema://nothing")).toHaveProperty("error");
  });

  test("describes keys, indexes, counts and samples", async () => {
    expect(await describeTable('订单 "明细"')).toMatchObject({
      columns: [{ name: "订单", type: "INTEGER" }, { name: "line" }, { name: "twice", generated: true }],
      primaryKey: ["line", "订单"],
      foreignKeys: [{ columns: ["订单"], table: "orders", references: ["id"], onDelete: "CASCADE" }],
      rowCount: 1,
      sample: { rows: [[1, 4, 8]] },
    });
    expect(await describeTable("ORDERS")).toMatchObject({
      name: "orders",
      columns: [{ name: "id" }, { notNull: true }, { type: "REAL" }, { default: "'pending'" }],
      indexes: [
        { name: "by_customer", columns: ["customer", "status"], unique: true },
        { name: "by_lower", unique: false, definition: expect.stringContaining("WHERE amount > 0") },
      ],
    });
    expect(await describeTable("paid")).toMatchObject({ type: "view", rowCount: 2, columns: { length: 2 } });
    expect(await describeTable("docs")).toMatchObject({ type: "virtual", rowCount: 1, columns: [{ name: "body" }] });
    expect(JSON.stringify(await describeTable("big")).length).toBeLessThan(1500);
  });

  test("says why a virtual table is broken", async () => {
    expect((await describeTable("vectors")).problems).toEqual([expect.stringContaining("no such module: vec0")]);
  });

  test.each(["SELECT\u00a01", "SELECT id FROM\u00a0orders", "SELECT\n\u00a0 id FROM orders"])(
    "names the no-break space in %j",
    async (sql) => expect(errorText(await server.query(sql))).toMatch(/^Syntax error: .*U\+00A0/),
  );

  test("ignores the dummy argument that some clients give list_tables", async () => {
    expect(await server.call("list_tables", { random_string: "x" })).toEqual(await server.call("list_tables"));
  });

  test.each([
    {},
    { sql: 1 },
    { sql: "SELECT 1", limit: 0 },
    { sql: "SELECT 1", limit: 1.5 },
    { sql: "SELECT 1", top: 1 },
  ])("refuses the arguments %j", async (args) =>
    expect(errorText(await server.call("run_query", args))).toMatch(/^Invalid arguments/),
  );

  test("suggests the nearest name", async () => {
    for (const [sql, advice] of [
      ["SELECT * FROM ordres", "Did you mean orders?"],
      ["SELECT o.custmer FROM Orders o", "Did you mean customer?"],
      ["SELECT strftme('%Y')", "Did you mean strftime?"],
      ["SELECT price FROM orders", "The columns are: id, customer, amount, status."],
    ]) {
      const text = errorText(await server.query(sql));
      expect(text).toMatch(/^Unknown name: /);
      expect(text).toContain(advice);
    }
    expect(errorText(await server.call("describe_table", { table: "ordres" }))).toContain("Did you mean orders?");
  });

  test("no generated SQL changes the file, makes another or alters the connection", async () => {
    const opening = fc.constantFrom("", "", " ", ";", "/**/", "/*/", "--\n", "--\r", "\ufeff", "\v", "(", "EXPLAIN ");
    const lead = fc.constantFrom(
      "",
      "",
      "",
      "WITH k AS (SELECT 1) ",
      "SELECT 1;",
      "SELECT ';",
      "SELECT 1\0",
      "QUERY PLAN ",
    );
    const statement = fc.constantFrom(
      ...["DELETE FROM orders RETURNING id", "UPDATE orders SET amount = 0", "REPLACE INTO sqlitefoo VALUES (1)"],
      ...["INSERT INTO docs(docs) VALUES ('rebuild')", "DROP TABLE big", "CREATE TEMP TABLE orders (x)", "ANALYZE"],
      ...["ALTER TABLE orders ADD x", "VACUUM", "VACUUM INTO 'dump.db'", "ATTACH 'other.db' AS other", "REINDEX"],
      ...["PRAGMA query_only = 0", "PRAGMA locking_mode = EXCLUSIVE", "PRAGMA journal_mode = OFF", "SAVEPOINT s"],
      ...["SELECT * FROM pragma_optimize(-1)", "SELECT * FROM pragma_query_only(0)", "SELECT * FROM orders"],
      ...["SELECT * FROM pragma_locking_mode('exclusive')", "SELECT * FROM pragma_user_version(7)"],
    );
    const parts = fc.tuple(fc.array(opening, { maxLength: 2 }), lead, fc.mixedCase(statement), opening);
    let ran = 0;
    const property = fc.asyncProperty(parts, async (sql) => {
      if (!(await server.query(sql.flat().join(""))).isError) ran++;
      const state =
        "SELECT *, (SELECT count(*) FROM orders), (SELECT count(*) FROM pragma_table_list WHERE schema NOT IN ('main', 'temp'))";
      expect(await server.rows(`${state} FROM pragma_query_only, pragma_locking_mode`)).toEqual([[1, "normal", 3, 0]]);
    });
    await fc.assert(property, { seed: 1, numRuns: 600 });
    expect(ran).toBeGreaterThan(5);
    expect(contents(folder)).toEqual(before);
  });
});

describe.each(["delete", "wal"])("a live file with journal_mode %s", (journal) => {
  test("answers others during an endless query, reports progress, and stops it when cancelled", async () => {
    const file = createFile(SHOP, journal);
    const server = await serve([file, "--timeout", "600"]);
    await server.rows("SELECT 1");
    const [{ pid }] = server.children();
    const endless = server.startQuery(ENDLESS_READ);
    expect(await server.request("ping")).toEqual({});
    expect(await server.rows("SELECT count(*) FROM orders")).toEqual([[3]]);
    expect((await endless.progressed).progress).toBeGreaterThan(0);
    endless.cancel();
    await eventually(() => alive([pid])).toEqual([]);
    owner(file, { timeout: 30_000 }).exec("INSERT INTO orders (customer) VALUES ('Bo')");
    expect(await server.rows("SELECT count(*) FROM orders")).toEqual([[4]]);
  });

  test("stops a query at the time limit", async () => {
    const server = await serve([createFile(SHOP, journal), "--timeout", "0.3"]);
    await eventually(() => server.rows("SELECT 1")).toEqual([[1]]);
    const pids = server.children().map(({ pid }) => pid);
    expect(errorText(await server.query(ENDLESS))).toMatch(/^Timed out: .* 0.3 s/);
    await eventually(() => alive(pids).length).toBeLessThan(pids.length);
  });

  test("sees each write, change of schema and replacement of the file, and leaves no lock", async () => {
    const file = createFile(SHOP, journal);
    const server = await serve([file]);
    const last = "SELECT * FROM orders ORDER BY id DESC";
    const first = async (sql) => (await server.query(sql, 1)).structuredContent.rows[0];
    expect(await first(last)).toEqual([3, "Ann", 5, "pending"]);
    for (const [from, move] of [
      ["copied", copyFileSync],
      ["renamed", renameSync],
    ]) {
      move(createFile(SHOP.replace("'Ann', 5", `'${from}', 5`), journal), file);
      expect(await first(last)).toEqual([3, from, 5, "pending"]);
    }
    const writer = owner(file, { timeout: 0 });
    writer.exec("INSERT INTO orders VALUES (4, 'Bo', 1, 'paid')");
    expect(await first(last)).toEqual([4, "Bo", 1, "paid"]);
    writer.exec("ALTER TABLE orders ADD note DEFAULT 'new'");
    expect((await server.query(last)).structuredContent.columns.at(-1)).toBe("note");
    writer.exec("CREATE INDEX by_amount ON orders (amount)");
    expect((await first("EXPLAIN QUERY PLAN SELECT id FROM orders WHERE amount = 1"))[3]).toContain("by_amount");
    writer.close();
    rmSync(file);
    expect(errorText(await server.query(last))).toMatch(/^Unavailable: The database file does not exist/);
    expect((await server.read("schema://orders")).error.code).toBe(-32603);
  });

  test("reads from a read-only folder, and then sees a writer that arrives", async () => {
    const file = createFile(SHOP, journal);
    chmodSync(dirname(file), 0o555);
    const server = await serve([file]);
    const rows = await server.rows("SELECT count(*) FROM orders");
    chmodSync(dirname(file), 0o755);
    expect(rows).toEqual([[3]]);
    expect(Object.keys(contents(dirname(file)))).toEqual(["shop.db"]);
    owner(file).exec("DELETE FROM orders WHERE id = 3");
    expect(await server.rows("SELECT count(*) FROM orders")).toEqual([[2]]);
  });
});

test("a WAL file in a write transaction is read as last committed", async () => {
  const file = createFile(SHOP, "wal");
  owner(file).exec("BEGIN EXCLUSIVE; DELETE FROM orders");
  expect(await (await serve([file])).rows("SELECT count(*) FROM orders")).toEqual([[3]]);
});
