// Matches a URI against the steps of a template in linear time, where a regular expression would backtrack.
import { invalidParams } from "../../protocol/errors.ts";

export type Variables = Record<string, string | string[]>;

export interface Step {
  /** The text that comes first. A step with no name is only this. */
  lead: string;
  name?: string;
  /** The characters that a value cannot hold. */
  stops: string;
  optional?: boolean;
  /** For a list such as `{/path*}`, what stands between its values. */
  separator?: string;
}

export function decode(text: string): string {
  try {
    return text.includes("%") ? decodeURIComponent(text) : text;
  } catch {
    throw invalidParams("The URI has broken percent-encoding.");
  }
}

export function matchSteps(steps: Step[], uri: string): Variables | undefined {
  if (!steps.every(({ name, lead }) => name || uri.includes(lead))) return undefined;
  const ends = markEnds(steps, uri);
  return ends[0] ? readValues(steps, uri, ends) : undefined;
}

// Allocating a typed array takes longer than matching a usual URI.
const scratch = new Uint32Array(2048);

/**
 * A table with a row for each step and a column for each offset, filled from the right. A cell is 0 if the rest of the
 * template cannot match from there, and otherwise 1 more than the offset where the step then ends.
 */
function markEnds(steps: Step[], uri: string): Uint32Array {
  const width = uri.length + 1;
  const size = (steps.length + 1) * width;
  const ends = size > scratch.length ? new Uint32Array(size) : scratch.fill(0, 0, size);
  // After the last step, only the end of the URI will do.
  ends[size - 1] = width;
  for (let step = steps.length - 1; step >= 0; step--) {
    const { lead, name, stops, optional } = steps[step] as Step;
    const row = step * width;
    const nextRow = row + width;
    // The cell for the longest value that starts at `at`.
    let longest = 0;
    for (let at = uri.length; at >= 0; at--) {
      if (!name) longest = ends[nextRow + at] ? at + 1 : 0;
      else if (at === uri.length || stops.includes(uri[at] as string)) longest = 0;
      else if (!longest && ends[nextRow + at + 1] && !continuesCharacter(uri, at + 1)) longest = at + 2;
      if (optional && ends[nextRow + at]) ends[row + at] ||= at + 1;
      const start = at - lead.length;
      if (longest && start >= 0 && uri.startsWith(lead, start)) ends[row + start] = longest;
    }
  }
  return ends;
}

/** In "%C3%A9", every offset but the first. A value cannot end there. */
function continuesCharacter(uri: string, at: number): boolean {
  if (at === uri.length) return false;
  if (uri[at] === "%") return /[89ab]/i.test(uri[at + 1] ?? "");
  return (uri[at - 1] === "%" || uri[at - 2] === "%") && /[\da-f]/i.test(uri[at] as string);
}

function readValues(steps: Step[], uri: string, ends: Uint32Array): Variables {
  const endOf = (step: number, start: number): number => (ends[step * (uri.length + 1) + start] as number) - 1;
  const variables: Variables = {};
  let at = 0;
  steps.forEach(({ lead, name, separator }, step) => {
    let end = endOf(step, at);
    if (end === at) return;
    const start = at + lead.length;
    // In "{name}{.ext}" the name could hold it all, but the optional step after it gets its share.
    for (let later = step + 1; name && !separator && steps[later]?.optional; later++) {
      const split = uri.lastIndexOf((steps[later] as Step).lead, end - 1);
      if (split > start && endOf(later, split) > split) end = split;
    }
    const value = uri.slice(start, end);
    if (name) variables[name] = separator ? value.split(separator).map(decode) : decode(value);
    at = end;
  });
  return variables;
}
