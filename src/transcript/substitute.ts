// Puts captures in place of recorded values, in lines that have been written already.
import { isObject, mapValues } from "../protocol/json.ts";
import { mapLeaves } from "./pattern.ts";
import type { Line } from "./transcript.ts";
import { timeOrUuid, word } from "./varying.ts";

/** An id as a whole, with the marks of base64 in it. */
export const opaqueText: string = /[\w+/~-]+(?:\.[\w+/~-]+){0,8}={0,2}/.source;
const placeholdersAndRuns = new RegExp(`\\{\\{[^{}]{1,80}\\}\\}|${timeOrUuid}|${opaqueText}`, "g");
const words = new RegExp(word, "gu");

/** Gives a placeholder for a value, or nothing to keep it. `isWhole` is false for a part of a longer text. */
export type Lookup = (value: string | number, isWhole: boolean, key?: string) => string | undefined;

function substituteIn(value: unknown, lookup: Lookup): unknown {
  return mapLeaves(value, (leaf, key) => {
    if (typeof leaf !== "string" && typeof leaf !== "number") return leaf;
    const whole = lookup(leaf, true, key);
    if (whole !== undefined || typeof leaf === "number") return whole ?? leaf;
    const part = (text: string): string | undefined => (text === leaf ? undefined : lookup(text, false, key));
    return leaf.replace(placeholdersAndRuns, (run) =>
      run.startsWith("{{") ? run : (part(run) ?? run.replace(words, (each) => part(each) ?? each)),
    );
  });
}

/** A copy of the line. Only what a message carries is looked at, not its id or its method. */
export function substitute(line: Line, lookup: Lookup): Line {
  const copy = { ...line };
  const inMessage = (message: unknown): unknown => {
    if (Array.isArray(message)) return message.map(inMessage);
    if (!isObject(message)) return message;
    return mapValues(message, (member) => (typeof member === "object" ? substituteIn(member, lookup) : member));
  };
  for (const side of ["client", "server"] as const)
    if (line[side]) copy[side] = inMessage(line[side]) as Line["client"];
  // These headers mirror a request's params. They are always text, whatever the type of the param.
  const mirrored = Object.entries(line.http?.headers ?? {}).filter(([name]) => /^mcp-(name|param-)/.test(name));
  for (const [name, text] of mirrored) {
    const value = text && (lookup(text, false, name) ?? (substituteIn(text, lookup) as string));
    copy.http = { ...copy.http, headers: { ...copy.http?.headers, [name]: value } };
  }
  return copy;
}

/** Hands out names such as `id3` that a transcript does not use yet. */
export class CaptureNames {
  readonly #highest = new Map<string, number>();

  /** Takes note of the captures on a line. */
  reserve(line: Line): void {
    for (const [, kind = "", number] of JSON.stringify(line).matchAll(/\{\{\$([a-z]+)(\d{1,9})\}\}/g))
      this.#highest.set(kind, Math.max(this.#highest.get(kind) ?? 0, Number(number)));
  }

  next(kind: string): string {
    const number = (this.#highest.get(kind) ?? 0) + 1;
    this.#highest.set(kind, number);
    return `${kind}${number}`;
  }
}
