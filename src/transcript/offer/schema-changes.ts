// What a change to a JSON Schema does to the set of values that it accepts.
import { arrayAt, at, isObject } from "../../client/message.ts";
import { referredTo } from "../../client/schemas.ts";
import type { JsonObject } from "../../protocol/types.ts";
import { clip } from "../../support/clip.ts";
import { asText } from "../pattern.ts";
import { differences } from "../replay/diff.ts";

export type Effect = "narrows" | "widens" | "both" | "unknown" | "none";
export type SchemaChange = [effect: Effect, text: string];

const lowerBounds = ["minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties"];
const upperBounds = ["maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties"];
const constraints = ["pattern", "format", "multipleOf", "uniqueItems"];
const prose = new Set(["title", "description", "examples", "$comment", "$schema", "$id", "deprecated"]);
/** These are compared by what they mean, and not one by one. */
const structural = new Set(["properties", "required", "$defs", "definitions", "const"]);

/** Replay's comparison, so a placeholder in a recording equals whatever it would match. */
export function isSame(left: unknown, right: unknown): boolean {
  return differences(left, right, new Map()).length === 0 || differences(right, left, new Map()).length === 0;
}

export function keysOf(...values: unknown[]): Set<string> {
  return new Set(values.flatMap((value) => (isObject(value) ? Object.keys(value) : [])));
}

/** `undefined` is the set of everything. */
function setEffect(before: unknown[] | undefined, after: unknown[] | undefined): Effect {
  const [old, current] = [before, after].map((set) => set && new Set(set.map((value) => JSON.stringify(value))));
  const lacks = (whole?: Set<string>, part?: Set<string>): boolean =>
    whole !== undefined && (part === undefined || [...part].some((value) => !whole.has(value)));
  const [lost, gained] = [lacks(current, old), lacks(old, current)];
  return lost && gained ? "both" : lost ? "narrows" : gained ? "widens" : "none";
}

const listOf = (value: unknown): unknown[] | undefined => (value === undefined ? undefined : [value].flat());
const typesOf = (type: unknown): unknown[] | undefined =>
  listOf(type)?.flatMap((name) => (name === "number" ? ["number", "integer"] : [name]));

function keywordEffect(keyword: string, before: unknown, after: unknown): Effect {
  if (prose.has(keyword)) return "none";
  if (keyword === "type") return setEffect(typesOf(before), typesOf(after));
  if (keyword === "enum") return setEffect(listOf(before), listOf(after));
  const isLower = lowerBounds.includes(keyword);
  const isBound = isLower || upperBounds.includes(keyword);
  if (!isBound && !constraints.includes(keyword)) return "unknown";
  if (before === undefined || after === undefined) return before === undefined ? "narrows" : "widens";
  if (!isBound || typeof before !== "number" || typeof after !== "number") return "unknown";
  return after > before === isLower ? "narrows" : "widens";
}

export const shown = (value: unknown): string => (value === undefined ? "none" : clip(JSON.stringify(value), 60));

function describeKeyword(keyword: string, before: unknown, after: unknown): string {
  return `has a different ${keyword}${prose.has(keyword) ? "" : `: ${shown(after)}, where it had ${shown(before)}`}`;
}

/** For an integer, "above 0" is "at least 1". Generators write it either way. */
function withInclusiveBounds(schema: JsonObject): JsonObject {
  const { minimum, maximum, exclusiveMinimum: above, exclusiveMaximum: below } = schema;
  const copy = { ...schema };
  if (typeof above === "number") {
    copy.minimum = Math.max(Math.floor(above) + 1, typeof minimum === "number" ? minimum : -Infinity);
    delete copy.exclusiveMinimum;
  }
  if (typeof below === "number") {
    copy.maximum = Math.min(Math.ceil(below) - 1, typeof maximum === "number" ? maximum : Infinity);
    delete copy.exclusiveMaximum;
  }
  return copy;
}

/** The schema with its reference followed, and with `true` and `const` spelt as the general cases that they are. */
function plainly(root: unknown, schema: unknown): unknown {
  if (schema === true || schema === undefined) return {};
  if (!isObject(schema)) return schema;
  let whole = schema;
  for (let hops = 0; hops < 10 && isObject(referredTo(whole, root)); hops++) {
    const { $ref, ...rest } = whole;
    whole = { ...(referredTo({ $ref }, root) as JsonObject), ...rest };
  }
  if (whole.type === "integer") whole = withInclusiveBounds(whole);
  return whole.const === undefined ? whole : { ...whole, enum: [whole.const] };
}

const isUnion = (schema: JsonObject): boolean => Array.isArray(schema.anyOf ?? schema.oneOf);

class Comparison {
  readonly #roots: [before: unknown, after: unknown];
  /** The pairs of references that have been followed. A schema may refer to itself. */
  readonly #followed = new Set<string>();

  /** What each schema was last compared with, and where. A union's alternatives all bring what stands beside it. */
  readonly #latest = new Map<unknown, [rewritten: unknown, path: string]>();

  constructor(before: unknown, after: unknown) {
    this.#roots = [before, after];
  }

  *changes(written: unknown, rewritten: unknown, path: string): Generator<SchemaChange> {
    const [partner, place] = this.#latest.get(written) ?? [];
    if (partner === rewritten && place === path) return;
    this.#latest.set(written, [rewritten, path]);
    if (isSame(written, rewritten) && !JSON.stringify(written)?.includes('"$ref"')) return;
    const references = [at(written, "$ref"), at(rewritten, "$ref")];
    if (references.some((reference) => reference !== undefined)) {
      const pair = JSON.stringify([written, rewritten]);
      if (this.#followed.has(pair)) return;
      this.#followed.add(pair);
    }
    const [before, after] = [plainly(this.#roots[0], written), plainly(this.#roots[1], rewritten)];
    if (before === false && after === false) return;
    if (before === false) yield ["widens", `${path} is now allowed`];
    else if (after === false) yield ["narrows", `${path} is no longer allowed`];
    else if (!isObject(before) || !isObject(after)) yield ["unknown", `${path} changed`];
    else if (isUnion(before) || isUnion(after)) yield* this.#unions(before, after, path);
    else {
      yield* this.#properties(before, after, path);
      yield* this.#keywords(before, after, path);
    }
  }

  *#properties(before: JsonObject, after: JsonObject, path: string): Generator<SchemaChange> {
    const [wasRequired, isRequired] = [new Set(arrayAt(before, "required")), new Set(arrayAt(after, "required"))];
    const names = new Set([...keysOf(before.properties, after.properties), ...wasRequired, ...isRequired].map(asText));
    for (const name of names) {
      const [old, current, place] = [at(before, "properties", name), at(after, "properties", name), `${path}.${name}`];
      if (old !== undefined && current === undefined) yield ["both", `${place} was removed`];
      else if (isRequired.has(name) && !wasRequired.has(name)) yield ["narrows", `${place} is now required`];
      else if (wasRequired.has(name) && !isRequired.has(name)) yield ["widens", `${place} is now optional`];
      else if (old === undefined && current !== undefined) yield ["none", `${place} was added, and is optional`];
      if (old !== undefined && current !== undefined) yield* this.changes(old, current, place);
    }
  }

  *#keywords(before: JsonObject, after: JsonObject, path: string): Generator<SchemaChange> {
    for (const keyword of keysOf(before, after)) {
      const [old, current] = [at(before, keyword), at(after, keyword)];
      if (structural.has(keyword)) continue;
      if (keyword === "items") yield* this.changes(old, current, `${path}[]`);
      else if (keyword === "additionalProperties") yield* this.changes(old, current, `${path}.*`);
      else if (keyword === "allOf" && listOf(old)?.length === listOf(current)?.length)
        for (const [index, part] of (listOf(old) ?? []).entries())
          yield* this.changes(part, listOf(current)?.[index], path);
      else if (!isSame(old, current))
        yield [keywordEffect(keyword, old, current), `${path} ${describeKeyword(keyword, old, current)}`];
      else if (this.#mayReferToChange(old))
        yield ["unknown", `${path} has a ${keyword} that refers to changed definitions`];
    }
  }

  #mayReferToChange(value: unknown): boolean {
    const [before, after] = this.#roots.map((root) => [at(root, "$defs"), at(root, "definitions")]);
    return JSON.stringify(value ?? null).includes('"$ref"') && !isSame(before, after);
  }

  /** Each alternative is compared with its counterpart: the same one, or else the only one of the same type. */
  *#unions(before: JsonObject, after: JsonObject, path: string): Generator<SchemaChange> {
    const [old, current] = [this.#alternatives(before, 0), this.#alternatives(after, 1)];
    for (const alternative of old) {
      const isAlike = (other: { kind: string }): boolean => other.kind === alternative.kind;
      const alike = current.filter(isAlike);
      const same = alike.find(({ schema }) => isSame(alternative.schema, schema));
      const counterpart = same ?? (alike.length === 1 && old.filter(isAlike).length === 1 ? alike[0] : undefined);
      if (counterpart) {
        current.splice(current.indexOf(counterpart), 1);
        yield* this.changes(alternative.schema, counterpart.schema, path);
      } else {
        // Another alternative may have taken over its values.
        const mayBeCovered = current.some(({ kind }) => !kind || alternative.kind.startsWith(kind));
        yield [
          mayBeCovered ? "unknown" : "narrows",
          `${path} lost the alternative ${alternative.kind || "of any type"}`,
        ];
      }
    }
    for (const { kind } of current) yield ["widens", `${path} gained the alternative ${kind || "of any type"}`];
  }

  /** The kind of an alternative is its type, with any constants that tell it from others of that type. */
  #alternatives({ anyOf, oneOf, ...shared }: JsonObject, side: 0 | 1): { kind: string; schema: JsonObject }[] {
    return (listOf(anyOf ?? oneOf) ?? [{}]).flatMap((branch) => {
      const schema: JsonObject = { ...shared, ...Object(branch) };
      const resolved = Object(plainly(this.#roots[side], schema));
      const tags = Object.values(Object(resolved.properties)).flatMap((property) => at(property, "const") ?? []);
      return (listOf(resolved.type) ?? [""]).map((type) => ({
        kind: [type === "integer" ? "number" : type, ...tags].map(asText).join(" "),
        schema: Array.isArray(schema.type) ? { ...schema, type } : schema,
      }));
    });
  }
}

/** `path` names the schema in each text, as in `add's input`. */
export function schemaChanges(before: unknown, after: unknown, path: string): SchemaChange[] {
  return isSame(before, after) ? [] : [...new Comparison(before, after).changes(before, after, path)];
}
