import type { JsonObject } from "./types.ts";

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function mapValues(object: JsonObject, change: (value: unknown, key: string) => unknown): JsonObject {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));
}

/** Some clients split lines at U+2028 and U+2029, which JSON allows bare. */
export function escapeSeparators(json: string): string {
  return json.includes("\u2028") || json.includes("\u2029")
    ? json.replaceAll("\u2028", "\\u2028").replaceAll("\u2029", "\\u2029")
    : json;
}

/** Keys further members of an object that are JSON already, each after a comma. */
export const MEMBERS: unique symbol = Symbol("members");
export type Serialised = { [MEMBERS]?: string };

/** JSON on one line that every client can parse. */
export function toJson(value: unknown): string {
  return forEveryClient(JSON.stringify(value));
}

export function forEveryClient(stringified: string): string {
  const json = escapeSeparators(stringified);
  // JSON.stringify escapes a surrogate only when it stands alone, and strict parsers reject that escape.
  return json.includes("\\ud") ? json.replace(/(\\\\)|\\ud[89a-f]../g, (_, backslash) => backslash ?? "\ufffd") : json;
}

/** For text with no lone surrogate. */
export function utf8Length(text: string): number {
  let bytes = text.length;
  for (let index = 0; index < text.length; index++) {
    const unit = text.charCodeAt(index);
    // A surrogate is half of a four-byte character.
    if (unit > 0x7f) bytes += unit < 0x800 || (unit >= 0xd800 && unit < 0xe000) ? 1 : 2;
  }
  return bytes;
}

/** Counts only when the length leaves it open: a UTF-16 unit takes three bytes at most, and a Latin-1 one two. */
export function exceedsBytes(text: string, limit: number): boolean {
  if (text.length * 3 <= limit || (text.length * 2 <= limit && !/[\u0100-\uffff]/.test(text))) return false;
  return text.length > limit || utf8Length(text) > limit;
}
