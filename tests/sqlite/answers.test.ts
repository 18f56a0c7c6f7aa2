// How stored dates and amounts are read, for the overview and the warnings alike.
import fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { textDateForm } from "../../src/sqlite/answers/dates.ts";
import { series, warningsOf, where } from "./answers-support.ts";
import { createFile, serve } from "./support.ts";

const SCHEMA = `
  CREATE TABLE sales (order_date INT, visit_time REAL, ZDATE TIMESTAMP, ZBIRTHDAY TIMESTAMP, sent_ms INT, price TEXT);
  ${series(40)}, t(s) AS (SELECT unixepoch('1996-07-04') + i * 86400 FROM n) INSERT INTO sales
  SELECT s, s + 0.25, s, s - 1500000000, (s + 800000000) * 1000, printf('%d,%s', s % 7 + 1, iif(s % 11, '5', '25')) FROM t;
  CREATE TABLE long (digits TEXT, padded TEXT);
  ${series(200)} INSERT INTO long SELECT printf('%.19000c%dx', '1', i), printf('%19000dx', i) FROM n;`;

let server;
beforeAll(async () => {
  server = await serve([createFile(SCHEMA)]);
});

const factsOf = async (table, column) =>
  (await server.call("describe_table", { table })).structuredContent.columns.find(({ name }) => name === column).facts;

test("numbers that are dates in two epochs get both readings, and neither is warned about", async () => {
  expect(await factsOf("sales", "order_date")).toMatch(
    /^Apple seconds.* 2027-07-\d\d, or Unix seconds.* 1996-07-\d\d$/,
  );
  const read = (date) => warningsOf(server, `SELECT ${date} FROM sales WHERE order_date > unixepoch('1996-01-01')`);
  expect(await read("date(order_date, 'unixepoch')")).toEqual([]);
  expect(await read("date(order_date + 978307200, 'unixepoch')")).toEqual([]);
  expect(await read("date(order_date)")).toEqual([expect.stringMatching(/gives NULL.*Apple.*Unix/)]);
});

test.each(["visit_time", "ZDATE", "ZBIRTHDAY"])(
  "a fraction or Core Data's name makes %s an Apple date",
  async (name) => {
    expect(await factsOf("sales", name)).toMatch(/^Apple seconds[^;]*'unixepoch'\);/);
  },
);

test("a stray value does not swap the day and the month, and a column with both orders gets no conversion", () => {
  const american = Array.from({ length: 20 }, (_, day) => `01/${10 + day}/2025`);
  expect(textDateForm(["2024?", ...american]).toIso("v")).toBe(textDateForm(american).toIso("v"));
  expect(textDateForm([...american, "31/01/2025"])).toEqual({ kind: "other", example: "01/10/2025", sorts: false });
});

test("the conversion that a warning gives is right for a whole expression", async () => {
  const [warning] = await warningsOf(server, where("sent_ms - 86400000 > unixepoch('2021-01-01')", "sales"));
  const [, converted] = /Convert both: (.*?) and /.exec(warning);
  const [[ours, right]] = await server.rows(
    `SELECT ${converted}, datetime(sent_ms / 1000, 'unixepoch', '-1 day') FROM sales`,
  );
  expect(ours).toBe(right);
});

test("a decimal comma is neither dropped nor read as one between thousands", async () => {
  expect(await warningsOf(server, "SELECT sum(price) FROM sales")).toEqual([expect.stringContaining("',' into '.'")]);
  expect(await warningsOf(server, "SELECT price FROM sales ORDER BY price")).toEqual([]);
});

test("a credential is withheld through generated columns, unions and views of views", async () => {
  const views = {
    logins: "SELECT pwd AS a, name FROM users",
    nested: "SELECT lower(a) AS x FROM logins",
    first: "SELECT pwd AS x FROM users UNION ALL SELECT name FROM users",
    last: "SELECT name FROM users UNION ALL SELECT pwd FROM users",
    starred: "WITH c(k, v) AS (SELECT * FROM settings) SELECT trim(v) AS x FROM c",
    shaped: "SELECT substr(stored, 3) AS x FROM users",
    made: "SELECT twice FROM users",
    indexed: "SELECT secret AS x FROM vault",
    innocent: "SELECT count(*) AS n, upper(name) AS x FROM users",
  };
  const own = await serve([
    createFile(`CREATE TABLE users (name, pwd, stored, twice AS (once || once), once AS (lower(pwd)), loud AS (upper(name)));
      INSERT INTO users VALUES ('ann', 's3cr3t', '$2b$10$s3cr3t');
      CREATE TABLE settings (key, value); INSERT INTO settings VALUES ('smtp_password', 's3cr3t');
      CREATE VIRTUAL TABLE vault USING fts5(secret); INSERT INTO vault VALUES ('s3cr3t');
      ${Object.entries(views)
        .map(([name, sql]) => `CREATE VIEW "${name}" AS ${sql};`)
        .join("")}`),
  ]);
  const sampleOf = async (table) => (await own.call("describe_table", { table })).structuredContent.sample.rows;
  for (const view of Object.keys(views)) expect(`${await sampleOf(view)}`, view).not.toContain("s3cr3t");
  expect(await sampleOf("users")).toEqual([["ann", ...Array(4).fill("(withheld)"), "ANN"]]);
  expect(await sampleOf("innocent")).toEqual([[1, "ANN"]]);
  expect(`${await warningsOf(own, where("trim(once) > 3", "users"))}`).not.toContain("s3cr3t");
});

test("long runs of digits and spaces are read within the time limit", async () => {
  expect(await factsOf("long", "digits")).toBeUndefined();
  const sql = where(`price = NULL AND 1 +${" ".repeat(90_000)}1 = 2`, "sales");
  expect(await warningsOf(server, sql)).toEqual([expect.stringContaining("IS NULL")]);
});

test("whatever form the dates have, the conversion that is given turns them back into their days", async () => {
  const forms = {
    ...Object.fromEntries(["%d.%m.%Y", "%m/%d/%Y %H:%M", "%Y/%m/%d"].map((form) => [form, `strftime('${form}', day)`])),
    digits: "CAST(strftime('%Y%m%d', day) AS INT)",
    julian: "julianday(day)",
    webkit: "(unixepoch(day) + 11644473600) * 1000000",
    ...Object.fromEntries([1, 1e3, 1e6, 1e9].map((unit) => [`unix ${unit}`, `unixepoch(day) * ${unit}`])),
  };
  const samples = fc.sample(fc.tuple(fc.integer({ min: 0, max: 7000 }), fc.integer({ min: 1, max: 25 })), {
    seed: 15,
    numRuns: 4,
  });
  const columns = Object.entries(forms).map(([name, sql]) => `${sql} AS "date ${name}"`);
  const tables = samples.map(
    ([start, step], index) => `CREATE TABLE t${index} AS ${series(40)}
      SELECT day, ${columns} FROM (SELECT date('2004-01-01', (${start} + i * ${step}) || ' days') AS day FROM n);`,
  );
  const own = await serve([createFile(tables.join(""))]);
  for (const index of samples.keys()) {
    const described = (await own.call("describe_table", { table: `t${index}` })).structuredContent;
    for (const { facts } of described.columns.slice(1)) {
      const [converted] = /(datetime|printf)\(.*\)/.exec(facts);
      expect(await own.rows(where(`date(${converted}) = day`, `t${index}`)), facts).toEqual([[40]]);
    }
  }
});

test("a name finds its table however it is typed, and whatever stands beside it", async () => {
  const search = async (text) => (await server.call("list_tables", { search: text })).structuredContent;
  const question =
    "I have to write to the board by the end of the week, and they want to know from me how many of all the things are sales";
  expect((await search(question)).tables.map((table) => table.name)).toEqual(["sales"]);
  const noise = fc.oneof(fc.string({ unit: "binary" }), fc.constantFrom("constructor", "__proto__", "s", "ies", "'"));
  const property = fc.asyncProperty(fc.constantFrom("SALE", "Sales", "ｓａｌéｓ"), noise, async (name, rest) => {
    expect((await search(`${name} ${rest}`)).tables.map((table) => table.name)).toContain("sales");
  });
  await fc.assert(property, { seed: 15, numRuns: 50 });
});
