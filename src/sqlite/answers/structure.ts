// A table's columns, keys and indexes, as SQLite's PRAGMAs report them.
import type { Database as Connection } from "better-sqlite3";
import { classify } from "../child/classify.ts";
import type { Column as ColumnRow } from "../child/edit/schema.ts";
import { quoteName } from "../sql.ts";
import { isPassing } from "./reading.ts";

export type Column = { name: string; type?: string; notNull?: true; default?: string; generated?: true };
export type ForeignKey = { columns: string[]; table: string; references: (string | null)[]; onDelete?: string };
/** `definition` is there only for a partial index or one on an expression. */
export type Index = { name: string; columns: (string | null)[]; unique: boolean; definition?: string };

export interface Structure {
  columns: Column[];
  primaryKey: string[];
  foreignKeys: ForeignKey[];
  indexes: Index[];
  /** Why the rest is empty. */
  problem?: string;
}

/** What SQLite converts a value to before it compares it with a column. `blob` converts nothing. */
export type Affinity = "text" | "integer" | "numeric" | "blob";

/** The rules of https://sqlite.org/datatype3.html#determination_of_column_affinity, in which REAL acts as NUMERIC. */
export function affinityOf(declaredType = ""): Affinity {
  if (/INT/i.test(declaredType)) return "integer";
  if (/CHAR|CLOB|TEXT/i.test(declaredType)) return "text";
  // In a STRICT table, where it is used, ANY converts nothing.
  return /BLOB|^$|^ANY$/i.test(declaredType) ? "blob" : "numeric";
}

type TableName = { schema: string; name: string };
type KeyRow = { id: number; table: string; from: string; to: string | null; on_delete: string };
type IndexRow = { name: string; unique: number; partial: number };

function read(connection: Connection, { name, schema }: TableName): Structure {
  const pragma = <Row>(rest: string, of = name): Row[] =>
    connection.prepare(`SELECT * FROM pragma_${rest}`).all({ of, schema }) as Row[];
  const keyOf = (table: string): string[] =>
    pragma<ColumnRow>("table_xinfo(:of, :schema) WHERE pk ORDER BY pk", table).map((row) => row.name);

  // `hidden` is 1 for a virtual table's own columns, and more for a generated one.
  const rows = pragma<ColumnRow>("table_xinfo(:of, :schema) WHERE hidden <> 1");
  const columns = rows.map(
    (row): Column => ({
      name: row.name,
      type: row.type,
      ...(row.notnull && { notNull: true }),
      ...(row.dflt_value !== null && !/^null$/i.test(row.dflt_value) && { default: row.dflt_value }),
      ...(row.hidden > 1 && { generated: true }),
    }),
  );

  const foreignKeys = new Map<number, ForeignKey>();
  for (const row of pragma<KeyRow>("foreign_key_list(:of, :schema) ORDER BY id DESC, seq")) {
    const onDelete = row.on_delete === "NO ACTION" ? undefined : row.on_delete;
    const key = foreignKeys.get(row.id) ?? { columns: [], table: row.table, references: [], onDelete };
    key.references.push(row.to ?? keyOf(row.table)[key.columns.length] ?? null);
    key.columns.push(row.from);
    foreignKeys.set(row.id, key);
  }

  const indexes = pragma<IndexRow>("index_list(:of, :schema) WHERE origin <> 'pk' ORDER BY name").map((row): Index => {
    const columns = pragma<{ name: string | null }>("index_info(:of, :schema)", row.name).map((part) => part.name);
    const index = { name: row.name, columns, unique: row.unique === 1 };
    if (!row.partial && !columns.includes(null)) return index;
    const stored = connection.prepare(`SELECT sql FROM ${quoteName(schema)}.sqlite_schema WHERE name = ?`);
    return { ...index, definition: stored.pluck().get(row.name) as string };
  });
  return { columns, primaryKey: keyOf(name), foreignKeys: [...foreignKeys.values()], indexes };
}

/** A broken view, or a virtual table whose module is missing, has a `problem` and spoils nothing else. */
export function readStructure(connection: Connection, table: TableName): Structure {
  try {
    return read(connection, table);
  } catch (error) {
    if (isPassing(error)) throw error;
    const { kind, reason, advice } = classify(error);
    const problem = kind === "unavailable" ? `${reason} ${advice}`.trimEnd() : reason;
    return { columns: [], primaryKey: [], foreignKeys: [], indexes: [], problem };
  }
}

/** The sets of columns that no two rows share. */
export function uniqueKeys({ primaryKey, indexes }: Structure): string[][] {
  const others = indexes.filter(({ unique, definition }) => unique && !definition).map(({ columns }) => columns);
  return [primaryKey, ...(others as string[][])].filter((key) => key.length > 0);
}
