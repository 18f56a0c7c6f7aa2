// Reads a database's CREATE statements, and changes them in a private copy.
import type Sqlite from "better-sqlite3";
import { fold, quoteName, scan, type Token } from "../../sql.ts";

export interface Entry {
  type: "table" | "view" | "index" | "trigger";
  name: string;
  /** The table that an index or a trigger belongs to, or else its own name. */
  table: string;
  /** Empty for the index that a UNIQUE or PRIMARY KEY constraint makes. */
  sql: string;
}

export interface Column {
  name: string;
  type: string;
  notnull: number;
  dflt_value: string | null;
  /** Its place in the primary key, from 1, or else 0. */
  pk: number;
  /** 1 for a virtual table's own columns, and more for a generated one. */
  hidden: number;
}

/** A column may take any of these names for itself. */
export const ROWID_NAMES = ["rowid", "_rowid_", "oid"];

export function readEntries(connection: Sqlite.Database, schema = "main"): Entry[] {
  const sql = `SELECT type, name, tbl_name AS "table", coalesce(sql, '') AS sql FROM ${quoteName(schema)}.sqlite_schema`;
  return connection.prepare(sql).all() as Entry[];
}

/** A broken view has none, and nor has a virtual table whose module is missing. */
export function readColumns(connection: Sqlite.Database, table: string, schema = "main"): Column[] {
  try {
    return connection.prepare("SELECT * FROM pragma_table_xinfo(?, ?)").all(table, schema) as Column[];
  } catch {
    return [];
  }
}

/** Whether a table's primary key, if it has one, is another name for its rowid. Any other key has an index. */
export function keyIsRowid(connection: Sqlite.Database, table: string): boolean {
  return !connection.prepare("SELECT 1 FROM pragma_index_list(?) WHERE origin = 'pk'").get(table);
}

/** SQLite's reason for refusing a statement, if it does. */
export function refusalOf(connection: Sqlite.Database, sql: string): string | undefined {
  try {
    connection.prepare(sql);
    return undefined;
  } catch (error) {
    return (error as Error).message;
  }
}

export const isVirtual = ({ sql }: Entry): boolean => /^CREATE VIRTUAL/i.test(sql);

export const namesIn = (sql: string): Set<string> => new Set(scan(sql).map(({ name }) => name));

/** The tokens of each column's definition in a CREATE TABLE, by the column's folded name. */
export function columnDefinitions(sql: string): Map<string, Token[]> {
  const parts: Token[][] = [];
  let depth = 0;
  for (const token of scan(sql)) {
    if (token.text === ")" && --depth === 0) break;
    if ((token.text === "(" && depth++ === 0) || (token.text === "," && depth === 1)) parts.push([]);
    else parts.at(-1)?.push(token);
  }
  const isColumn = ([first]: Token[]): boolean =>
    !/^(constraint|primary|unique|check|foreign)$/i.test(first?.text ?? "");
  return new Map(parts.filter(isColumn).map((part) => [part[0]?.name ?? "", part]));
}

/** The name after the COLLATE of a column's definition, leaving aside any within brackets. */
export function collationOf(definition: Token[] = []): Token | undefined {
  let depth = 0;
  return definition.findLast(({ text }, index) => {
    depth += Number(text === ")") - Number(text === "(");
    return depth === 0 && fold(definition[index - 1]?.text ?? "") === "collate";
  });
}

/** Stores new statements, or removes the entries whose statement is undefined, and has SQLite read them again. */
export function rewrite(copy: Sqlite.Database, changes: Iterable<[Entry, string | undefined]>): void {
  const where = "WHERE type = :type AND name = :name";
  const update = copy.prepare(`UPDATE sqlite_schema SET sql = :sql ${where}`);
  const remove = copy.prepare(`DELETE FROM sqlite_schema ${where}`);
  for (const [{ type, name }, sql] of changes) (sql === undefined ? remove : update).run({ type, name, sql });
  copy.exec("PRAGMA writable_schema = RESET; PRAGMA writable_schema = ON");
}
