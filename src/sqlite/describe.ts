// describe_table. The structure and the facts come from one task (answers/details.ts). The sample rows and the count are
// queries of their own, which can be given up on.
import type { Details } from "./answers/details.ts";
import { findTable } from "./catalog.ts";
import type { Database } from "./database.ts";
import type { Cell, Rows } from "./messages.ts";
import type { RunOptions } from "./pool.ts";
import { QueryError } from "./query-error.ts";
import { outputSchema, ROWS_JSON_SCHEMA } from "./results.ts";
import { quoteName } from "./sql.ts";
import { type Notes, noteFinder, type Table, tableNoteFinder } from "./table.ts";

const SAMPLE_ROWS = 3;
/** For the sample and the count: a table may be huge, and a view may never end. */
const GLANCE = { timeoutMs: 1000, cellBytes: 200 };
const WITHHELD = "(withheld)";

export type Description = Pick<Table, "name" | "type"> &
  Details & { description?: string; rowCount?: number; estimatedRowCount?: number; sample?: Rows; problems?: string[] };

const text = { type: "string" };
const list = (items: object) => ({ type: "array", items });
export const descriptionSchema = outputSchema<Description>({
  type: "object",
  properties: {
    name: text,
    type: text,
    description: text,
    columns: list({ type: "object" }),
    primaryKey: list(text),
    foreignKeys: list({ type: "object" }),
    indexes: list({ type: "object" }),
    rowCount: { type: "integer" },
    estimatedRowCount: { type: "integer" },
    sampled: { type: "integer" },
    sample: ROWS_JSON_SCHEMA,
    clauses: list(text),
    definition: text,
    problems: list(text),
  },
  required: ["name", "type", "columns", "primaryKey", "foreignKeys", "indexes"],
});

const DISPENSABLE = [
  ["sample", "The sample is left out for size: select from the table."],
  ["definition", "The definition is left out for size: read it in sqlite_schema."],
  ["clauses", "The clauses are left out for size: read them in sqlite_schema."],
] as const;

/** Leaves out the least useful parts until the description is within the limit. */
function shrink(description: Description, maxBytes: number): Description {
  const tooLarge = (): boolean => Buffer.byteLength(JSON.stringify(description)) > maxBytes;
  const note = (problem: string): void => {
    description.problems = [...(description.problems ?? []), problem];
  };
  for (const [part, problem] of DISPENSABLE) {
    if (description[part] === undefined || !tooLarge()) continue;
    delete description[part];
    note(problem);
  }
  for (const part of ["indexes", "foreignKeys", "columns"] as const) {
    const items = description[part];
    if (items.length === 0 || !tooLarge()) continue;
    note(`Some ${part} are left out for size: select from pragma_table_xinfo, _index_list or _foreign_key_list.`);
    while (items.length > 0 && tooLarge()) items.length = Math.floor(items.length * 0.9);
  }
  return description;
}

async function withoutCredentials(table: Table, sample: Rows, withheld: string[]): Promise<Rows> {
  const { findCredentialColumns, holdsCredential } = await import("./answers/credential-columns.ts");
  const textOf = (cell: Cell = null): string | null =>
    typeof cell === "string" ? cell : typeof cell === "object" && cell && "text" in cell ? cell.text : null;
  const texts = sample.columns.map((_, index) => sample.rows.map((row) => textOf(row[index])));
  const found = findCredentialColumns(table.name, sample.columns, texts);
  const isSecret = (cell: Cell, index: number): boolean =>
    found[index] || withheld.includes(sample.columns[index] as string) || holdsCredential(textOf(cell) ?? "");
  const rows = sample.rows.map((row) =>
    row.map((cell, index) => (cell !== null && isSecret(cell, index) ? WITHHELD : cell)),
  );
  return { ...sample, rows };
}

export async function describeTable(
  database: Database,
  notes: Notes | undefined,
  requested: string,
  options: RunOptions,
): Promise<Description> {
  const table = await findTable(database, requested, options);
  const { schema, name, type, from } = table;
  const { details, withheld, size, problem } = await database.run("details", { schema, name }, options);
  const note = tableNoteFinder(notes)(table);
  const description: Description = { name: table.label, type, description: note?.description, ...details };
  const meaningOf = noteFinder(note?.columns);
  for (const column of description.columns) column.description = meaningOf(column.name);
  if (problem) return { ...description, problems: [`Its columns cannot be read: ${problem}`] };

  const glance = async (sql: string): Promise<Rows> => (await database.page(sql, { name }, GLANCE, options)).rows;
  const number = async (sql: string): Promise<number | undefined> => {
    const value = (await glance(sql)).rows[0]?.[0];
    return typeof value === "number" ? value : undefined;
  };
  let step = "Its rows cannot be sampled";
  try {
    description.sample = await withoutCredentials(
      table,
      await glance(`SELECT * FROM ${from} LIMIT ${SAMPLE_ROWS}`),
      withheld,
    );
    step = "Its rows cannot be counted quickly";
    description.rowCount = size?.accuracy === "exact" ? size.rows : await number(`SELECT count(*) FROM ${from}`);
  } catch (error) {
    if (!(error instanceof QueryError) || error.kind === "busy") throw error;
    description.problems = [`${step}: ${error.reason}`];
    // A table without rowids has an estimate only if the database has been analysed.
    const analysed = `SELECT max(CAST(stat AS INTEGER)) FROM ${quoteName(schema)}.sqlite_stat1 WHERE tbl = :name`;
    if (size)
      description.estimatedRowCount =
        size.accuracy === "atLeast" ? await number(analysed).catch(() => undefined) : size.rows;
  }
  return shrink(description, database.limits.maxResultBytes);
}
