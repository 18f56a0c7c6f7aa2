// Reads docs/wire.md as a reader would follow it.
import { readFileSync } from "node:fs";
import { root } from "../support/paths.ts";

export const tutorial = readFileSync(`${root}docs/wire.md`, "utf8");

/** Each session ends with the command that shows its fixture. A step is a block to type, and the quoted lines below it. */
export const sessions = [];
let [start, steps] = [undefined, []];
for (const [, quoted, body] of tutorial.matchAll(/^(> )?```\w+\n(.*?)\n(?:> )?```$/gms)) {
  if (quoted) steps.at(-1).shown = body.replace(/^> ?/gm, "").split("\n");
  else if (body.startsWith("node fixtures/")) start = body.split(" ");
  else if (!body.startsWith("node dist/cli.js explain")) steps.push({ typed: body, shown: [] });
  else if (steps.length > 0) {
    sessions.push({ name: body.split(" ")[3], start, steps, overHttp: steps[0].typed.startsWith("curl") });
    steps = [];
  }
}
if (steps.length > 0) throw new Error("The last session of docs/wire.md names no fixture.");

const variable = /\b((?:STATE|QUESTION|SESSION)\d?)\b/;

/** The real line with the page's words in capitals in it. What they stand for is added to `values`. */
export function asShown(real, shown, values) {
  const [before, name, after] = shown.split(variable);
  if (!name || !real.startsWith(before) || !real.endsWith(after)) return real;
  values[name] = real.slice(before.length, real.length - after.length);
  return shown;
}

export const asTyped = (typed, values) => typed.replace(variable, (name) => values[name]);
