import type { Context, Server } from "../index.ts";
import { checkOptions } from "../protocol/options.ts";
import type { Listing } from "./answers/overview.ts";
import { listTables, schemaText } from "./catalog.ts";
import type { Database } from "./database.ts";
import { describeTable, descriptionSchema } from "./describe.ts";
import { addExportQuery } from "./export-query.ts";
import { rethrowForResource } from "./query-error.ts";
import { lazySchema, outputSchema, READ_ONLY, toolResult } from "./results.ts";
import { addRunQuery } from "./run-query.ts";
import { addShowChart } from "./show-chart.ts";
import { type Notes, type Table, tableNoteFinder } from "./table.ts";

export const OPEN_PARTS = [
  "list_tables",
  "describe_table",
  "run_query",
  "export_query",
  "show_chart",
  "schema",
] as const;
export type OpenPart = (typeof OPEN_PARTS)[number];

export interface OpenOptions {
  /** Defaults to all the tools and the schema resources. */
  only?: readonly OpenPart[];
  /** A caller needs all of these to see or use any of them. */
  scopes?: readonly string[];
  notes?: Notes;
  /** The folder that `export_query` writes to. Without it, there is no such tool. */
  exportDir?: string;
}

type Adder = (server: Server, database: Database, options: OpenOptions) => void;

const addListTables: Adder = (server, database, { only, scopes, notes }) => {
  // An owner who offers no tool that shows rows does not want them sampled either.
  const values = only?.some((part) => part !== "list_tables" && part !== "schema") ?? true;
  const text = { type: "string" };
  const texts = { type: "array", items: text };
  const count = { type: "integer" };
  const table = { name: text, type: text, description: text, rows: count, sampled: count, columns: texts, keys: texts };
  server.tool(
    "list_tables",
    {
      title: "List tables",
      description:
        "Call this first: it is enough to write most queries. Gives this SQLite database's tables with their " +
        `columns, keys (PK) and joins (→)${values ? ", rough row counts, date forms and common values" : ""}. ` +
        "When you have a question, pass search to get only the tables that it needs.",
      input: lazySchema<{ search?: string }>({
        type: "object",
        properties: {
          search: {
            type: "string",
            maxLength: 1000,
            description: 'Words for tables or columns, as in "customer payment".',
          },
        },
        // Others are allowed, as some clients send a dummy argument to a tool that requires none.
      }),
      output: outputSchema<Listing>({
        type: "object",
        properties: {
          tables: { type: "array", items: { type: "object", properties: table, required: ["name", "type"] } },
          truncated: { type: "boolean" },
          note: text,
        },
        required: ["tables", "truncated"],
      }),
      annotations: READ_ONLY,
      scopes,
    },
    async ({ search }, context) => {
      const request = { search, notes, values, maxBytes: database.limits.maxResultBytes };
      return toolResult(await database.run("overview", request, context));
    },
  );
};

const addDescribeTable: Adder = (server, database, { scopes, notes }) => {
  server.tool(
    "describe_table",
    {
      title: "Describe a table",
      description:
        "Only if list_tables was not enough: all about one table or view, with its indexes, constraints, row count, " +
        'facts about each column and three rows. If "sampled" is there, the facts come from that many rows. ' +
        "Do not answer questions about the data from it.",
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

const addSchema: Adder = (server, database, { scopes, notes }) => {
  const mimeType = "text/plain";
  const notesOn = tableNoteFinder(notes);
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
        (await tables(context)).map((table) => ({
          uri: `schema://${encodeURIComponent(table.label)}`,
          name: table.label,
          description: notesOn(table)?.description,
          mimeType,
        })),
      complete: {
        table: async (typed, _, context) =>
          (await tables(context))
            .map(({ label }) => label)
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
  export_query: addExportQuery,
  show_chart: addShowChart,
  schema: addSchema,
};

/**
 * Adds the tools and resources with which a model can read all of a database.
 *
 * @example
 * addOpenTools(server, openDatabase("shop.db"), { scopes: ["analyst"], exportDir: "exports" });
 */
export function addOpenTools(server: Server, database: Database, options: OpenOptions = {}): void {
  checkOptions("addOpenTools", options, "only scopes notes exportDir");
  for (const part of OPEN_PARTS) if (options.only?.includes(part) ?? true) ADDERS[part](server, database, options);
}
