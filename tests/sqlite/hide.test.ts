import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { openDatabase } from "barewire/sqlite";
import fc from "fast-check";
import { afterAll, describe, expect, test } from "vitest";
import { seeded } from "./ledger.mjs";
import { contents, createFile, errorText, owner, refusal, SHOP, scratch, serve } from "./support.ts";

const HIDE = ["users.password", "USERS.Salary", "users.ssn", "secrets", "badges.id", "votes.voter", "private"];

/** The visible data is the same for every seed. The hidden data differs in value, order, length and amount. */
function world(seed) {
  const random = seeded(seed);
  const secret = () => `'s${random(5)} ${"x".repeat(random(3000))}${random(1e9)}'`;
  const each = (write) => Array.from({ length: 12 }, (_, index) => write(index + 1)).join(", ");
  return createFile(`
    CREATE TABLE users (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL COLLATE NOCASE DEFAULT (upper('x')),
      password TEXT /* such as s1 */ DEFAULT 's${seed}', salary INT CHECK (salary >= 0), ssn TEXT UNIQUE, team INT DEFAULT -1 REFERENCES teams,
      band AS (salary / 10) STORED, rich AS (band > 5), shout AS (upper(name)), UNIQUE (name, team));
    CREATE TABLE teams (id INTEGER PRIMARY KEY, title TEXT);
    CREATE INDEX by_salary ON users (salary, name);
    CREATE INDEX the_rich ON users (name) WHERE salary > 50;
    CREATE INDEX by_team ON users (team);
    CREATE VIRTUAL TABLE fed USING fts5(words);
    CREATE TRIGGER feed AFTER INSERT ON users BEGIN INSERT INTO fed VALUES (new.password); END;
    INSERT INTO teams VALUES (0, 'red'), (1, 'blue');
    INSERT INTO users (name, password, salary, ssn, team) VALUES ${each((id) => `('user ${id}', ${secret()}, ${random(100)}, ${secret()}, ${id % 2})`)};
    CREATE TABLE claims (id INTEGER PRIMARY KEY, ssn TEXT REFERENCES users (ssn), amount INT);
    INSERT INTO claims SELECT id, ssn, id * 10 FROM users;
    CREATE TABLE secrets (id INTEGER PRIMARY KEY AUTOINCREMENT, body TEXT);
    INSERT INTO secrets (body) VALUES ${each(() => `(${secret()})`)}; DELETE FROM secrets WHERE id > ${random(12)};
    CREATE TABLE badges (id INTEGER PRIMARY KEY, label ANY) STRICT;
    INSERT INTO badges VALUES ${each((id) => `(${random(1e6) * 20 + id}, ${["1", "1.0", "'1'", `'b${id}'`][id % 4]})`)};
    CREATE TABLE votes (voter TEXT, round INT, choice TEXT, PRIMARY KEY (voter, round)) WITHOUT ROWID;
    INSERT INTO votes VALUES ${each((id) => `(${secret()}, ${id}, 'c${id % 3}')`)};
    CREATE VIEW everyone AS SELECT * FROM users;
    CREATE VIEW staff AS SELECT name, title FROM users JOIN teams ON teams.id = team;
    CREATE VIEW payroll AS SELECT name FROM users WHERE salary > 50;
    CREATE VIEW top AS SELECT * FROM payroll;
    CREATE VIEW natural_claims AS SELECT amount FROM users NATURAL JOIN claims;
    CREATE VIEW logins AS SELECT id, password AS words FROM users;
    CREATE VIEW private AS SELECT 's${seed}' AS word;
    CREATE VIRTUAL TABLE by_name USING fts5(name, content = users, content_rowid = id);
    CREATE VIRTUAL TABLE by_password USING fts5(name, password, content = 'users', content_rowid = id);
    CREATE VIRTUAL TABLE through_view USING fts5(words, content = logins, content_rowid = id);
    CREATE VIRTUAL TABLE by_label USING fts5(label, content = badges);
    CREATE VIRTUAL TABLE every_column USING fts4(content=users);
    CREATE VIRTUAL TABLE vocabulary USING fts5vocab(fed, row);
    ${["by_name", "by_password", "through_view", "by_label", "every_column"].map((name) => `INSERT INTO ${name}(${name}) VALUES ('rebuild');`).join("")}
    ANALYZE;`);
}

describe("hidden data", () => {
  const files = [1, 2].map(world);
  const databases = files.map((file) => openDatabase(file, { hide: HIDE }));
  const [database] = databases;
  afterAll(() => Promise.all(databases.map((each) => each.close())));
  const rows = async (sql) => (await database.query(sql)).rows;

  test("leaves SELECT *, keys, innocent views and innocent indexes working", async () => {
    const before = contents(dirname(files[0]));
    for (const from of ["users", "main.users", "everyone"])
      expect(await database.all(`SELECT * FROM ${from} WHERE name = 'USER 3'`)).toEqual([
        { id: 3, name: "user 3", team: 1, shout: "USER 3" },
      ]);
    expect(await rows("SELECT title FROM staff WHERE name = 'user 4'")).toEqual([["red"]]);
    expect(await rows("SELECT rowid FROM by_name('7')")).toEqual([[7]]);
    expect(await rows("SELECT * FROM claims WHERE id = 2")).toEqual([[2, 20]]);
    expect(await rows("SELECT typeof(label), count(*) FROM badges GROUP BY 1")).toEqual([
      ["integer", 3],
      ["real", 3],
      ["text", 6],
    ]);
    expect(await rows(`SELECT "table" FROM pragma_foreign_key_list('users')`)).toEqual([["teams"]]);
    expect(await rows("SELECT name FROM pragma_index_list('users') WHERE origin = 'c'")).toEqual([["by_team"]]);
    expect(
      await rows("SELECT name FROM pragma_table_list WHERE type <> 'shadow' AND name NOT LIKE 'sqlite%' ORDER BY 1"),
    ).toEqual(["badges", "by_name", "claims", "everyone", "staff", "teams", "users", "votes"].map((name) => [name]));
    await expect(rows("SELECT pasword FROM users")).rejects.toThrow("The columns are: id, name, team, shout.");
    expect(contents(dirname(files[0]))).toEqual(before);
  });

  test("changes the result of no query, nor its error", async () => {
    const original = owner(files[0], { readonly: true });
    const names = (sql, ...values) =>
      original
        .prepare(sql)
        .pluck()
        .all(...values);
    const tables = names("SELECT name FROM pragma_table_list WHERE schema = 'main'");
    const pragmas = names(
      "SELECT 'pragma_' || name FROM pragma_pragma_list WHERE name NOT IN ('database_list', 'module_list')",
    );
    const source = fc
      .constantFrom(...tables)
      .chain((table) =>
        fc.tuple(
          fc.constant(table),
          fc.constantFrom("rowid", ...names("SELECT name FROM pragma_table_xinfo(?)", table)),
        ),
      );
    const shapes = [
      ([t, c]) => `SELECT "${c}" FROM ${t}`,
      ([t, c]) => `SELECT count(*) FROM main.${t} WHERE "${c}" > 's2' OR "${c}" BETWEEN 30 AND 60`,
      ([t, c]) => `SELECT * FROM ${t} ORDER BY "${c}" DESC LIMIT 3`,
      ([t, c]) => `SELECT json_extract('{}', "${c}") FROM ${t}`,
      ([t, c], [u]) => `SELECT count(*) FROM ${t} a JOIN ${u} b USING ("${c}")`,
      ([t], [u]) => `SELECT count(*) FROM ${t} NATURAL JOIN ${u} b`,
      ([t, c], [u]) => `SELECT (SELECT max("${c}") FROM ${u}) FROM ${t} LIMIT 1`,
      ([t, c], [u, d]) => `WITH k AS (SELECT * FROM ${t}) SELECT "${c}" IN (SELECT "${d}" FROM ${u}) FROM k`,
      ([t]) => `SELECT rowid FROM ${t} WHERE ${t} MATCH 's1 OR s3 OR b3'`,
      ([t, c]) => `EXPLAIN SELECT * FROM ${t} WHERE "${c}" = 1`,
      ([t, c]) => `EXPLAIN QUERY PLAN SELECT * FROM ${t} WHERE "${c}" > 50`,
      ...["by_salary", "the_rich"].map((index) => () => `SELECT name FROM users INDEXED BY ${index}`),
    ];
    const open = files.map((file) => openDatabase(file));
    const answers = (both, sql) =>
      Promise.all(
        both.map((each) =>
          each
            .query(sql)
            .then(JSON.stringify, String)
            .then((text) => text.replace(/vtab:\w+/g, "")),
        ),
      );
    let wouldLeak = 0;
    const check = async (sql) => {
      const [first, second] = await answers(databases, sql);
      expect(first.split("],"), sql).toEqual(second.split("],"));
      if (new Set(await answers(open, sql)).size > 1) wouldLeak++;
    };
    for (const name of [...tables, "dbstat", ...pragmas]) await check(`SELECT * FROM ${name}`);
    // This also lists each pragma that the connection has used, which depends on when it was last reopened.
    await check("SELECT name FROM pragma_module_list WHERE name NOT LIKE 'pragma%' ORDER BY 1");
    const query = fc.tuple(fc.constantFrom(...shapes), source, source).map(([shape, ...sources]) => shape(...sources));
    await fc.assert(fc.asyncProperty(query, check), { seed: 1, numRuns: Number(process.env.HIDE_RUNS ?? 400) });
    await Promise.all(open.map((each) => each.close()));
    expect(wouldLeak).toBeGreaterThan(100);
  });

  test("changes nothing that the other tools and the resources say", async () => {
    const tour = async (file) => {
      const server = await serve([file, ...HIDE.flatMap((name) => ["--hide", name])]);
      const said = [await server.call("list_tables"), await server.read("database://schema")];
      for (const search of ["password", "salary", "secret"]) said.push(await server.call("list_tables", { search }));
      for (const table of ["users", "badges", "votes", "everyone", "secrets"])
        said.push(await server.call("describe_table", { table }));
      for (const from of ["users WHERE name", "everyone WHERE password", "votes WHERE choice"])
        said.push(await server.query(`SELECT * FROM ${from} = 's1'`));
      return said;
    };
    const [first, second] = await Promise.all(files.map(tour));
    expect(first).toEqual(second);
    expect(JSON.stringify(first[0])).toMatch(/^(?!.*(password|salary|secrets)).*shout/);
  });
});

test("a live file stays current and hidden, and is closed to SQL if a hidden name is renamed", async () => {
  const file = createFile(SHOP, "wal");
  const server = await serve([file, "--hide", "orders.customer"]);
  const writer = owner(file).exec("INSERT INTO orders VALUES (4, 'Bo', 1, 'paid')");
  expect(await server.rows("SELECT * FROM orders WHERE id = 4")).toEqual([[4, 1, "paid"]]);
  for (const result of [
    server.call("list_tables"),
    server.call("describe_table", { table: "orders" }),
    server.read("database://schema"),
  ])
    expect(JSON.stringify(await result)).toMatch(/^(?!.*(customer|Ann)).*orders/);
  writer.exec("ALTER TABLE orders RENAME customer TO client");
  expect(errorText(await server.query("SELECT * FROM orders"))).toMatch(/^Unavailable: Cannot hide orders.customer/);
});

test("a table that needs the application's functions, collation and module is still hidden", async () => {
  const file =
    createFile(`${SHOP} CREATE TABLE "a.b" (x TEXT COLLATE NOCASE UNIQUE, "c.d" TEXT); INSERT INTO "a.b" VALUES ('x', 'y');
    CREATE INDEX odd ON orders (lower(customer)); CREATE TABLE vectors_chunks (v);
    PRAGMA writable_schema = ON;
    UPDATE sqlite_schema SET sql = replace(replace(sql, 'lower', 'mine'), 'NOCASE', 'LOCALIZED');
    INSERT INTO sqlite_schema VALUES ('table', 'vectors', 'vectors', 0, 'CREATE VIRTUAL TABLE vectors USING vec0(v)')`);
  const server = await serve([file, "--hide", "a.b.c.d", "--hide", "vectors"]);
  expect(await server.rows(`SELECT *, (SELECT count(*) FROM orders) FROM "a.b" WHERE x = 'x'`)).toEqual([["x", 3]]);
  expect(errorText(await server.query("SELECT * FROM vectors_chunks"))).toContain("no such table");
  expect(errorText(await server.query("SELECT * FROM dbstat"))).toContain("not available");
});

test("a config hides from open SQL and notes, but not from its own tools", async () => {
  const config = join(scratch(), "hide.json");
  const notes = { orders: { columns: { customer: "Zhang and others.", amount: "In yuan." } } };
  const tools = { count: { description: "Counts.", sql: "SELECT count(DISTINCT customer) FROM orders" } };
  writeFileSync(config, JSON.stringify({ database: ":demo:", open: true, hide: ["orders.customer"], notes, tools }));
  const server = await serve(["--config", config, "--hide", "orders.status"]);
  expect((await server.call("count")).structuredContent.rows).toEqual([[24]]);
  expect((await server.query("SELECT * FROM orders")).structuredContent.columns).toEqual([
    "id",
    "amount",
    "created_at",
  ]);
  expect((await server.read("database://schema")).contents[0].text).toMatch(/^(?!.*Zhang).*In yuan/s);
});

test("a copy that cannot be edited is not blamed on the query", async () => {
  const file = createFile();
  // A file format that SQLite may read but not write.
  writeFileSync(file, readFileSync(file).fill(3, 18, 19));
  const server = await serve([file, "--hide", "orders.customer"]);
  expect(errorText(await server.query("SELECT 1"))).toMatch(/^Unavailable: A private copy .* could not be edited/);
});

test("a name that cannot be hidden stops the start", () => {
  const file = createFile(`${SHOP} CREATE VIEW paid AS SELECT * FROM orders`);
  expect(refusal([file, "--hide", "orders.custmer"])).toContain(
    "no such table or column. Did you mean orders.customer?",
  );
  expect(refusal([file, "--hide", "paid.customer"])).toContain("paid is a view");
});
