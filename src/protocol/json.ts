import type { JsonObject } from "./types.ts";

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Some clients split lines at U+2028 and U+2029, which JSON allows bare. */
export function escapeSeparators(json: string): string {
  return json.includes("\u2028") || json.includes("\u2029")
    ? json.replaceAll("\u2028", "\\u2028").replaceAll("\u2029", "\\u2029")
    : json;
}

/** JSON on one line that every client can parse. */
export function toJson(value: unknown): string {
  const json = escapeSeparators(JSON.stringify(value));
  // JSON.stringify escapes a surrogate only when it stands alone, and strict parsers reject that escape.
  return json.includes("\\ud") ? json.replace(/(\\\\)|\\ud[89a-f]../g, (_, backslash) => backslash ?? "\ufffd") : json;
}

/** Whether JSON from `toJson` takes more than `limit` bytes as UTF-8. It counts only when it must. */
export function exceedsBytes(json: string, limit: number): boolean {
  if (json.length * (json.length * 3 > limit && !/[\u0100-\uffff]/.test(json) ? 2 : 3) <= limit) return false;
  let bytes = json.length;
  for (let index = 0; index < json.length && bytes <= limit; index++) {
    const unit = json.charCodeAt(index);
    // A surrogate is half of a four-byte character.
    if (unit > 0x7f) bytes += unit < 0x800 || (unit >= 0xd800 && unit < 0xe000) ? 1 : 2;
  }
  return bytes > limit;
}
