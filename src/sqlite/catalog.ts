import { clip } from "../support/clip.ts";
import type { Database } from "./database.ts";
import { Failure } from "./messages.ts";
import type { RunOptions } from "./pool.ts";
import { QueryError } from "./query-error.ts";
import { USER_TABLES } from "./sql.ts";

export type Table = { name: string; type: "table" | "view" | "virtual" };

export interface TableNotes {
  description?: string;
  columns?: Record<string, string>;
}

/** What the owner says that tables and columns mean, by table name. */
export type Notes = Record<string, TableNotes>;

/** SQLite ignores the case of ASCII letters in names, and of no others. */
export function fold(name: string): string {
  return name.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
}

export function noteOn<Note>(name: string, notes: Record<string, Note> = {}): Note | undefined {
  const folded = fold(name);
  return Object.entries(notes).find(([key]) => fold(key) === folded)?.[1];
}

export function listTables(database: Database, options?: RunOptions): Promise<Table[]> {
  return database.all(`SELECT name, type FROM (${USER_TABLES}) ORDER BY name COLLATE NOCASE`, {}, options);
}

export async function findTable(database: Database, name: string, options?: RunOptions): Promise<Table> {
  const sql = `SELECT name, type FROM (${USER_TABLES}) WHERE name = :name COLLATE NOCASE`;
  const [table] = await database.all<Table>(sql, { name }, options);
  if (table) return table;
  const known = (await listTables(database, options)).map((other) => other.name);
  const advice = (await import("./suggest.ts")).suggestName("table", name, known);
  throw new QueryError(new Failure("unknown_name", `no such table: ${clip(name, 200)}.`, advice));
}

function comment(text: string): string {
  return text.trim().replace(/^/gm, "-- ");
}

/** The CREATE statements of one table or of all, with the owner's notes as comments. */
export async function schemaText(
  database: Database,
  notes: Notes | undefined,
  table: string | undefined,
  options?: RunOptions,
): Promise<string> {
  const entries = await database.all<{ name: string; type: string; sql: string }>(
    `WITH tables AS MATERIALIZED (${USER_TABLES} AND (:table IS NULL OR name = :table COLLATE NOCASE))
     SELECT s.name, s.type, s.sql FROM sqlite_schema s JOIN tables t ON t.name = s.tbl_name COLLATE NOCASE
     WHERE s.sql IS NOT NULL AND s.type <> 'trigger' ORDER BY t.name COLLATE NOCASE, s.type = 'index', s.name`,
    { table },
    options,
  );
  const statements = entries.map(({ name, type, sql }) => {
    // A view's text can end in a comment, which would swallow the semicolon.
    const statement = sql.slice(sql.lastIndexOf("\n") + 1).includes("--") ? `${sql}\n;` : `${sql};`;
    if (type === "index") return statement;
    const { description, columns = {} } = noteOn(name, notes) ?? {};
    const meanings = Object.entries(columns).map(([column, meaning]) => comment(`${column}: ${meaning}`));
    return ["", ...(description ? [comment(description)] : []), statement, ...meanings].join("\n");
  });
  return statements.join("\n").trimStart();
}
