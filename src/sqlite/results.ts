import type { JsonObject, Schema } from "../index.ts";
import type { Loss, Rows } from "./messages.ts";
import type { Page } from "./page.ts";

export const READ_ONLY = { readOnlyHint: true, idempotentHint: true, openWorldHint: false };

function publish<Value>(schema: JsonObject, validate: Schema<Value>["~standard"]["validate"]): Schema<Value> {
  const describe = (): JsonObject => schema;
  return {
    "~standard": {
      vendor: "barewire",
      version: 1,
      verbatim: true,
      jsonSchema: { input: describe, output: describe },
      validate,
    },
  };
}

/**
 * A tool's input. It loads the validator at the first call, as listing the tools does not need it. `readPlainly` may
 * accept arguments that are clearly valid, since the validator takes as long as a small query does.
 */
export function lazySchema<Input>(
  schema: JsonObject,
  readPlainly?: (given: JsonObject) => Input | undefined,
): Schema<Input> {
  let loaded: Schema<Input> | undefined;
  const load = async (): Promise<Schema<Input>> => {
    loaded = (await import("../schema/json-schema.ts")).jsonSchema<Input>(schema);
    return loaded;
  };
  return publish(schema, (given) => {
    const plain = readPlainly?.(given as JsonObject);
    if (plain) return { value: plain };
    const value = withoutNulls(given, schema);
    return loaded?.["~standard"].validate(value) ?? load().then((it) => it["~standard"].validate(value));
  });
}

/** Models often send null for what they mean to leave out. */
export function withoutNulls(value: unknown, schema: JsonObject): JsonObject {
  const { properties, required = [] } = schema as { properties: Record<string, JsonObject>; required?: string[] };
  const isOmissible = (name: string): boolean =>
    Object.hasOwn(properties, name) && !required.includes(name) && ![properties[name]?.type].flat().includes("null");
  return Object.fromEntries(
    Object.entries(value as JsonObject).filter(([name, x]) => x !== null || !isOmissible(name)),
  );
}

/** For a result that our own code builds. Checking each cell would take longer than the query. */
export function outputSchema<Output>(schema: JsonObject): Schema<Output> {
  return publish(schema, (value) => ({ value: value as Output }));
}

export const ROWS_JSON_SCHEMA = {
  type: "object",
  properties: {
    columns: { type: "array", items: { type: "string" } },
    rows: {
      type: "array",
      items: {
        type: "array",
        items: {
          anyOf: [{ type: "string" }, { type: "number" }, { type: "null" }, { type: "object" }],
          description: "Integers beyond 2^53 are strings. A BLOB is {hex}. A cut value is {text or hex, length, rest}.",
        },
      },
    },
    truncated: { type: "boolean", description: "Rows were left out, or a value was cut." },
    warnings: { type: "array", items: { type: "string" } },
  },
  required: ["columns", "rows", "truncated"],
};

export const rowsSchema = outputSchema<Rows>(ROWS_JSON_SCHEMA);

/** What to tell the model about each loss, given how many rows it has. */
export type LossNotes = Record<Loss, (count: number) => string>;

/** The JSON without spaces, as models pay for every byte, and then a note if anything is missing from it. */
export function toolResult<Data>(structuredContent: Data, json = JSON.stringify(structuredContent), note = "") {
  const content = [{ type: "text" as const, text: json }];
  if (note) content.push({ type: "text", text: note });
  return { content, structuredContent };
}

export function explainLosses({ rowCount, losses }: Page, notes: LossNotes): string {
  return losses.map((loss) => notes[loss](rowCount)).join("\n");
}
