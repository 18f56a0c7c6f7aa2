// An author's schema: published as JSON Schema, and used to check values.
import { clip } from "../protocol/errors.ts";
import { mapValues, publishSchema, withObjectRoot } from "../protocol/published-schema.ts";
import type { JsonObject, MaybePromise } from "../protocol/types.ts";
import type { Issue, Schema, Validation } from "./api.ts";

const MAX_ISSUES = 20;

export interface Checked {
  json: JsonObject;
  properties: Record<string, JsonObject>;
  validate(value: unknown): MaybePromise<Validation<unknown>>;
}

const converted = { input: new WeakMap<object, Checked>(), output: new WeakMap<object, Checked>() };

export function readSchema(schema: Schema<unknown, unknown>, side: "input" | "output"): Checked {
  const known = converted[side].get(schema);
  if (known) return known;
  const standard = schema["~standard"];
  if (!standard) {
    throw new TypeError(
      'Pass a schema such as z.object({…}), or wrap JSON Schema in jsonSchema() from "barewire/json-schema".',
    );
  }
  if (!standard.jsonSchema) {
    throw new TypeError(
      'The schema cannot describe itself. Wrap Zod 3 in zod3() from "barewire/zod3", zod/mini in z.toJSONSchema(), and others in their Standard JSON Schema adapter.',
    );
  }
  const given = standard.jsonSchema[side]({ target: "draft-2020-12" });
  const json = withObjectRoot(standard.verbatim ? given : publishSchema(given));
  if (!json) throw new TypeError(`The ${side} schema must describe an object, as z.object({…}) does.`);
  const checked: Checked = {
    json,
    properties: (json.properties ?? {}) as Checked["properties"],
    validate: (value) => standard.validate(value),
  };
  converted[side].set(schema, checked);
  return checked;
}

export function describeIssues(issues: readonly Issue[]): string {
  const lines = issues.slice(0, MAX_ISSUES).map(({ path = [], message }) => {
    const field = path.map((step) => String(typeof step === "object" ? step.key : step)).join(".");
    return `\n- ${field && `${clip(field)}: `}${message.slice(0, 1000)}`;
  });
  return lines.join("") + (issues.length > MAX_ISSUES ? `\n- and ${issues.length - MAX_ISSUES} more` : "");
}

/** Prompt arguments and template variables travel as text, whatever their schema says. */
export function fromText(values: JsonObject, input: Checked | undefined): JsonObject {
  if (!input) return values;
  return mapValues(values, (value, name) => {
    const type = `${input.properties[name]?.type ?? "string"}`;
    // Clients send a field that was left blank as empty text.
    if (value === "" && (!type.includes("string") || input.properties[name]?.enum)) return undefined;
    if (typeof value !== "string" || type.includes("string")) return value;
    if (type.includes("boolean") && /^(true|false)$/i.test(value)) return /t/i.test(value);
    // Digits that a number cannot hold stay text and fail the schema, rather than name some other row.
    const isNumber = /^-?\d+(\.\d+)?$/.test(value) && Math.abs(+value) <= Number.MAX_SAFE_INTEGER;
    return isNumber && /number|integer/.test(type) ? +value : value;
  });
}
