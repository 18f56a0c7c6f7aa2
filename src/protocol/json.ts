import type { JsonObject } from "./types.ts";

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function mapValues(object: JsonObject, change: (value: unknown, key: string) => unknown): JsonObject {
  // It starts as a copy, so that a key named "__proto__" stays a key.
  const mapped = { ...object };
  for (const key of Object.keys(mapped)) mapped[key] = change(mapped[key], key);
  return mapped;
}

/** A replacer for JSON.stringify, with which equal values give equal texts. */
export function sortKeys(_key: string, value: unknown): unknown {
  return isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
}

/** JSON.stringify, except that a bigint becomes its digits, in a string so that no client rounds it. */
export function stringify(value: unknown): string {
  try {
    return JSON.stringify(value);
  } catch {
    // A replacer makes serialising several times slower, so only a value that needs one gets it.
    return JSON.stringify(value, (_, member) => (typeof member === "bigint" ? `${member}` : member));
  }
}

/** Under this key, structured content may offer its own JSON, as rows do that came from another process as text. */
export const JSON_TEXT: unique symbol = Symbol.for("barewire.json");

/** A lone surrogate keeps its escape here, for an id that must be echoed exactly. */
export function escapeSeparators(json: string): string {
  return json.replaceAll("\u2028", "\\u2028").replaceAll("\u2029", "\\u2029");
}

/**
 * JSON on one line that every client can parse. It mends two things that JSON allows and clients choke on: some split
 * lines at a bare U+2028 or U+2029, and strict parsers reject the escape that JSON.stringify writes for half an emoji.
 */
export function toJson(value: unknown, json: string = stringify(value)): string {
  // A text can be searched before it is serialised, which spares V8 one copy of a long one.
  const needsMending =
    typeof value === "string" ? /[\u2028\u2029\ud800-\udfff]/.test(value) : /[\u2028\u2029]|\\ud/.test(json);
  if (!needsMending) return json;
  return escapeSeparators(json).replace(/(\\\\)|\\ud[89a-f]../g, (_, backslash) => backslash ?? "\ufffd");
}

/** Counted by hand, since bare QuickJS has no TextEncoder. The text must have no lone surrogate. */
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
