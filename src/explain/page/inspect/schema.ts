// Which control suits a JSON Schema. The schema is a server's, so it may be anything at all.
import { arrayAt, at, isObject } from "../../../client/message.ts";
import { type Choice, choicesOf, referredTo } from "../../../client/schemas.ts";
import type { JsonObject } from "../../../protocol/types.ts";

export type Control =
  | { type: "text" | "number" | "integer" | "boolean" | "json" }
  | { type: "choice" | "choices"; choices: Choice[] }
  | { type: "list"; item: unknown }
  | { type: "group"; members: { name: string; schema: unknown; isRequired: boolean }[] };

/** Past this depth a value is written as JSON, which also ends a schema that refers to itself. */
const deepest = 4;

/** Follows `$ref` within the document, and takes `T | null` for `T`. */
export function resolved(schema: unknown, root: unknown): JsonObject {
  let found = isObject(schema) ? schema : {};
  for (let step = 0; step < 10; step++) {
    const { $ref, anyOf, oneOf, allOf, ...rest } = found;
    const options = [anyOf, oneOf, allOf].flat().filter((option) => option && at(option, "type") !== "null");
    const inner = referredTo(found, root) ?? (options.length === 1 ? options[0] : undefined);
    if (!isObject(inner)) break;
    found = { ...inner, ...rest };
  }
  return found;
}

/** `schema` has been resolved. */
export function controlFor(schema: JsonObject, root: unknown, depth: number): Control {
  const choices = choicesOf(schema, root);
  if (choices.length > 0) return { type: "choice", choices };
  const types = [schema.type].flat().filter((type) => type !== "null");
  const type = types.length === 1 ? types[0] : "several";
  if (type === "string") return { type: "text" };
  if (type === "number" || type === "integer" || type === "boolean") return { type };
  if (depth >= deepest) return { type: "json" };
  if (type === "array" && isObject(schema.items) && !schema.prefixItems) {
    const several = choicesOf(schema.items, root);
    return several.length > 0 ? { type: "choices", choices: several } : { type: "list", item: schema.items };
  }
  const required = arrayAt(schema, "required");
  const members = Object.entries(isObject(schema.properties) ? schema.properties : {});
  if (members.length === 0 && depth > 0) return { type: "json" };
  return {
    type: "group",
    members: members.map(([name, member]) => ({ name, schema: member, isRequired: required.includes(name) })),
  };
}

/** What a form starts with: the schema's defaults, and nothing for whatever may be left out. */
export function initialValue(given: unknown, root: unknown, isRequired = true, depth = 0): unknown {
  const schema = resolved(given, root);
  if (schema.default !== undefined && schema.default !== null) return schema.default;
  if (!isRequired) return undefined;
  const control = controlFor(schema, root, depth);
  if (control.type === "boolean") return false;
  if (control.type === "list" || control.type === "choices") return [];
  if (control.type !== "group") return undefined;
  return Object.fromEntries(
    control.members.map((member) => [member.name, initialValue(member.schema, root, member.isRequired, depth + 1)]),
  );
}

/** The variables of a URI template. Those of a query may be left out. */
export function templateVariables(template: string): JsonObject[] {
  return [...template.matchAll(/\{([+#./;?&]?)([^{}]+)\}/g)].flatMap(([, operator, names = ""]) =>
    names.split(",").map((name) => ({ name: name.replace(/\*$|:\d+$/, ""), required: !/[;?&]/.test(operator ?? "") })),
  );
}
