// A query's result in the server. The rows arrive from the child as JSON text, and usually leave as the same text.
import { JSON_TEXT } from "../protocol/json.ts";
import type { Loss, Rows } from "./messages.ts";
import type { Reply } from "./runner.ts";

/** Shorter rows are parsed sooner than their parsing can be put off. */
const LONGEST_PARSED_AT_ONCE = 1000;
const MEMBERS = ["columns", "rows", "truncated"];

/** Rows, the same as JSON text, and how they fall short of what the query gave. */
export interface Page {
  rows: Rows;
  json: string;
  rowCount: number;
  losses: Loss[];
  /** Where text may be compared differently from how the file's own program does. */
  warnings: string[];
}

/**
 * Rows that are parsed when something, such as middleware, first reads or sets a member. Until then they cannot have
 * been changed, so they offer their text to the reply, which spares parsing them only to write them again.
 */
function parseWhenUsed(json: string): Rows {
  let parsed: Record<string, unknown> | undefined;
  const parse = (): Record<string, unknown> => (parsed ??= JSON.parse(json));
  const rows = {} as Rows;
  for (const name of MEMBERS)
    Object.defineProperty(rows, name, {
      enumerable: true,
      configurable: true,
      get: () => parse()[name],
      set: (value) => Object.assign(parse(), { [name]: value }),
    });
  const isUntouched = (): boolean => !parsed && String(Object.keys(rows)) === String(MEMBERS);
  return Object.defineProperty(rows, JSON_TEXT, { get: () => (isUntouched() ? json : undefined) });
}

export function toPage({ json, rowCount = 0, losses = [], warnings = [] }: Reply): Page {
  const rows = json.length > LONGEST_PARSED_AT_ONCE ? parseWhenUsed(json) : JSON.parse(json);
  return { rows, json, rowCount, losses, warnings };
}
