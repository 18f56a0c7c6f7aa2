// client/elicitation: a form is a flat object of simple fields, in a small part of JSON Schema.
import { mapValues } from "./json.ts";
import type { Revision } from "./revisions.ts";
import type { JsonObject } from "./types.ts";

const KEYWORDS = /^(type|title|description|default|enum|enumNames|oneOf|items|m(in|ax)(imum|Length|Items))$/;
const FORMATS = /^(email|uri|date|date-time)$/;

function toField(schema: JsonObject, name: string): JsonObject {
  const field = mapValues(schema, (value, keyword) =>
    KEYWORDS.test(keyword) || (keyword === "format" && FORMATS.test(`${value}`)) ? value : undefined,
  );
  const items = field.items as JsonObject | undefined;
  const isChoices = field.type === "array" && (items?.enum || items?.anyOf);
  if (!isChoices && !/^(string|number|integer|boolean)$/.test(`${field.type}`)) {
    throw new TypeError(`The form field ${name} must be a string, number, boolean, enum or array of an enum.`);
  }
  return field;
}

/** The forms of 2025-06-18 name choices with enumNames, and have defaults only for booleans. */
function toPlainField({ oneOf, ...field }: JsonObject): JsonObject {
  const choices = oneOf as JsonObject[] | undefined;
  if (field.type !== "boolean") field.default = undefined;
  if (!choices) return field;
  return { ...field, enum: choices.map((choice) => choice.const), enumNames: choices.map(({ title }) => title) };
}

/** Gives nothing if the revision cannot show this form. */
export function shapeForm({ properties = {}, required }: JsonObject, revision: Revision): JsonObject | undefined {
  let fields = mapValues(properties as JsonObject, (schema, name) => toField(schema as JsonObject, name));
  if (!revision.has("rich forms")) {
    if (Object.values(fields).some((field) => (field as JsonObject).type === "array")) return undefined;
    fields = mapValues(fields, (field) => toPlainField(field as JsonObject));
  }
  return { type: "object", properties: fields, required };
}
