// Takes hidden tables and columns out of a private copy. Open SQL runs on that copy, so it needs no analysis: no query
// can read or test what is not there.
import type Sqlite from "better-sqlite3";
import { fold, quoteName, scan } from "../../sql.ts";
import { addDerived, type Hidden } from "./hidden.ts";
import {
  type Column,
  collationOf,
  columnDefinitions,
  type Entry,
  isVirtual,
  keyIsRowid,
  namesIn,
  ROWID_NAMES,
  readColumns,
  readEntries,
  refusalOf,
  rewrite,
} from "./schema.ts";

/** SQLite's own tables that keep samples or counts, and the column in which each names a table. */
const STATISTICS = [1, 2, 3, 4].map((number) => [`sqlite_stat${number}`, "tbl"]).concat([["sqlite_sequence", "name"]]);

const select = <Row>(copy: Sqlite.Database, sql: string, name: string): Row[] => copy.prepare(sql).all(name) as Row[];

/** With their indexes, and with every trigger, as a copy that is only read needs none. */
function removeTables(copy: Sqlite.Database, tables: Set<string>): void {
  const gone = readEntries(copy).filter(({ type, table }) => type === "trigger" || tables.has(fold(table)));
  rewrite(
    copy,
    gone.map((entry) => [entry, undefined]),
  );
}

/** The pragma gives a type without the quotes that it may need. */
function spellType(copy: Sqlite.Database, type: string): string {
  const isPlain = /^[\w ]*(\([\d, ]+\))?$/.test(type) && !refusalOf(copy, `SELECT CAST(1 AS ${type})`);
  return isPlain ? type : quoteName(type);
}

/** A generated column becomes an ordinary one. A CHECK is left out, as it may relate a column to a hidden one. */
function defineColumn(copy: Sqlite.Database, column: Column, collation?: string): string {
  const { name, type, notnull, dflt_value: initial } = column;
  // The pragma leaves out the brackets that an expression needs, and that a single word must not have.
  const fallback = initial && `DEFAULT ${scan(initial).length > 1 ? `(${initial}\n)` : initial}`;
  return [quoteName(name), spellType(copy, type), notnull && "NOT NULL", fallback, collation && `COLLATE ${collation}`]
    .filter(Boolean)
    .join(" ");
}

function defineKeys(copy: Sqlite.Database, table: string, hidden: Hidden): string[] {
  const sql = "SELECT name, origin FROM pragma_index_list(?) WHERE origin <> 'c' ORDER BY seq DESC";
  const indexes = select<{ name: string; origin: string }>(copy, sql, table).map(({ name, origin }) => ({
    kind: origin === "pk" ? "PRIMARY KEY" : "UNIQUE",
    columns: select<{ name: string; coll?: string }>(copy, "SELECT * FROM pragma_index_xinfo(?) WHERE key", name),
  }));
  // An INTEGER PRIMARY KEY has no index.
  if (!indexes.some(({ kind }) => kind === "PRIMARY KEY"))
    indexes.unshift({ kind: "PRIMARY KEY", columns: readColumns(copy, table).filter(({ pk }) => pk) });
  return indexes
    .filter(({ columns }) => columns.length > 0 && !columns.some(({ name }) => hidden.has(table, name)))
    .map(({ kind, columns }) => {
      const list = columns.map(
        ({ name, coll = "BINARY" }) => quoteName(name) + (coll === "BINARY" ? "" : ` COLLATE ${quoteName(coll)}`),
      );
      return `${kind} (${list.join(", ")})`;
    });
}

function defineForeignKeys(copy: Sqlite.Database, table: string, hidden: Hidden): string[] {
  const sql = `SELECT "table" AS parent, on_delete AS action, json_group_array("from" ORDER BY seq) AS children,
    json_group_array("to" ORDER BY seq) FILTER (WHERE "to" IS NOT NULL) AS parents
    FROM pragma_foreign_key_list(?) GROUP BY id ORDER BY id DESC`;
  return select<Record<"parent" | "action" | "children" | "parents", string>>(copy, sql, table).flatMap((key) => {
    const [from, to] = [JSON.parse(key.children), JSON.parse(key.parents)] as [string[], string[]];
    if (hidden.has(key.parent) || from.some((name) => hidden.has(table, name))) return [];
    const target = quoteName(key.parent) + (to.length > 0 ? ` (${to.map(quoteName).join(", ")})` : "");
    const action = key.action === "NO ACTION" ? "" : ` ON DELETE ${key.action}`;
    return `FOREIGN KEY (${from.map(quoteName).join(", ")}) REFERENCES ${target}${action}`;
  });
}

const isSoleIntegerKey = (column: Column, all: Column[]): boolean =>
  fold(column.type) === "integer" && all.every((other) => other.pk > 0 === (other === column));

/** Replaces a table with one of its visible columns, whose definition says nothing of the others. */
function rebuild(copy: Sqlite.Database, { name, sql }: Entry, indexes: Entry[], hidden: Hidden): void {
  const all = readColumns(copy, name);
  const columns = all.filter((column) => !hidden.has(name, column.name));
  const definitions = columnDefinitions(sql);
  const [{ wr, strict } = {}] = select<{ wr?: number; strict?: number }>(
    copy,
    "SELECT * FROM pragma_table_list(?)",
    name,
  );
  const keys = defineKeys(copy, name, hidden);
  const parts = columns.map((column) => {
    const definition = defineColumn(copy, column, collationOf(definitions.get(fold(column.name)))?.text);
    // https://sqlite.org/lang_createtable.html#rowid: only in this form is an INTEGER PRIMARY KEY not the rowid.
    const isOddKey = !wr && isSoleIntegerKey(column, all) && !keyIsRowid(copy, name);
    if (isOddKey)
      keys.splice(
        keys.findIndex((key) => key.startsWith("PRIMARY KEY")),
        1,
      );
    return isOddKey ? `${definition} PRIMARY KEY DESC` : definition;
  });
  parts.push(...keys, ...defineForeignKeys(copy, name, hidden));
  const losesKey = all.some((column) => column.pk && hidden.has(name, column.name));
  const options = [wr && !losesKey && "WITHOUT ROWID", strict && "STRICT"].filter(Boolean);

  const names = columns.map((column) => quoteName(column.name));
  const rowid = ROWID_NAMES.find((alias) => !all.some((column) => fold(column.name) === alias));
  const keepsRowid = rowid !== undefined && !wr && !hidden.has(name, rowid);
  const copied = keepsRowid ? [rowid, ...names] : names;
  // Rows are stored in the order of their key, which must not show through if the key is hidden.
  const order =
    losesKey && !keepsRowid ? `ORDER BY ${names.map((column) => `${column} COLLATE BINARY, typeof(${column})`)}` : "";
  const [table, old] = [quoteName(name), crypto.randomUUID()];
  copy.exec(`ALTER TABLE ${table} RENAME TO "${old}"`);
  copy.prepare(`CREATE TABLE ${table} (\n  ${parts.join(",\n  ")}\n) ${options}`).run();
  copy.exec(`INSERT INTO ${table} (${copied}) SELECT ${copied} FROM "${old}" NOT INDEXED ${order}`);
  removeTables(copy, new Set([old]));
  // SQLite refuses an index on a column that is gone, or on one of the application's own functions.
  for (const index of indexes) if (index.sql && !refusalOf(copy, index.sql)) copy.prepare(index.sql).run();
}

/** Hidden values stay in pages that no table leads to any more. See `compact`. */
export function hide(copy: Sqlite.Database, hidden: Hidden): void {
  const entries = readEntries(copy);
  addDerived(copy, entries, hidden);
  // A full-text index of visible columns may have been built in the order of a hidden one, which its segments show.
  const reindexed = entries.filter((entry) => {
    const words = isVirtual(entry) && !hidden.has(entry.name) ? namesIn(entry.sql) : undefined;
    return words?.has("content") && [...hidden.columns.keys()].some((table) => words.has(table));
  });
  const shadows = entries.filter(({ name }) => reindexed.some((index) => name.startsWith(`${index.name}_`)));
  const affected = JSON.stringify([
    ...hidden.tables,
    ...hidden.columns.keys(),
    ...shadows.map(({ name }) => fold(name)),
  ]);
  for (const [table, column] of STATISTICS)
    if (entries.some(({ name }) => name === table))
      copy.prepare(`DELETE FROM ${table} WHERE lower(${column}) IN (SELECT value FROM json_each(?))`).run(affected);
  removeTables(copy, hidden.tables);
  for (const entry of entries) {
    if (entry.type !== "table" || hidden.has(entry.name) || hidden.columnsOf(entry.name).size === 0) continue;
    const indexes = entries.filter(({ type, table }) => type === "index" && fold(table) === fold(entry.name));
    rebuild(copy, entry, indexes, hidden);
  }
  for (const { name } of reindexed) {
    const sql = `INSERT INTO ${quoteName(name)} (${quoteName(name)}) VALUES ('rebuild')`;
    if (!refusalOf(copy, sql)) copy.exec(sql);
  }
  // A view that needs something hidden no longer works, and its text may quote a hidden value. One with a NATURAL JOIN
  // might go on working, with other rows.
  const joinsBlindly = (words: Set<string>): boolean => words.has("natural") && hidden.isReadBy(words.add("*"));
  const viewsWhere = (test: (view: Entry) => unknown): Set<string> =>
    new Set(entries.filter((entry) => entry.type === "view" && test(entry)).map(({ name }) => fold(name)));
  removeTables(
    copy,
    viewsWhere(({ sql }) => joinsBlindly(namesIn(sql))),
  );
  removeTables(
    copy,
    viewsWhere(({ name }) => refusalOf(copy, `SELECT * FROM ${quoteName(name)}`)),
  );
}

/**
 * Writes what is left to a new file, so that not even a page number depends on what was hidden. Returns false if SQLite
 * cannot create some table or index again, because it uses a function of the application's own.
 */
export function compact(copy: Sqlite.Database, path: string): boolean {
  try {
    copy.prepare("VACUUM INTO ?").run(path);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "SQLITE_ERROR") return false;
    throw error;
  }
}
