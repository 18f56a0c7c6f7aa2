// Reads docs/wire.md as a reader would follow it.
//
// `barewire learn` shows the same text. Each numbered heading is a lesson, with a server of its own. Each `jsonl` block and
// each `curl` is a step, and the quoted block after it is the reply. A paragraph that starts with "Break it" becomes a
// button, and the first code in its explanation must be in the reply. The browser's page leaves out other commands, the
// "Source" paragraphs, and what is between the two "terminal" comments. It adds each comment that starts with "page:".
import { readFileSync } from "node:fs";
import { readLessons } from "../../src/explain/lessons.ts";
import { root } from "../support/paths.ts";

export const tutorial = readFileSync(`${root}docs/wire.md`, "utf8");

const sections = tutorial.split(/^## \d+\. /m).slice(1);

/** Each lesson, with the fixture that it names, if it names one. */
export const sessions = readLessons(tutorial).map((lesson, index) => ({
  ...lesson,
  name: /^node dist\/cli\.js explain (\S+)$/m.exec(sections[index])?.[1],
  overHttp: lesson.steps[0].http !== undefined,
}));

const variable = /\b((?:STATE|QUESTION|SESSION|REFERENCE)\d?)\b/;

/** The real line with the page's words in capitals in it. What they stand for is added to `values`. */
export function asShown(real, shown, values) {
  const [before, name, after] = shown.split(variable);
  if (!name || !real.startsWith(before) || !real.endsWith(after)) return real;
  values[name] = real.slice(before.length, real.length - after.length);
  return shown;
}

export const asTyped = (typed, values) => typed.replace(variable, (name) => values[name]);
