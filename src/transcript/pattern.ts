// Placeholders: what a transcript writes where a value is not the same each time.

import { isObject, mapValues } from "../protocol/json.ts";
import type { JsonObject } from "../protocol/types.ts";

/** `!` escapes, so `{{!any}}` is the text `{{any}}`. Any other text in braces is just text. */
const placeholder = /\{\{(!*)(any|string|number|boolean|\.\.\.|\$[\w-]+|env:\w+)\}\}/g;
/** As an array's last element, or as the value of a member named `...`: there may be more. */
export const more = "{{...}}";

/** Values by placeholder name, `$` included. */
export interface Captures {
  has(name: string): boolean;
  get(name: string): unknown;
  set(name: string, value: unknown): unknown;
  /** The value that the capture had when it was recorded. */
  recorded?(name: string): unknown;
  /** The capture that a UUID belongs to, live or as recorded. */
  ownerOf?(value: unknown): string | undefined;
}

/** Reads through to `captures`, and keeps what it is given to itself. */
export function onTrial(captures: Captures): Captures {
  const added = new Map<string, unknown>();
  const owners = new Map<unknown, string>();
  return {
    has: (name) => added.has(name) || captures.has(name),
    get: (name) => (added.has(name) ? added.get(name) : captures.get(name)),
    set(name, value) {
      if (name.startsWith("$uuid") && !owners.has(value)) owners.set(value, name);
      added.set(name, value);
    },
    recorded: (name) => captures.recorded?.(name),
    ownerOf: (value) => captures.ownerOf?.(value) ?? owners.get(value),
  };
}

export interface Template {
  /** The text around the placeholders: always one more than there are names. */
  literals: string[];
  names: string[];
  /** The name, where the string is one placeholder and nothing else, and so stands for a value of any type. */
  whole?: string;
}

export function parseTemplate(text: string): Template {
  if (!text.includes("{{")) return { literals: [text], names: [] };
  const literals: string[] = [];
  const names: string[] = [];
  let [literal, position] = ["", 0];
  for (const { 0: all, 1: escapes = "", 2: name = "", index } of text.matchAll(placeholder)) {
    literal += text.slice(position, index);
    position = index + all.length;
    if (escapes) literal += `{{${escapes.slice(1)}${name}}}`;
    else {
      literals.push(literal);
      names.push(name);
      literal = "";
    }
  }
  literals.push(literal + text.slice(position));
  return { literals, names, whole: names.length === 1 && literals.join("") === "" ? names[0] : undefined };
}

export function escapeText(text: string): string {
  return text.includes("{{") ? text.replace(placeholder, "{{!$1$2}}") : text;
}

/** A copy with each plain value changed. `key` is the name of the member that holds it, or its list. */
export function mapLeaves(value: unknown, change: (leaf: unknown, key?: string) => unknown, key?: string): unknown {
  if (Array.isArray(value)) return value.map((element) => mapLeaves(element, change, key));
  if (!isObject(value)) return change(value, key);
  return mapValues(value, (member, name) => mapLeaves(member, change, name));
}

/** The same for strings alone. */
export function mapStrings(value: unknown, change: (text: string, key?: string) => unknown): unknown {
  return mapLeaves(value, (leaf, key) => (typeof leaf === "string" ? change(leaf, key) : leaf));
}

export function asText(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** The pattern with a value for each placeholder. */
export function fill(pattern: unknown, valueFor: (name: string) => unknown): unknown {
  if (typeof pattern === "string") {
    const { literals, names, whole } = parseTemplate(pattern);
    if (whole) return valueFor(whole);
    return names.reduce((text, name, index) => text + asText(valueFor(name)) + literals[index + 1], literals[0] ?? "");
  }
  if (Array.isArray(pattern)) return listed(pattern).map((element) => fill(element, valueFor));
  if (!isObject(pattern)) return pattern;
  return Object.fromEntries(members(pattern).map(([name, member]) => [name, fill(member, valueFor)]));
}

export function listed(pattern: unknown[]): unknown[] {
  return pattern.at(-1) === more ? pattern.slice(0, -1) : pattern;
}

export function members(pattern: JsonObject): [string, unknown][] {
  const entries = Object.entries(pattern);
  return pattern["..."] === more ? entries.filter(([name]) => name !== "...") : entries;
}

/** A value to show or serve where there is no live one: what was recorded, or something of the right type. */
export function sample(name: string, recorded: Captures): unknown {
  if (name.startsWith("$")) return recorded.has(name) ? recorded.get(name) : name.slice(1);
  return name === "number" ? 0 : name === "boolean" ? false : "…";
}
