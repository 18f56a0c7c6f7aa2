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

export function describesObject(schema: JsonObject): boolean {
  if (schema.type !== undefined) return schema.type === "object";
  const branches = (schema.anyOf ?? schema.oneOf ?? schema.allOf) as JsonObject[] | undefined;
  return branches ? branches.every(describesObject) : schema.properties !== undefined;
}
