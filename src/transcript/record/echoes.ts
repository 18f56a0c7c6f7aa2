// An id that the server made up and the client passed back must be a capture, or a replay would send a stale one.
// That is known only after the server's line is on disk, so these captures are added when the recording ends.
import { at, messagesIn } from "../../client/message.ts";
import type { JsonObject } from "../../protocol/types.ts";
import { mapLeaves } from "../pattern.ts";
import { opaqueText, substitute } from "../substitute.ts";
import type { Line, Step } from "../transcript.ts";
import { word } from "../varying.ts";

const opaque = new RegExp(`^${opaqueText}$`);
const words = new RegExp(word, "gu");
const longestSearched = 2000;

/** Whether a member with this name holds an id, such as `orderId` or `job_handle`. */
export function isIdName(name = ""): boolean {
  return /(^|[_-])(id|uid|handle|ref|cursor|ticket|job|session|etag|token)s?$/i.test(
    name.replace(/([a-z])([A-Z])/g, "$1_$2"),
  );
}

/** Letters and digits in turn, or a long run of digits: nothing that a person would choose as a name. */
function looksRandom(text: string): boolean {
  return text.length >= 8 && /\d[a-z]+\d|[a-z]\d+[a-z]|\d{6}/i.test(text);
}

/** The values in a request that may be ids. A plain word is not one: if the server changes that, it is a change. */
export function idsIn(message: unknown): (string | number)[] {
  const ids: (string | number)[] = [];
  const { arguments: args, uri } = Object(at(message, "params"));
  mapLeaves([args, uri], (leaf, key) => {
    if (typeof leaf === "number" && leaf >= 100_000 && isIdName(key)) ids.push(leaf);
    if (typeof leaf !== "string" || leaf.length < 6 || leaf.length > longestSearched) return;
    const isWhole = isIdName(key)
      ? /\d|[a-z][A-Z]|[^aeiouy_-]{4}/.test(leaf)
      : looksRandom(leaf) && !/^\/|\./.test(leaf);
    if (isWhole && opaque.test(leaf)) ids.push(leaf);
    else if (looksRandom(leaf)) ids.push(...(leaf.match(words) ?? []).filter(looksRandom));
  });
  return ids;
}

/** A value in a schema or a description is part of what the server offers, and stays as it is. */
export function isListOfDefinitions(message: unknown): boolean {
  return ["tools", "prompts", "resourceTemplates"].some((list) => Array.isArray(at(message, "result", list)));
}

/**
 * The lines with a capture for each of `sent` that the server said before the client did, or nothing if there is
 * none. `sent` has what `idsIn` found, each under its text.
 */
export function withEchoesCaptured(steps: Iterable<Step>, sent: Map<string, string | number>): Line[] | undefined {
  const unmet = new Map(sent);
  const names = new Map<string, string>();
  const lines = Array.from(steps, ({ line, from }) => {
    const seen: JsonObject = {};
    const mayHandOut = from === "server" && !messagesIn(line.server).some(isListOfDefinitions);
    const changed = substitute(line, (value, isWhole) => {
      const text = String(value);
      if (from === "client") unmet.delete(text);
      if (!sent.has(text) || (isWhole && sent.get(text) !== value)) return undefined;
      if (mayHandOut && unmet.delete(text)) {
        const name = `id${names.size + 1}`;
        names.set(text, `{{$${name}}}`);
        seen[name] = sent.get(text);
      }
      return names.get(text);
    });
    return Object.keys(seen).length > 0 ? { ...changed, seen: { ...line.seen, ...seen } } : changed;
  });
  return names.size > 0 ? lines : undefined;
}
