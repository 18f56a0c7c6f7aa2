import type { Context, Server } from "../index.ts";
import { listTables, type Notes, noteOn, schemaText, type Table } from "./catalog.ts";
import type { Database } from "./database.ts";
import { describeTable, descriptionSchema } from "./describe.ts";
import { findTextComparedWithNumber } from "./dialect.ts";
import { Failure } from "./messages.ts";
import { QueryError, rethrowForResource } from "./query-error.ts";
import {
  explainLosses,
  type LossNotes,
  lazySchema,
  outputSchema,
  READ_ONLY,
  rowsSchema,
  toolResult,
} from "./results.ts";

const DEFAULT_ROWS = 50;

export const OPEN_PARTS = ["list_tables", "describe_table", "run_query", "schema"] as const;
export type OpenPart = (typeof OPEN_PARTS)[number];

export interface OpenOptions {
  /** Defaults to the three tools and the schema resources. */
  only?: readonly OpenPart[];
  /** A caller needs all of these to see or use any of them. */
  scopes?: readonly string[];
  notes?: Notes;
}

type Adder = (server: Server, database: Database, options: OpenOptions) => void;
type Listing = { tables: (Table & { description?: string })[]; truncated: boolean };

const addListTables: Adder = (server, database, { scopes, notes }) => {
  const table = { name: { type: "string" }, type: { type: "string" }, description: { type: "string" } };
  server.tool(
    "list_tables",
    {
      title: "List tables",
      description:
        "Lists the tables and views of this SQLite database. Call it first when you do not know their names. " +
        "It gives no columns or rows: use describe_table for those.",
      output: outputSchema<Listing>({
        type: "object",
        properties: {
          tables: { type: "array", items: { type: "object", properties: table, required: ["name", "type"] } },
          truncated: { type: "boolean" },
        },
        required: ["tables", "truncated"],
      }),
      annotations: READ_ONLY,
      scopes,
    },
    async (_, context) => {
      const all = await listTables(database, context);
      let room = database.limits.maxResultBytes - JSON.stringify({ tables: [], truncated: false }).length;
      const tables = all
        .map((table) => ({ ...table, description: noteOn(table.name, notes)?.description }))
        .filter((table) => {
          room -= Buffer.byteLength(JSON.stringify(table)) + 1;
          return room >= 0;
        });
      const truncated = tables.length < all.length;
      const note = `These are ${tables.length} of ${all.length}. For the rest, select from pragma_table_list.`;
      return toolResult({ tables, truncated }, undefined, truncated ? note : "");
    },
  );
};

const addDescribeTable: Adder = (server, database, { scopes, notes }) => {
  server.tool(
    "describe_table",
    {
      title: "Describe a table",
      description:
        "Gives one table's or view's columns, types, keys, foreign keys, indexes, row count and three sample rows. " +
        "Call it before writing SQL for that table. The count of a huge table is an estimate, and the sample only " +
        "shows formats: do not answer questions about the data from it.",
      input: lazySchema<{ table: string }>({
        type: "object",
        properties: { table: { type: "string", description: "The name as list_tables gives it, without quotes." } },
        required: ["table"],
        additionalProperties: false,
      }),
      output: descriptionSchema,
      annotations: READ_ONLY,
      scopes,
    },
    async ({ table }, context) => toolResult(await describeTable(database, notes, table, context)),
  );
};

const addRunQuery: Adder = (server, database, { scopes }) => {
  const { maxRows, maxResultBytes, maxCellBytes, timeoutSeconds } = database.limits;
  const readOn = "order by a unique key and page with LIMIT and OFFSET";
  const notes: LossNotes = {
    rows: (count) =>
      `There are more than these ${count} rows. Aggregate or filter, ` +
      `${count < maxRows ? `raise limit (at most ${maxRows}), ` : ""}or ${readOn}.`,
    bytes: (count) =>
      `There are more rows, but only ${count} fit in ${maxResultBytes} bytes. Select less, or ${readOn}.`,
    cells: () =>
      'A value with "rest" was cut, and "length" is its full length. To read on, SELECT its "rest" FROM (this query).',
    encoding: () => "U+FFFD may stand for stored bytes that are not UTF-8. Select CAST(column AS BLOB) to see them.",
  };
  server.tool(
    "run_query",
    {
      title: "Run a query",
      description:
        "Runs one read-only SQLite statement (SELECT, WITH, VALUES or EXPLAIN) and returns its columns and rows. " +
        `It is stopped after ${timeoutSeconds} s. A result holds at most ${maxRows} rows and ${maxResultBytes} bytes, ` +
        `and a value ${maxCellBytes} bytes; "truncated" says that something is missing, so count and sum in SQL, ` +
        "never from the rows. Not for writes, PRAGMA statements or exporting whole tables.",
      input: lazySchema<{ sql: string; limit: number }>({
        type: "object",
        properties: {
          sql: { type: "string", description: "One statement in SQLite's dialect." },
          limit: {
            type: "integer",
            minimum: 1,
            maximum: maxRows,
            default: Math.min(DEFAULT_ROWS, maxRows),
            description: "The most rows to return.",
          },
        },
        required: ["sql"],
        additionalProperties: false,
      }),
      output: rowsSchema,
      annotations: READ_ONLY,
      scopes,
    },
    async ({ sql, limit }, context) => {
      // A table's name cannot be computed or escaped, so every way to reach this one spells it out.
      if (/pragma_database_list/i.test(sql))
        throw new QueryError(new Failure("failed", "The file's path is private.", "The only database is main."));
      const page = await database.page(sql, undefined, { limit }, context);
      const slip = findTextComparedWithNumber(sql);
      const warning = slip ? `This result is probably wrong: ${slip.cause}\n` : "";
      return toolResult(page.rows, page.json, `${warning}${explainLosses(page, notes)}`.trimEnd());
    },
  );
};

const addSchema: Adder = (server, database, { scopes, notes }) => {
  const mimeType = "text/plain";
  const tables = (context: Context): Promise<Table[]> => listTables(database, context).catch(rethrowForResource);
  server.resource(
    "database://schema",
    { name: "schema", description: "The CREATE statements of every table, view and index.", mimeType, scopes },
    (_, context) => schemaText(database, notes, undefined, context).catch(rethrowForResource),
  );
  server.resource(
    "schema://{table}",
    {
      name: "table_schema",
      description: "The CREATE statements of one table or view and its indexes.",
      mimeType,
      scopes,
      list: async (context) =>
        (await tables(context)).map(({ name }) => ({
          uri: `schema://${encodeURIComponent(name)}`,
          name,
          description: noteOn(name, notes)?.description,
          mimeType,
        })),
      complete: {
        table: async (typed, _, context) =>
          (await tables(context))
            .map(({ name }) => name)
            .filter((name) => name.toLowerCase().startsWith(typed.toLowerCase())),
      },
    },
    async ({ table }, context) =>
      (await schemaText(database, notes, table, context).catch(rethrowForResource)) || undefined,
  );
};

const ADDERS: Record<OpenPart, Adder> = {
  list_tables: addListTables,
  describe_table: addDescribeTable,
  run_query: addRunQuery,
  schema: addSchema,
};

/** Adds the tools and resources with which a model can read all of a database. */
export function addOpenTools(server: Server, database: Database, options: OpenOptions = {}): void {
  for (const part of OPEN_PARTS) if (options.only?.includes(part) ?? true) ADDERS[part](server, database, options);
}
