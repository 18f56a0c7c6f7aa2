// Text typed at a terminal, as the values that a JSON Schema asks for.

import { at, typeOf } from "../../client/message.ts";
import { branchesOf, choicesOf } from "../../client/schemas.ts";
import { parseJson } from "../../client/wire.ts";
import type { JsonObject } from "../../protocol/types.ts";
import { didYouMean } from "../../support/nearest.ts";
import { asText } from "../../transcript/pattern.ts";

const DECIMAL = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;
const WANTED: Record<string, string> = {
  number: "a number",
  integer: "a whole number",
  boolean: "true or false",
  array: "a JSON array",
  object: "a JSON object",
};

function typesOf(schema: unknown, root: unknown): string[] {
  const declared = branchesOf(schema, root).flatMap(({ type }) =>
    [type].flat().filter((name) => typeof name === "string"),
  );
  return [...new Set(declared.length > 0 ? declared : choicesOf(schema, root).map(({ value }) => typeOf(value)))];
}

export function propertiesOf(root: unknown): Map<string, unknown> {
  return new Map(branchesOf(root, root).flatMap(({ properties }) => Object.entries(properties ?? {})));
}

export function hasRoundedInteger(value: unknown): boolean {
  if (typeof value === "number")
    return !Number.isFinite(value) || (Number.isInteger(value) && !Number.isSafeInteger(value));
  return typeof value === "object" && value !== null && Object.values(value).some(hasRoundedInteger);
}

function readScalar(text: string, types: string[]): unknown {
  if (DECIMAL.test(text)) return Number(text);
  if (types.includes("boolean") && /^(true|false|y|yes|n|no)$/i.test(text)) return /^[ty]/i.test(text);
  return parseJson(text);
}

export function readValue(name: string, text: string, schema: unknown, root: unknown = schema): unknown {
  const types = typesOf(schema, root);
  const mayBeText = types.length === 0 || types.includes("string");
  const value = readScalar(text.trim(), types);
  const fits =
    value !== undefined &&
    (types.length === 0 || types.includes(typeOf(value)) || (types.includes("integer") && Number.isInteger(value)));
  // 6e23 is meant as a measure. A long run of digits is meant exactly.
  const isRounded = hasRoundedInteger(value) && !/^[+-]?[\d.]+e[+-]?\d{1,2}$/i.test(text);
  // Where text would do, 007, 1.50 and no stay as they were typed.
  const isLossless = !isRounded && (typeof value === "object" || String(value) === text);
  if (mayBeText && !(fits && isLossless)) return text;
  if (fits && isRounded) throw new Error(`${name} has a number too large to send exactly.`);
  if (fits) return value;
  if (types.includes("array") && !text.trimStart().startsWith("[")) {
    const items = branchesOf(schema, root).find((branch) => branch.items)?.items;
    return [readValue(name, text, items, root)];
  }
  throw new Error(`${name} takes ${types.map((type) => WANTED[type] ?? type).join(" or ")}, not "${text}".`);
}

/** `name=value` pairs. An array may be given as JSON, or by repeating its name. */
export function readArguments(pairs: string[], schema: unknown): JsonObject {
  const properties = propertiesOf(schema);
  const others = at(schema, "additionalProperties");
  const takesOthers = others ?? (properties.size === 0 || at(schema, "patternProperties"));
  const values = new Map<string, unknown>();
  for (const pair of pairs) {
    const [name = "", text] = pair.split(/=(.*)/s);
    if (!name || text === undefined) throw new Error(`Write each argument as name=value, not as "${pair}".`);
    if (!properties.has(name) && !takesOthers) {
      const known = [...properties.keys()];
      const hint = didYouMean(name, known) || ` It takes ${known.join(", ") || "none"}.`;
      throw new Error(`There is no argument ${name}.${hint}`);
    }
    const [earlier, value] = [values.get(name), readValue(name, text, properties.get(name) ?? others, schema)];
    if (Array.isArray(earlier) && Array.isArray(value)) earlier.push(...value);
    else if (values.has(name)) throw new Error(`${name} is given twice, and is not an array.`);
    else values.set(name, value);
  }
  return Object.fromEntries(values);
}

/** What may be typed for a value: its choices, or else its types. */
export function describeValue(schema: unknown, root: unknown = schema): string {
  const choices = choicesOf(schema, root).map(({ value }) => asText(value));
  const types = typesOf(schema, root).map((type) => type.toUpperCase());
  return (choices.length > 0 && choices.length <= 12 ? choices : types).join("|") || "VALUE";
}
