// Makes a private copy readable without the program that wrote the original. That program may have collations of its
// own, which the driver cannot register, and may allow "text" in double quotes, which the driver's SQLite does not.
import type Sqlite from "better-sqlite3";
import { fold, quoteName, replaceTokens, scan, type Token, unquote } from "../../sql.ts";
import {
  collationOf,
  columnDefinitions,
  type Entry,
  isVirtual,
  namesIn,
  readColumns,
  readEntries,
  refusalOf,
  rewrite,
} from "./schema.ts";

const QUOTED_TEXT = /^no such column: "(.*)" - should this be a string literal/s;

/** Matches the errors that a repair may cure. */
export const REPAIRABLE = /no such collation sequence|no query solution|should this be a string literal/;

/** A column, or else a whole view, whose text is now compared by its bytes. */
export interface Recollated {
  table: string;
  column?: string;
  collation: string;
}

function unknownCollations(connection: Sqlite.Database, sql: string): Token[] {
  if (!/collate/i.test(sql)) return [];
  return scan(sql).filter(
    ({ name }, index, all) =>
      fold(all[index - 1]?.text ?? "") === "collate" &&
      refusalOf(connection, `SELECT '' < '' COLLATE ${quoteName(name)}`) !== undefined,
  );
}

const mayQuoteText = ({ type, sql }: Entry): boolean => type === "view" && sql.includes('"');

export function needsRepair(connection: Sqlite.Database, schema: string): boolean {
  const read = (name: string): string => `SELECT * FROM ${quoteName(schema)}.${quoteName(name)}`;
  return readEntries(connection, schema).some(
    (entry) =>
      (entry.type !== "trigger" && unknownCollations(connection, entry.sql).length > 0) ||
      (mayQuoteText(entry) && QUOTED_TEXT.test(refusalOf(connection, read(entry.name)) ?? "")),
  );
}

/** A table without rowids is itself an index, so its rows must be taken out and put back in their new order. */
function reorderRows(copy: Sqlite.Database, table: string): void {
  const columns = readColumns(copy, table).filter(({ hidden }) => !hidden);
  const names = columns.map(({ name }) => quoteName(name));
  const target = `main.${quoteName(table)}`;
  copy.exec(`CREATE TEMP TABLE kept (${names}); INSERT INTO temp.kept SELECT ${names} FROM ${target} NOT INDEXED;
    DELETE FROM ${target}; INSERT INTO ${target} (${names}) SELECT * FROM temp.kept; DROP TABLE temp.kept`);
}

/**
 * Two keys that differed only in a collation may now be the same. SQLite then expects one index for both, and numbers
 * the table's automatic indexes anew. Returns their names if so, as each may now hold the rows of another.
 */
function renumberKeys(copy: Sqlite.Database, table: string): string[] {
  const list = <Value>(sql: string): Value[] => copy.prepare(sql).pluck().all(table) as Value[];
  const stored = list<number>("SELECT rowid FROM sqlite_schema WHERE lower(tbl_name) = ? AND sql IS NULL");
  const wanted = list<string>(`SELECT i.name FROM pragma_table_list(?) t, pragma_index_list(t.name) i
    WHERE i.origin = 'u' OR (i.origin = 'pk' AND NOT t.wr)`);
  if (wanted.length >= stored.length) return [];
  for (const [index, rowid] of stored.entries()) {
    if (index < wanted.length)
      copy.prepare("UPDATE sqlite_schema SET name = ? WHERE rowid = ?").run(wanted[index], rowid);
    else copy.prepare("DELETE FROM sqlite_schema WHERE rowid = ?").run(rowid);
  }
  rewrite(copy, []);
  return wanted;
}

/** Puts BINARY in place of each unknown collation, and rebuilds every index whose order or rows depend on one. */
function repairCollations(copy: Sqlite.Database): Recollated[] {
  const entries = readEntries(copy).filter((entry) => !isVirtual(entry));
  const changes = new Map<Entry, string | undefined>();
  const recollated: Recollated[] = [];
  const unknown = new Set<string>();
  for (const entry of entries) {
    const found = entry.type === "trigger" ? [] : unknownCollations(copy, entry.sql);
    if (!found[0]) continue;
    for (const { name } of found) unknown.add(name);
    const noted = ({ text }: Token): string => `BINARY /* ${text.replaceAll("*/", "")} in the application */`;
    changes.set(entry, replaceTokens(entry.sql, found, noted));
    if (entry.type === "view") recollated.push({ table: entry.name, collation: unquote(found[0].text) });
    if (entry.type !== "table") continue;
    for (const definition of columnDefinitions(entry.sql).values()) {
      const collation = collationOf(definition);
      if (collation && unknown.has(collation.name))
        recollated.push({
          table: entry.name,
          column: unquote(definition[0]?.text ?? ""),
          collation: unquote(collation.text),
        });
    }
  }
  const tables = new Set([...changes.keys()].map(({ table }) => fold(table)));
  const indexes = copy
    .prepare(
      `SELECT t.name AS "table", i.name, t.wr AND i.origin = 'pk' AS holdsRows
       FROM pragma_table_list t, pragma_index_list(t.name) i
       WHERE lower(t.name) IN (SELECT value FROM json_each(:tables)) AND (i.partial OR EXISTS (
         SELECT 1 FROM pragma_index_xinfo(i.name) WHERE cid = -2 OR lower(coll) IN (SELECT value FROM json_each(:unknown))))`,
    )
    .all({ tables: JSON.stringify([...tables]), unknown: JSON.stringify([...unknown]) }) as {
    table: string;
    name: string;
    holdsRows: number;
  }[];
  for (const entry of entries)
    if (entry.type === "trigger" && tables.has(fold(entry.table))) changes.set(entry, undefined);
  rewrite(copy, changes);
  const renumbered = [...tables].flatMap((table) => renumberKeys(copy, table));
  for (const name of [...renumbered, ...indexes.filter(({ holdsRows }) => !holdsRows).map(({ name }) => name)]) {
    const index = `main.${quoteName(name)}`;
    // An index on one of the application's own functions cannot be rebuilt, and no query needs an index.
    copy.exec(refusalOf(copy, `REINDEX ${index}`) ? `DROP INDEX IF EXISTS ${index}` : `REINDEX ${index}`);
  }
  for (const { table, holdsRows } of indexes) if (holdsRows) reorderRows(copy, table);
  // A view compares as the columns under it do.
  const views = entries.filter(({ type }) => type === "view").map(({ name, sql }) => ({ name, uses: namesIn(sql) }));
  for (const { table, column, collation } of recollated)
    for (const { name, uses } of views) {
      const depends = uses.has(fold(table)) && (column === undefined || uses.has(fold(column)) || uses.has("*"));
      if (depends && !recollated.some((known) => known.table === name)) recollated.push({ table: name, collation });
    }
  return recollated;
}

/** The view with single quotes around just those words that SQLite finds no column for, if that makes it work. */
function requote(copy: Sqlite.Database, sql: string): string | undefined {
  const tokens = scan(sql);
  const query = tokens[tokens.findIndex(({ text }) => fold(text) === "as") + 1]?.start ?? 0;
  const chosen = new Set<Token>();
  const write = (): string => replaceTokens(sql, chosen, ({ text }) => `'${unquote(text).replaceAll("'", "''")}'`);
  const refusal = (): string | undefined => refusalOf(copy, write().slice(query));
  for (let reason = refusal(); reason !== undefined; reason = refusal()) {
    const word = QUOTED_TEXT.exec(reason)?.[1];
    const found = tokens.filter(
      (token) => token.start >= query && token.text[0] === '"' && unquote(token.text) === word && !chosen.has(token),
    );
    if (found.length === 0) return undefined;
    for (const token of found) chosen.add(token);
  }
  // The same word may be a column in another part of the view.
  for (const token of [...chosen]) if (chosen.delete(token) && refusal() !== undefined) chosen.add(token);
  return chosen.size > 0 ? write() : undefined;
}

/** Returns what is now compared differently from how the application does. */
export function repair(copy: Sqlite.Database): Recollated[] {
  const recollated = repairCollations(copy);
  // A view can be mended only after the views that it selects from.
  for (;;) {
    const mended = readEntries(copy)
      .filter(mayQuoteText)
      .map((view): [Entry, string | undefined] => [view, requote(copy, view.sql)])
      .filter(([, sql]) => sql !== undefined);
    if (mended.length === 0) return recollated;
    rewrite(copy, mended);
  }
}

const COMPARES =
  /^([=<>]|is|in|between|case|order|group|partition|distinct|union|intersect|except|min|max|using|natural)$/i;

/** One warning for each collation that the query may depend on. A view's own query is taken to. */
export function warnOfCollations(sql: string, recollated: readonly Recollated[]): string[] {
  if (recollated.length === 0) return [];
  const tokens = scan(sql);
  const names = new Set(tokens.map(({ name }) => name));
  const compares = tokens.some(({ text }) => COMPARES.test(text));
  // With SELECT *, whole rows can be compared, and a column can be named by its number.
  const unnamed = /\b(distinct|union|intersect|except|natural|by\s+\d)/i.test(sql) && /(?<!\()\*/.test(sql);
  const used = recollated.filter(
    ({ table, column }) =>
      names.has(fold(table)) && (column === undefined || (compares && (unnamed || names.has(fold(column))))),
  );
  return [...new Set(used.map(({ collation }) => collation))].map((collation) => {
    const where = used.filter((each) => each.collation === collation);
    return (
      `The application compares text in ${where.map(({ table, column }) => (column ? `${table}.${column}` : table)).join(", ")} ` +
      `with its own collation, ${collation}. Here it is compared by its bytes, so order and equality may differ: ` +
      "add COLLATE NOCASE to ignore the case of ASCII letters."
    );
  });
}
