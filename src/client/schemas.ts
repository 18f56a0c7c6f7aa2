// Reads a server's JSON Schema, which may be anything at all, to ask a person for a value: at a terminal or in a form.
import type { JsonObject } from "../protocol/types.ts";
import { arrayAt, at, isObject, stringAt } from "./message.ts";

export interface Choice {
  value: unknown;
  /** What the schema calls it, if it has a name beside its value. */
  title?: string;
}

const COMBINERS = ["anyOf", "oneOf", "allOf"];

/** What the schema's `$ref` names, if that is in the same document. */
export function referredTo(schema: unknown, root: unknown): unknown {
  const [document, ...path] = stringAt(schema, "$ref")?.split("/") ?? [];
  const step = (parent: unknown, key: string): unknown =>
    Array.isArray(parent) ? parent[Number(key)] : at(parent, key.replaceAll("~1", "/").replaceAll("~0", "~"));
  return document === "#" ? path.reduce(step, root) : undefined;
}

/** A schema and every other that it refers to or combines. */
export function branchesOf(schema: unknown, root: unknown): JsonObject[] {
  const branches = new Set([schema]);
  for (const branch of branches) {
    branches.add(referredTo(branch, root));
    for (const key of COMBINERS) for (const member of arrayAt(branch, key)) branches.add(member);
  }
  return [...branches].filter(isObject);
}

/** The only values that a schema allows, or none if it also allows others, as `"auto" | number` does. */
export function choicesOf(schema: unknown, root: unknown): Choice[] {
  const branches = branchesOf(schema, root);
  const isOpen = (branch: JsonObject): boolean =>
    branch.type !== "null" && !["const", "enum", "$ref", ...COMBINERS].some((key) => key in branch);
  if (branches.some(isOpen)) return [];
  return branches.flatMap((branch): Choice[] => {
    if ("const" in branch) return [{ value: branch.const, title: stringAt(branch, "title") }];
    const titles = arrayAt(branch, "enumNames").map((name) => (typeof name === "string" ? name : undefined));
    const values = arrayAt(branch, "enum");
    // A server may publish a `const` as an `enum` of one value.
    const own = values.length === 1 ? stringAt(branch, "title") : undefined;
    return values.map((value, index) => ({ value, title: titles[index] ?? own }));
  });
}

/** A schema for values that are all text: a prompt's arguments, or a template's variables. */
export function textsSchema(members: unknown[]): JsonObject {
  const named = members.filter(isObject).filter(({ name }) => typeof name === "string");
  return {
    properties: Object.fromEntries(named.map(({ name, description }) => [name, { type: "string", description }])),
    required: named.filter(({ required }) => required).map(({ name }) => name),
    additionalProperties: false,
  };
}
