import { dereference, type OutputUnit, type ValidationResult, validate } from "@cfworker/json-schema";
import { isObject } from "../protocol/json.ts";
import { checkOptions } from "../protocol/options.ts";
import type { JsonObject } from "../protocol/types.ts";
import { gatherDefinitions } from "./definitions.ts";
import { toDraft2020 } from "./dialect.ts";
import { inlineReferences } from "./references.ts";
import { respell } from "./respell.ts";
import type { Issue, Schema } from "./types.ts";
import { REPEAT_LOCATION, withQuickUniqueItems } from "./unique-items.ts";

export interface JsonSchemaOptions {
  /** Publish the schema exactly as written, with keywords that some clients refuse. */
  verbatim?: boolean;
}

const DIALECTS = /^https?:\/\/json-schema\.org\/(draft-07|draft\/2019-09|draft\/2020-12)\/schema#?$/;
/** An error from one of these keywords only says that something inside failed, and that has an error of its own. */
const WRAPPERS = /^(properties|patternProperties|items|prefixItems|allOf|\$ref|if|false)$/;

type Lookup = ReturnType<typeof dereference>;

/**
 * A copy with defaults filled in. The validator throws on `undefined` and on half a character in a name, and would
 * find a "constructor" in every object, so the copy that it gets has none of those.
 */
function withDefaults(root: unknown, rootSchema: JsonObject, lookup: Lookup, forValidator: boolean): unknown {
  function copyOf(value: unknown, schema: unknown): unknown {
    if (typeof value !== "object" || value === null) return value;
    const own = isObject(schema) ? schema : {};
    const referred = lookup[own.__absolute_ref__ as string];
    const { properties = {}, items } = isObject(referred) ? { ...referred, ...own } : own;
    if (Array.isArray(value)) return value.map((item) => copyOf(item ?? null, items));
    if (typeof (value as Date).toJSON === "function") return (value as Date).toJSON();
    const known = properties as Record<string, JsonObject | undefined>;
    const copy: JsonObject = Object.create(null);
    for (const [name, member] of Object.entries(value)) {
      if (member !== undefined) copy[name.toWellFormed()] = copyOf(member, known[name]);
    }
    for (const [name, property] of Object.entries(known)) {
      if (!(name in copy) && property?.default !== undefined) copy[name] = copyOf(property.default, property);
    }
    return forValidator ? copy : { ...copy };
  }
  return copyOf(root ?? null, rootSchema);
}

/** The validator calls each value an "instance", which tells a model nothing. */
function reword(path: string[], error: string): Issue {
  const missing = /^Instance does not have required property "(.*)"\.$/s.exec(error)?.[1];
  if (missing !== undefined) return { path: [...path, missing], message: "Required." };
  const [, given, expected] = /^Instance type "(\w+)" is invalid\. Expected "(.*)"\.$/.exec(error) ?? [];
  if (expected) return { path, message: `Expected ${expected.replaceAll('", "', " or ")}, got ${given}.` };
  return { path, message: error.replace(/^Instance/, "The value") };
}

function toIssues(errors: OutputUnit[]): Issue[] {
  const failed = new Set(errors.filter(({ keyword }) => keyword !== "false").map((error) => error.instanceLocation));
  const issues: Issue[] = [];
  errors.forEach(({ keyword, keywordLocation, instanceLocation, error }, index) => {
    const inner = errors[index + 1];
    const isExtra = keyword === "additionalProperties" && inner?.keyword === "false";
    // The validator also calls a known property additional when it fails its own schema.
    if (isExtra ? failed.has(inner.instanceLocation) : WRAPPERS.test(keyword)) return;
    const path = (isExtra ? inner.instanceLocation : instanceLocation).split("/").slice(1).map(decodeURIComponent);
    if (REPEAT_LOCATION.test(keywordLocation)) issues.push({ path, message: "Duplicate items." });
    else issues.push(isExtra ? { path, message: "Unknown property." } : reword(path, error));
  });
  return issues.length ? issues : [{ message: errors[0]?.error ?? "Not allowed." }];
}

/** Every error or, if the validator overflows its stack in gathering so many, the first. */
function check(value: unknown, schema: JsonObject, lookup: Lookup): ValidationResult {
  try {
    return validate(value, schema, "2020-12", lookup, false);
  } catch {
    return validate(value, schema, "2020-12", lookup, true);
  }
}

/**
 * Plain JSON Schema (2020-12, 2019-09 or draft-07) as a schema for `input`, `output` or a form. It uses no `eval`.
 *
 * @example
 * const input = jsonSchema<{ city: string }>({ type: "object", properties: { city: { type: "string" } } });
 * server.tool("weather", { input }, ({ city }) => `It rains in ${city}.`);
 */
export function jsonSchema<Value = JsonObject>(
  schema: JsonObject,
  options: JsonSchemaOptions = {},
): Schema<NoInfer<Value>> {
  checkOptions("jsonSchema", options, "verbatim");
  if (schema.$schema !== undefined && !DIALECTS.test(`${schema.$schema}`)) {
    throw new TypeError(`The dialect ${schema.$schema} is not supported. Use 2020-12, 2019-09 or draft-07.`);
  }
  const gathered = toDraft2020(gatherDefinitions(schema));
  const [current, prepare] = withQuickUniqueItems(inlineReferences(gathered));
  const lookup = dereference(current);
  const describe = (): JsonObject => (options.verbatim ? schema : respell(gathered));
  return {
    "~standard": {
      vendor: "barewire",
      version: 1,
      verbatim: options.verbatim,
      jsonSchema: { input: describe, output: describe },
      validate(value) {
        const copy = withDefaults(value, current, lookup, true);
        prepare(copy);
        const { valid, errors } = check(copy, current, lookup);
        return valid ? { value: withDefaults(value, current, lookup, false) as Value } : { issues: toIssues(errors) };
      },
    },
  };
}
