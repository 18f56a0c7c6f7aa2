import { isObject, mapValues } from "./json.ts";
import type { JsonObject } from "./types.ts";

const HOLDS_DATA = /^(const|enum|default|examples|dependentRequired|x-.*)$/;
const HOLDS_NAMED_SCHEMAS = /^(properties|patternProperties|dependentSchemas|\$defs|definitions)$/;

/** Changes each JSON Schema that stands directly inside this one. */
export function mapSubschemas(
  schema: JsonObject,
  change: (subschema: JsonObject, keyword: string) => JsonObject,
): JsonObject {
  function visit(value: unknown, keyword: string): unknown {
    if (Array.isArray(value)) return value.map((each) => visit(each, keyword));
    return isObject(value) ? change(value, keyword) : value;
  }
  return mapValues(schema, (value, keyword) => {
    if (HOLDS_DATA.test(keyword)) return value;
    if (!HOLDS_NAMED_SCHEMAS.test(keyword)) return visit(value, keyword);
    return mapValues(value as JsonObject, (named) => {
      if (isObject(named)) return change(named, keyword);
      // Some clients fail on a property whose schema is `true` or `false`.
      return named ? {} : { not: {} };
    });
  });
}
