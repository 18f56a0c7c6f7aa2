// The validator checks `uniqueItems` by comparing every pair of items, so one long array could stall the server for
// many seconds. Here it keeps only the short arrays. The long ones that repeat an item are found beforehand, with a Set,
// and the schema names them as values that it refuses.
import { isObject, sortKeys } from "../protocol/json.ts";
import { mapSubschemas } from "../protocol/subschemas.ts";
import type { JsonObject } from "../protocol/types.ts";

const SHORT = 128;

/** Where the validator says that a long array failed. */
export const REPEAT_LOCATION = /\/allOf\/\d+\/else\/not$/;

/** Gives a schema of the same meaning, and the function to call with each value before it is validated. */
export function withQuickUniqueItems(root: JsonObject): [JsonObject, prepare: (value: unknown) => void] {
  // The validator quotes this list in a message for each array that is not on it. Nobody reads that, so it is left empty.
  const repeating = Object.assign([] as unknown[], { toJSON: () => [] });
  let isUsed = false;

  function rewrite(given: JsonObject): JsonObject {
    const { uniqueItems, ...schema } = mapSubschemas(given, rewrite);
    if (!uniqueItems) return schema;
    isUsed = true;
    // biome-ignore lint/suspicious/noThenProperty: `then` is a keyword of JSON Schema.
    const rule = { if: { maxItems: SHORT }, then: { uniqueItems }, else: { not: { enum: repeating } } };
    return { ...schema, allOf: [...((schema.allOf ?? []) as unknown[]), rule] };
  }

  function findRepeating(value: unknown): void {
    if (Array.isArray(value) && value.length > SHORT) {
      if (new Set(value.map((item) => JSON.stringify(item, sortKeys))).size < value.length) repeating.push(value);
    }
    if (Array.isArray(value) || isObject(value)) for (const member of Object.values(value)) findRepeating(member);
  }

  function prepare(value: unknown): void {
    repeating.length = 0;
    if (isUsed) findRepeating(value);
  }
  return [rewrite(root), prepare];
}
