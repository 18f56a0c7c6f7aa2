// Files as real applications write them, and advice that works when it is followed.
import { writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { openDatabase } from "barewire/sqlite";
import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { contents, createFile, errorText, owner, refusal, SHOP, scratch, serve } from "./support.ts";

/** The rows and indexes are laid out in NOCASE order, and the schema then names a collation that SQLite lacks. */
const CONTACTS = `
  CREATE TABLE people (id INTEGER PRIMARY KEY, name TEXT COLLATE NOCASE UNIQUE, city TEXT, age INT);
  WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < 2000)
  INSERT INTO people SELECT i, char(65 + i % 26 + i % 2 * 32) || i, iif(i % 3, 'Oslo', 'bern'), i % 90 FROM n;
  CREATE INDEX by_city ON people (city COLLATE NOCASE);
  CREATE INDEX late ON people (age) WHERE name > 'm';
  CREATE TABLE words (word TEXT COLLATE NOCASE PRIMARY KEY, id INT UNIQUE, size AS (length(word))) WITHOUT ROWID;
  INSERT INTO words SELECT name, id FROM people;
  CREATE TRIGGER keep BEFORE DELETE ON words BEGIN SELECT raise(ABORT, 'kept'); END;
  CREATE VIEW names AS SELECT name FROM people ORDER BY name;`;
const LOCALISE = `PRAGMA writable_schema = ON; UPDATE sqlite_schema SET sql = replace(sql, 'NOCASE', 'LOCALIZED');`;

describe("a collation of the application's own", () => {
  const file = createFile(CONTACTS + LOCALISE, "wal");
  const database = openDatabase(file);
  afterAll(() => database.close());

  test("every table reads and filters as if it had none", async () => {
    const before = contents(dirname(file));
    const plain = owner(createFile(CONTACTS.replaceAll("COLLATE NOCASE", "")));
    for (const sql of [
      "SELECT count(*) FROM people",
      "SELECT count(*) FROM words",
      "SELECT count(*) FROM people a JOIN people b ON a.name = b.name",
      "SELECT count(*), sum(size) FROM people JOIN words ON word = name",
      "SELECT word FROM words WHERE id IN (7, 8, 1500)",
      "SELECT name FROM people WHERE name BETWEEN 'Y' AND 'b2' ORDER BY name",
      "SELECT count(*) FROM people WHERE name > 'm' AND age = 5",
      "SELECT city, count(*) FROM people WHERE city >= 'a' GROUP BY 1",
      "SELECT min(word), max(word) FROM words",
      "SELECT * FROM names LIMIT 200",
    ])
      expect((await database.query(sql)).rows, sql).toEqual(plain.prepare(sql).raw().all());
    expect(contents(dirname(file))).toEqual(before);
  });

  test("a query that compares such text is warned, and no other", async () => {
    const warnings = async (sql) => (await database.query(sql)).warnings ?? [];
    for (const sql of [
      "SELECT id FROM people WHERE name = 'b1'",
      "SELECT * FROM people ORDER BY 2",
      "SELECT * FROM names",
    ])
      expect(await warnings(sql), sql).toEqual([expect.stringMatching(/LOCALIZED.*order and equality may differ/)]);
    for (const sql of [
      "SELECT count(*) FROM people",
      "SELECT * FROM people WHERE id = 1",
      "SELECT count(*) FROM words",
    ])
      expect(await warnings(sql), sql).toEqual([]);
    await expect(database.query("SELECT 'a' < 'b' COLLATE LOCALIZED")).rejects.toThrow("BINARY, NOCASE and RTRIM");
  });
});

describe("an ordinary file", () => {
  const view = (name, sql) => `('view', '${name}', '${name}', 0, 'CREATE VIEW ${name} AS ${sql}')`;
  const file = createFile(`${SHOP}
    CREATE TABLE "order lines" ("unit price" REAL, "group" TEXT, customer_note TEXT);
    CREATE TABLE labels (paid INT); INSERT INTO labels VALUES (20);
    CREATE TABLE pictures (id INTEGER PRIMARY KEY, hash BLOB, picture BLOB);
    WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < 50)
    INSERT INTO pictures SELECT i, randomblob(32), randomblob(9000) FROM n;
    CREATE VIRTUAL TABLE films USING fts5(plot); INSERT INTO films VALUES ('a sci-fi tale in C++ that isn''t long');
    CREATE VIRTUAL TABLE old_films USING fts4(plot);
    PRAGMA writable_schema = ON;
    INSERT INTO sqlite_schema VALUES
      ${view("above", `SELECT *, "it''s" AS "kind" FROM settled WHERE "customer" <> "nobody"`)},
      ${view("settled", `SELECT "id", customer FROM orders WHERE status = "paid"`)},
      ${view("mixed", `SELECT id FROM orders WHERE status = "paid" AND amount IN (SELECT "paid" FROM labels)`)},
      ${view("broken", "SELECT gone FROM orders")},
      ('table', 'vectors', 'vectors', 0, 'CREATE VIRTUAL TABLE vectors USING vec0(v)');`);
  let server;
  beforeAll(async () => {
    server = await serve([`~/${basename(file)}`], {
      env: { ...process.env, HOME: dirname(file), USERPROFILE: dirname(file) },
    });
  });
  const error = async (sql) => errorText(await server.query(sql));

  test("a view with text in double quotes works, and a model's misspelt name does not", async () => {
    expect(await server.rows("SELECT * FROM above")).toEqual([
      [1, "张伟", "it's"],
      [2, "Ann", "it's"],
    ]);
    expect(await server.rows("SELECT * FROM main.mixed")).toEqual([[2]]);
    expect((await server.call("describe_table", { table: "settled" })).structuredContent).toMatchObject({
      rowCount: 2,
    });
    expect(await error('SELECT "custmer" FROM settled')).toMatch(/^Unknown name: .*Did you mean customer\?/);
    expect(await error("SELECT * FROM broken")).toContain("A view that this query uses is broken");
  });

  test("REGEXP works", async () => {
    const tests = String.raw`'订单 42' REGEXP '^\p{Script=Han}+ \d+$', 'A' REGEXP 'a', 'A' REGEXP '(?i)a', 'a-@' REGEXP 'a\-\@',
      9007199254740993 REGEXP '993$', NULL REGEXP 'a', 'a' NOT REGEXP '\.', 5.0 REGEXP '^5\.0$'`;
    expect(await server.rows(`SELECT ${tests}`)).toEqual([[1, 0, 1, 1, 1, null, 1, 1]]);
    expect(await error("SELECT '1' REGEXP '[[:digit:]]'")).toMatch(/^Syntax error: .*\\d for/);
  });

  test("the time limit stops a slow pattern", async () => {
    const hasty = openDatabase(":demo:", { timeoutSeconds: 0.1 });
    await expect(hasty.query(`SELECT '${"a".repeat(60)}!' REGEXP '^(a+)+$'`)).rejects.toMatchObject({
      kind: "timed_out",
    });
    await hasty.close();
  });

  test("variance is exact for large values that lie close together, and as a window moves", async () => {
    const all =
      "variance(value), var_samp(value), variance_pop(value), var_pop(value), stddev(value), stddev_samp(value), stddev_pop(value)";
    expect(
      await server.rows(
        `SELECT ${all} FROM json_each('[1000000000000001, null, 1000000000000003, "1000000000000005"]')`,
      ),
    ).toEqual([[4, 4, 8 / 3, 8 / 3, 2, 2, Math.sqrt(8 / 3)]]);
    expect(await server.rows("SELECT variance(1), var_pop(1), (SELECT stddev_pop(1) WHERE 0)")).toEqual([
      [null, 0, null],
    ]);
    const number = fc.oneof(fc.integer({ min: -9, max: 9 }), fc.maxSafeInteger());
    const property = fc.asyncProperty(fc.array(number, { minLength: 3, maxLength: 12 }), async (numbers) => {
      const rows = await server.rows(`SELECT var_pop(value) OVER (ROWS 2 PRECEDING) FROM json_each('[${numbers}]')`);
      const [a, b, c] = numbers.slice(-3).map(BigInt);
      const exact = Number(3n * (a * a + b * b + c * c) - (a + b + c) ** 2n) / 9;
      expect(Math.abs(rows.at(-1)[0] - exact)).toBeLessThanOrEqual(exact * 1e-15);
    });
    await fc.assert(property, { seed: 1 });
  });

  test("a missing module is named, with the flag, and is not called temporary", async () => {
    expect(await error("SELECT * FROM vectors")).toMatch(/^Unavailable: no such module: vec0\. .*--extension FILE\.$/);
    expect(refusal([file, "--extension", "missing.so"])).toMatch(/The extension \S+missing.so cannot be loaded/);
  });

  test("pictures do not crowd out rows, and can be read on", async () => {
    const { rows } = (await server.query("SELECT * FROM pictures")).structuredContent;
    expect(rows).toHaveLength(50);
    const [, hash, picture] = rows[0];
    expect(hash).toEqual({ hex: expect.stringMatching(/^\w{64}$/) });
    expect(picture).toEqual({ hex: expect.stringMatching(/^\w{32}$/), length: 9000, rest: 'substr("picture", 17)' });
    const [[rest]] = await server.rows(`SELECT ${picture.rest} FROM (SELECT * FROM pictures) LIMIT 1`);
    expect(
      await server.rows(
        `SELECT lower(hex(substr(picture, 1, 4016))) = '${picture.hex}${rest.hex}' FROM pictures LIMIT 1`,
      ),
    ).toEqual([[1]]);
  });

  test.each([
    ["SELECT NAME FROM order_lines", "order_lines", '"order lines"', "customer_note"],
    ['SELECT unit_price FROM "order lines"', "unit_price", '"unit price"'],
    ['SELECT grup FROM "order lines"', "grup", '"group"'],
    ['SELECT o.customer_n FROM orders o, "order lines" l', "customer_n", "customer"],
    ['SELECT l.customer_no FROM orders o, "order lines" l', "customer_no", "customer_note"],
    ["SELECT totl FROM (SELECT sum(amount) AS total FROM orders)", "totl", "total"],
  ])("the suggestion for %s works", async (template, wrong, right, column = "") => {
    const sql = template.replace("NAME", column);
    expect(await error(sql)).toContain(`Did you mean ${right}?`);
    expect(await server.query(sql.replace(wrong, right))).not.toHaveProperty("isError");
  });

  test.each([
    ["SELECT amont FROM labels WHERE 'orders' <> '' -- orders", "The columns are: paid."],
    ["WITH k AS (SELECT id FROM orders) SELECT custmer FROM k", "The columns are: id."],
    ['SELECT cost FROM "order lines"', 'The columns are: "unit price", "group", customer_note.'],
    ["SELECT l.amount FROM labels l, orders", "Check which table or alias has the column amount."],
  ])("%s is offered only columns that it can use", async (sql, advice) => {
    expect(await error(sql)).toContain(advice);
  });

  test("a search term with punctuation is told to use quotes, in a declared tool too", async () => {
    const config = join(scratch(), "search.json");
    const find = {
      description: "Finds.",
      parameters: { q: { type: "string" } },
      sql: "SELECT rowid FROM films WHERE films MATCH :q",
    };
    writeFileSync(config, JSON.stringify({ database: file, tools: { find } }));
    const declared = await serve(["--config", config]);
    for (const term of ["sci-fi", "C++", "isn't"]) {
      expect(await error(`SELECT 1 FROM films('${term.replace("'", "''")}')`)).toContain(
        'double quotes, as in "sci-fi"',
      );
      expect(errorText(await declared.call("find", { q: term }))).toContain('double quotes, as in "sci-fi"');
      expect((await declared.call("find", { q: `"${term}"` })).structuredContent.rows).toEqual([[1]]);
    }
    expect(await error("SELECT 1 FROM old_films WHERE plot MATCH '(a'")).toContain("double quotes");
  });
});
