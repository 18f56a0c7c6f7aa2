// The one form of JSON Schema that every client accepts.
import { isObject } from "./json.ts";
import type { JsonObject } from "./types.ts";

const HOLDS_DATA = /^(const|enum|default|examples|dependentRequired|x-.*)$/;
const HOLDS_NAMED_SCHEMAS = /^(properties|patternProperties|dependentSchemas|\$defs|definitions)$/;

export function mapValues(object: JsonObject, change: (value: unknown, key: string) => unknown): JsonObject {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));
}

/** Changes each schema that stands directly inside this one. */
export function mapSubschemas(schema: JsonObject, change: (subschema: JsonObject) => JsonObject): JsonObject {
  const visit = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(visit);
    return isObject(value) ? change(value) : value;
  };
  // Some clients fail on a property whose schema is `true` or `false`.
  const visitNamed = (value: unknown): unknown => (isObject(value) ? change(value) : value ? {} : { not: {} });
  return mapValues(schema, (value, keyword) => {
    if (HOLDS_DATA.test(keyword)) return value;
    return HOLDS_NAMED_SCHEMAS.test(keyword) ? mapValues(value as JsonObject, visitNamed) : visit(value);
  });
}

function follow(root: JsonObject, reference: string): unknown {
  let target: unknown = root;
  for (const key of reference.split("/").slice(1)) {
    target = (target as JsonObject | undefined)?.[decodeURIComponent(key).replaceAll("~1", "/").replaceAll("~0", "~")];
  }
  return target;
}

/** Has no `$schema`, since either dialect's name breaks some client, and keeps only the `$ref`s that recur. */
export function publishSchema(root: JsonObject): JsonObject {
  let keepsReferences = false;
  function tidy(schema: JsonObject, inside: string[]): JsonObject {
    const { $ref, ...rest } = schema;
    const target = typeof $ref === "string" && $ref.startsWith("#/") && !inside.includes($ref) && follow(root, $ref);
    if (isObject(target)) {
      // Beside a reference, a keyword adds to the target's own; only a description may replace it.
      const clash = Object.keys(rest).some((key) => key in target && !/^(title|description|default)$/.test(key));
      return tidy(clash ? { allOf: [target, rest] } : { ...target, ...rest }, [...inside, $ref as string]);
    }
    keepsReferences ||= $ref !== undefined;
    const tidied = mapSubschemas(schema, (subschema) => tidy(subschema, inside));
    if ([tidied.type].flat().includes("array")) tidied.items ??= {};
    return tidied;
  }
  const { $schema, $defs, definitions, ...body } = root;
  const published = tidy(body, []);
  if (!keepsReferences) return published;
  for (const [keyword, named] of Object.entries({ $defs, definitions })) {
    if (!isObject(named)) continue;
    published[keyword] = mapValues(named, (schema, name) => tidy(schema as JsonObject, [`#/${keyword}/${name}`]));
  }
  return published;
}

/**
 * The schema with an object at its root, or nothing if it describes something else. Model APIs refuse a whole tool
 * list over one union at a root, so its branches are merged. The author's schema still checks each value.
 */
export function withObjectRoot(schema: JsonObject): JsonObject | undefined {
  const { anyOf, oneOf, allOf, ...rest } = schema;
  if ((schema.type ?? "object") !== "object") return undefined;
  const union = (anyOf ?? oneOf ?? allOf) as JsonObject[] | undefined;
  if (schema.properties || !union) return schema.type || schema.properties ? { type: "object", ...schema } : undefined;
  const branches = union.map(withObjectRoot);
  if (branches.includes(undefined)) return undefined;
  const choices = new Map<string, Set<string>>();
  for (const [name, property] of branches.flatMap((branch) => Object.entries(branch?.properties ?? {}))) {
    choices.set(name, (choices.get(name) ?? new Set<string>()).add(JSON.stringify(property)));
  }
  const properties = mapValues(Object.fromEntries(choices), (forms) => {
    const distinct = JSON.parse(`[${[...(forms as Set<string>)]}]`);
    return distinct.length > 1 ? { anyOf: distinct } : distinct[0];
  });
  const required = [...choices.keys()].filter((name) =>
    branches[union === allOf ? "some" : "every"]((branch) =>
      (branch?.required as string[] | undefined)?.includes(name),
    ),
  );
  return { ...rest, type: "object", properties, required };
}
