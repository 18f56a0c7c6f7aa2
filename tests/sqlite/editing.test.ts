// Our edits of a private copy's schema, on generated tables, against what SQLite reads from the original.
import Sqlite from "better-sqlite3";
import fc from "fast-check";
import { expect, test } from "vitest";
import { EDITING } from "../../src/sqlite/child/edit/editions.ts";
import { findHidden } from "../../src/sqlite/child/edit/hidden.ts";
import { hide } from "../../src/sqlite/child/edit/hide.ts";
import { repair } from "../../src/sqlite/child/edit/repair.ts";
import { quoteName } from "../../src/sqlite/sql.ts";

const RUNS = { seed: Number(process.env.EDIT_SEED ?? 1), numRuns: Number(process.env.EDIT_RUNS ?? 150) };
const NAMES = [
  "a",
  "B",
  "rowid",
  "oid",
  "check",
  "collate",
  "as",
  "x y",
  "c,d",
  "(",
  ")",
  "it's",
  'q"',
  "名",
  "--",
  "/*",
];
const TYPES = [
  ...["", "INTEGER", "INT", "TEXT", "ANY", "REAL", "decimal(10, 2)", "UNSIGNED BIG INT", "[nvarchar](50)"],
  ...['"my-int"', "'text, long'", '"NOT NULL"', "`int)`", "var /* , */ char", "INT -- (\n BIG"],
];
const CONSTRAINTS = [
  ...["NOT NULL", "UNIQUE", "PRIMARY KEY", "PRIMARY KEY DESC", "COLLATE NOCASE", "COLLATE 'rtrim'", "CHECK (1 -- )\n)"],
  ...["DEFAULT -1", "DEFAULT (1 + 1 -- x\n)", "DEFAULT 'a,)'", "DEFAULT x'00'", "DEFAULT word", 'DEFAULT "two words"'],
  ...[
    "DEFAULT ('a' COLLATE NOCASE)",
    "REFERENCES other",
    "CONSTRAINT n",
    "AS (1 + 1)",
    "AS ('x' COLLATE NOCASE) STORED",
  ],
];
const VALUES = ["1", "2", "7", "'1'", "'a'", "'A'", "'a '", "1.0", "2.5", "x'00'", "NULL"];

const spellings = (name) =>
  fc.constantFrom(quoteName(name), `[${name}]`, `\`${name}\``, `'${name.replaceAll("'", "''")}'`);
const definition = (name) =>
  fc
    .tuple(spellings(name), fc.constantFrom(...TYPES), fc.subarray(CONSTRAINTS, { maxLength: 2 }))
    .map((parts) => parts.flat().join(" "));

/** A table `t` with a visible row or more, an index and a view. SQLite refuses many of them. */
const tables = fc.shuffledSubarray(NAMES, { minLength: 2, maxLength: 4 }).chain((names) => {
  const some = fc.shuffledSubarray(names.map(quoteName), { minLength: 1, maxLength: 2 });
  const key = fc.tuple(fc.constantFrom("PRIMARY KEY", "UNIQUE"), some, fc.constantFrom("", "DESC", "COLLATE NOCASE"));
  return fc.record({
    names: fc.constant(names),
    columns: fc.tuple(...names.map(definition)),
    key: fc.option(
      key.map(([kind, list, suffix]) => `, ${kind} (${list} ${suffix})`),
      { nil: "", freq: 2 },
    ),
    options: fc.constantFrom("", "", "", "WITHOUT ROWID", "STRICT"),
    indexed: some,
    rows: fc.array(fc.tuple(...names.map(() => fc.constantFrom(...VALUES))), { minLength: 6, maxLength: 6 }),
  });
});

function create({ columns, key, options, indexed, rows }) {
  const database = new Sqlite(":memory:").unsafeMode().exec("PRAGMA foreign_keys = OFF");
  const succeeds = (sql) => {
    try {
      return database.exec(sql);
    } catch {}
  };
  fc.pre(succeeds(`CREATE TABLE t (${columns}${key}) ${options}; CREATE INDEX i ON t (${indexed})`));
  const stored = database.prepare("SELECT cid FROM pragma_table_xinfo('t') WHERE NOT hidden").pluck().all();
  fc.pre(rows.filter((row) => succeeds(`INSERT INTO t VALUES (${stored.map((index) => row[index])})`)).length > 0);
  return database.exec(EDITING);
}

/** Each value with its type, and with what it equals, which shows the column's affinity and collation. */
function read(database, names) {
  const facts = names.map(quoteName).map((name) => `quote(${name}), ${name} = '1', ${name} = 1, ${name} = 'a'`);
  return database.prepare(`SELECT ${facts} FROM t`).raw().all().map(String).sort();
}

test("hiding a column leaves the others as they were", () => {
  const property = fc.property(tables, (table) => {
    const [secret, ...others] = table.names;
    // A generated column is hidden too if any word of its definition is a hidden name.
    fc.pre(!/^(as|collate|check|\(|\))$/.test(secret) || !String(table.columns).includes(" AS "));
    const copy = create(table);
    const before = read(copy, others);
    hide(copy, findHidden(copy, ["main"], [`t.${secret}`])[0]);
    expect(copy.prepare("SELECT name FROM pragma_table_xinfo('t')").pluck().all()).toEqual(others);
    expect(read(copy, others)).toEqual(before);
    copy.close();
  });
  fc.assert(property, RUNS);
});

test("a table with an unknown collation is repaired to one that compares bytes", () => {
  const property = fc.property(tables, (table) => {
    const copy = create(table);
    const values = `SELECT ${table.names.map((name) => `quote(${quoteName(name)})`)} FROM t`;
    const before = copy.prepare(values).raw().all().map(String).sort();
    copy.exec("UPDATE sqlite_schema SET sql = replace(sql, 'NOCASE', 'LOCALIZED'); PRAGMA writable_schema = RESET");
    repair(copy.exec(EDITING));
    expect(copy.prepare(values).raw().all().map(String).sort()).toEqual(before);
    expect(copy.pragma("integrity_check(t)", { simple: true })).toBe("ok");
    copy.close();
  });
  fc.assert(property, RUNS);
});
