// run_query, and the warnings that every tool which runs a model's SQL adds to its result.
import type { JsonObject, Server } from "../index.ts";
import type { Database, Page } from "./database.ts";
import type { RunOptions } from "./pool.ts";
import { QueryError } from "./query-error.ts";
import { explainLosses, type LossNotes, lazySchema, READ_ONLY, rowsSchema, toolResult } from "./results.ts";

const DEFAULT_ROWS = 50;

type Query = { sql: string; limit: number };

export const SQL_ARGUMENT = { type: "string", description: "One statement in SQLite's dialect." };

const NAME = /(?:[\w\u0080-\uffff.]+|"[^"]*"|\[[^\]]*\])/.source;
/** One table's plain columns, with at most a filter on an id. If it gives rows, there is nothing to warn of. */
const LOOKUP = new RegExp(
  `^SELECT [\\w\\u0080-\\uffff ,.*"[\\]]+? FROM ${NAME}(?: (?:AS )?\\w+)?` +
    `(?: WHERE (?:\\w+\\.)?\\w*id(?: ?= ?(?:\\d+|'[^']*')| BETWEEN \\d+ AND \\d+))?(?: LIMIT \\d+)?[ ;]*$`,
  "i",
);
const LONGEST_LOOKUP = 1000;

const isLookup = (sql: string): boolean =>
  sql.length <= LONGEST_LOOKUP && (LOOKUP.test(sql) || LOOKUP.test(sql.trim().replace(/\s+/g, " ")));

/** What the data shows to be probably wrong with a query that has run. It never fails the query. */
export async function findWarnings(
  database: Database,
  sql: string,
  isBlank: boolean,
  options: RunOptions,
): Promise<string[]> {
  // Without `progress`, whose count would start again from nothing.
  const cancellation = {
    caller: options.caller,
    get signal() {
      return options.signal;
    },
    get cancelled() {
      return options.cancelled;
    },
  };
  return database.run("warnings", { sql, isBlank }, cancellation).catch((error) => {
    if (error instanceof QueryError) return [];
    throw error;
  });
}

export const sayWarnings = (warnings: string[]): string[] => warnings.map((warning) => `Warning: ${warning}`);

/** Runs SQL that a model wrote. */
export function readPage(
  database: Database,
  sql: string,
  limit: number | undefined,
  options: RunOptions,
): Promise<Page> {
  return database.page(sql, undefined, { limit, briefBlobs: true, fromModel: true }, options);
}

function toResult(page: Page, notes: LossNotes, warnings: string[]) {
  const note = explainLosses(page, notes);
  if (warnings.length === 0) return toolResult(page.rows, page.json, note);
  return toolResult({ ...page.rows, warnings }, undefined, [...sayWarnings(warnings), note].join("\n").trimEnd());
}

/** A page of rows as a tool's result, with its warnings and what is missing from it. */
export function rowsResult(database: Database, sql: string, page: Page, notes: LossNotes, options: RunOptions) {
  if (page.rowCount > 0 && isLookup(sql)) return toResult(page, notes, page.warnings);
  const isBlank = page.rowCount <= 1 && page.rows.rows.flat().every((cell) => !cell);
  return findWarnings(database, sql, isBlank, options).then((found) =>
    toResult(page, notes, [...page.warnings, ...found]),
  );
}

export function lossNotes({ limits: { maxRows, maxResultBytes } }: Database): LossNotes {
  const readOn = "order by a unique key and page with LIMIT and OFFSET";
  return {
    rows: (count) =>
      `There are more than these ${count} rows. Aggregate or filter, ` +
      `${count < maxRows ? `raise limit (at most ${maxRows}), ` : ""}or ${readOn}.`,
    bytes: (count) =>
      `There are more rows, but only ${count} fit in ${maxResultBytes} bytes. Select less, or ${readOn}.`,
    cells: () =>
      'A value with "rest" was cut, and "length" is its full length. To read on, SELECT its "rest" FROM (this query).',
    encoding: () => "U+FFFD may stand for stored bytes that are not UTF-8. Select CAST(column AS BLOB) to see them.",
  };
}

export function addRunQuery(server: Server, database: Database, { scopes }: { scopes?: readonly string[] }): void {
  const { maxRows, maxResultBytes, maxCellBytes, timeoutSeconds } = database.limits;
  const notes = lossNotes(database);
  const defaultRows = Math.min(DEFAULT_ROWS, maxRows);
  const readPlainly = ({ sql, limit = defaultRows, ...others }: JsonObject): Query | undefined => {
    const isLimit = Number.isInteger(limit) && (limit as number) >= 1 && (limit as number) <= maxRows;
    const isValid = typeof sql === "string" && isLimit && Object.keys(others).length === 0;
    return isValid ? { sql, limit: limit as number } : undefined;
  };
  server.tool(
    "run_query",
    {
      title: "Run a query",
      description:
        "Runs one read-only SQLite statement (SELECT, WITH, VALUES or EXPLAIN) and returns its columns and rows. " +
        `It is stopped after ${timeoutSeconds} s. A result holds at most ${maxRows} rows and ${maxResultBytes} bytes, ` +
        `and a value ${maxCellBytes} bytes; "truncated" says that something is missing, so count and sum in SQL, ` +
        "never from the rows. A warning means that the answer is probably wrong: apply its fix before you answer.",
      input: lazySchema<Query>(
        {
          type: "object",
          properties: {
            sql: SQL_ARGUMENT,
            limit: {
              type: "integer",
              minimum: 1,
              maximum: maxRows,
              default: defaultRows,
              description: "The most rows to return.",
            },
          },
          required: ["sql"],
          additionalProperties: false,
        },
        readPlainly,
      ),
      output: rowsSchema,
      annotations: READ_ONLY,
      scopes,
    },
    ({ sql, limit }, context) =>
      readPage(database, sql, limit, context).then((page) => rowsResult(database, sql, page, notes, context)),
  );
}
