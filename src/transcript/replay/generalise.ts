// Finds the smallest parts of a pattern that differ from a live value, and puts captures in their place.
import { at, isObject } from "../../client/message.ts";
import { mapValues } from "../../protocol/json.ts";
import { type Captures, listed, onTrial, parseTemplate } from "../pattern.ts";
import { timeOrUuid, word } from "../varying.ts";
import { byName, differences } from "./diff.ts";

/** Gives the placeholder for a value that differed. `isWhole` is false for a part of a longer text. */
export type Capture = (recorded: string | number, live: string | number, isWhole: boolean) => string;

const tokens = new RegExp(`(${timeOrUuid}|${word})`, "u");
/** No message has this character in a place that matters, so it can mark where a placeholder is. */
const mark = "\u{10ffff}";

/** The words of a text at the odd places, and what lies between them at the even ones. */
const piecesOf = (text: string): string[] => text.split(tokens);

/** Whether two texts have the same punctuation and spacing, and so differ only in single words. */
export function isSameShape(left: string, right: string): boolean {
  const [these, those] = [piecesOf(left), piecesOf(right)];
  return these.length === those.length && these.every((piece, index) => index % 2 === 1 || piece === those[index]);
}

function generaliseText(pattern: string, actual: string, captures: Captures, capture: Capture): string {
  const { literals, names } = parseTemplate(pattern);
  // The live values of the captures that are there already are set aside, so that the rest lines up.
  let [rest, marked] = [actual, ""];
  for (const name of names) {
    const value = String(captures.get(name));
    const index = captures.has(name) ? rest.indexOf(value) : -1;
    if (index < 0) return pattern;
    [marked, rest] = [marked + rest.slice(0, index) + mark, rest.slice(index + value.length)];
  }
  const [recorded, live] = [literals.join(mark), marked + rest];
  if (!isSameShape(recorded, live)) return names.length > 0 ? pattern : capture(recorded, actual, true);
  const [pieces, livePieces] = [piecesOf(recorded), piecesOf(live)];
  const kept = names.map((name) => `{{${name}}}`);
  let text = "";
  for (const [index, piece] of pieces.entries()) {
    const other = livePieces[index] as string;
    if (piece === other) text += piece.replaceAll(mark, () => kept.shift() as string);
    else text += capture(piece, other, piece === recorded);
  }
  return text;
}

function isShuffled(pattern: unknown[], actual: unknown[]): boolean {
  const [these, those] = [pattern, actual].map((list) => list.map((entry) => JSON.stringify(entry)).sort());
  return String(these) === String(those);
}

/** Only texts and numbers become captures. A change of type, of members or of order stays a difference. */
export function generalise(pattern: unknown, actual: unknown, captures: Captures, capture: Capture): unknown {
  if (Array.isArray(pattern) && Array.isArray(actual)) {
    const named = byName(listed(pattern)) && byName(actual);
    const isAligned = listed(pattern) !== pattern || pattern.length === actual.length;
    if (isShuffled(pattern, actual)) return pattern;
    return pattern.map((entry, index) => {
      const other = named?.get(at(entry, "name") as string) ?? (isAligned ? actual[index] : undefined);
      return generalise(entry, other, captures, capture);
    });
  }
  if (isObject(pattern) && isObject(actual))
    return mapValues(pattern, (member, key) => generalise(member, at(actual, key), captures, capture));
  if (differences(pattern, actual, onTrial(captures)).length === 0) return pattern;
  if (typeof pattern === "number" && typeof actual === "number") return capture(pattern, actual, true);
  if (typeof pattern !== "string" || typeof actual !== "string") return pattern;
  return pattern.includes(mark) || pattern.includes("{{!")
    ? pattern
    : generaliseText(pattern, actual, captures, capture);
}
