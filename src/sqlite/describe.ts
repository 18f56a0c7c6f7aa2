import { findTable, type Notes, noteOn, type Table } from "./catalog.ts";
import type { Database } from "./database.ts";
import type { Rows } from "./messages.ts";
import type { RunOptions } from "./pool.ts";
import { QueryError } from "./query-error.ts";
import { outputSchema, ROWS_JSON_SCHEMA } from "./results.ts";
import { quoteName } from "./sql.ts";

const SAMPLE_ROWS = 3;
/** For the sample and the count: a table may be huge, and a view may never end. */
const GLANCE = { timeoutMs: 1000, cellBytes: 200 };
/** No row is stored in less, so a wider span of rowids must have gaps. */
const MIN_ROW_BYTES = 8;

type Column = { name: string; type: string; notNull?: true; default?: string; generated?: true; description?: string };
type ForeignKey = { columns: string[]; table: string; references: (string | null)[]; onDelete?: string };
type Index = { name: string; columns: (string | null)[]; unique: boolean; definition?: string };

export type Description = Table & {
  description?: string;
  columns: Column[];
  primaryKey: string[];
  foreignKeys: ForeignKey[];
  indexes: Index[];
  rowCount?: number;
  estimatedRowCount?: number;
  sample?: Rows;
  definition?: string;
  problems?: string[];
};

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
    sample: ROWS_JSON_SCHEMA,
    definition: text,
    problems: list(text),
  },
  required: ["name", "type", "columns", "primaryKey", "foreignKeys", "indexes"],
});

// json_patch() drops the members that are NULL. `hidden` is 1 for a virtual table's own columns, and more if generated.
const STRUCTURE = `SELECT
  (SELECT json_group_array(json_patch('{}', json_object('name', name, 'type', type,
     'notNull', json(iif("notnull", 'true', NULL)), 'default', dflt_value,
     'generated', json(iif(hidden > 1, 'true', NULL)))) ORDER BY cid)
   FROM pragma_table_xinfo(:name) WHERE hidden <> 1) AS columns,
  (SELECT json_group_array(name ORDER BY pk) FROM pragma_table_xinfo(:name) WHERE pk) AS primaryKey,
  (SELECT json_group_array(json(key)) FROM (
     SELECT json_patch('{}', json_object('columns', json_group_array("from" ORDER BY seq), 'table', "table",
       'references', json_group_array(
         coalesce("to", (SELECT name FROM pragma_table_info(f."table") WHERE pk = f.seq + 1)) ORDER BY seq),
       'onDelete', nullif(on_delete, 'NO ACTION'))) AS key
     FROM pragma_foreign_key_list(:name) f GROUP BY id ORDER BY id DESC)) AS foreignKeys,
  (SELECT json_group_array(json_patch('{}', json_object('name', name,
     'columns', json((SELECT json_group_array(name ORDER BY seqno) FROM pragma_index_info(i.name))),
     'unique', json(iif("unique", 'true', 'false')),
     'definition', (SELECT sql FROM sqlite_schema s WHERE s.name = i.name
       AND (partial OR EXISTS (SELECT 1 FROM pragma_index_info(i.name) WHERE name IS NULL))))) ORDER BY name)
   FROM pragma_index_list(:name) i WHERE origin <> 'pk') AS indexes`;

const ROWID_SPAN = (table: string): string =>
  `SELECT span FROM (SELECT (SELECT max(_rowid_) FROM ${table}) - (SELECT min(_rowid_) FROM ${table}) + 1 AS span),
   pragma_page_count, pragma_page_size WHERE span <= page_count * page_size / ${MIN_ROW_BYTES}`;
const ANALYSED_ROWS = "SELECT max(CAST(stat AS INTEGER)) FROM sqlite_stat1 WHERE tbl = :name";

/** Leaves out the least useful parts until the description is within the limit. */
function shrink(description: Description, maxBytes: number): Description {
  const tooLarge = (): boolean => Buffer.byteLength(JSON.stringify(description)) > maxBytes;
  const cuts: [problem: string, cut: () => boolean][] = [
    ["The sample is left out for size: select from the table.", () => !delete description.sample],
    ["The definition is left out for size: read it in sqlite_schema.", () => !delete description.definition],
    ...(["indexes", "foreignKeys", "columns"] as const).map((part): [string, () => boolean] => [
      `Some ${part} are left out for size: select from pragma_table_xinfo, _index_list or _foreign_key_list.`,
      () => {
        description[part].length = Math.floor(description[part].length * 0.9);
        return description[part].length > 0;
      },
    ]),
  ];
  for (const [problem, cut] of cuts) {
    if (!tooLarge()) break;
    const before = JSON.stringify(description).length;
    let more = cut();
    if (JSON.stringify(description).length < before) description.problems = [...(description.problems ?? []), problem];
    while (more && tooLarge()) more = cut();
  }
  return description;
}

export async function describeTable(
  database: Database,
  notes: Notes | undefined,
  requested: string,
  options: RunOptions,
): Promise<Description> {
  const { name, type } = await findTable(database, requested, options);
  const note = noteOn(name, notes);
  const from = quoteName(name);
  const description: Description = {
    name,
    type,
    description: note?.description,
    columns: [],
    primaryKey: [],
    foreignKeys: [],
    indexes: [],
  };
  const glance = async (sql: string): Promise<Rows> => (await database.page(sql, { name }, GLANCE, options)).rows;
  const number = async (sql: string): Promise<number | undefined> => {
    const value = (await glance(sql)).rows[0]?.[0];
    return typeof value === "number" ? value : undefined;
  };
  const [stored] = await database.all<{ sql: string }>(
    "SELECT sql FROM sqlite_schema WHERE name = :name AND type <> 'trigger'",
    { name },
    options,
  );
  let step = "Its columns cannot be read";
  try {
    const [structure = {}] = await database.all<Record<string, string>>(STRUCTURE, { name }, options);
    for (const [part, json] of Object.entries(structure)) Object.assign(description, { [part]: JSON.parse(json) });
    for (const column of description.columns) column.description = noteOn(column.name, note?.columns);
    step = "Its rows cannot be sampled";
    description.sample = await glance(`SELECT * FROM ${from} LIMIT ${SAMPLE_ROWS}`);
    step = "Its rows cannot be counted quickly";
    description.rowCount = await number(`SELECT count(*) FROM ${from}`);
  } catch (error) {
    if (!(error instanceof QueryError) || error.kind === "busy") throw error;
    description.problems = [`${step}: ${error.reason}`];
    // Either source may be missing: not every table has rowids, and not every database has been analysed.
    if (type === "table" && error.kind === "timed_out")
      for (const sql of [ROWID_SPAN(from), ANALYSED_ROWS])
        description.estimatedRowCount ??= await number(sql).catch(() => undefined);
  }
  description.definition = stored?.sql;
  return shrink(description, database.limits.maxResultBytes);
}
