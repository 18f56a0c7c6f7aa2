import { didYouMean } from "../support/nearest.ts";

const MAX_NAMES_SHOWN = 30;

/** The nearest known name or, if none is near, what there is to choose from. */
export function suggestName(what: string, name: string, known: string[]): string {
  const suggestion = didYouMean(name, known).trim();
  if (suggestion || what === "function" || known.length === 0) return suggestion;
  const more = known.length > MAX_NAMES_SHOWN ? ", …" : "";
  return `The ${what}s are: ${known.slice(0, MAX_NAMES_SHOWN).join(", ")}${more}.`;
}
