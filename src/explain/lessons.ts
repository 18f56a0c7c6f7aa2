// Reads docs/wire.md as the lessons of `barewire learn`, so that the manual and the page cannot differ.
// The comment at the top of tests/docs/tutorial.ts says how it is laid out.

export interface Message {
  /** Present for a step over HTTP. `headers` has one to a line. */
  http?: { method: string; headers: string };
  body: string;
}

export interface Step extends Message {
  /** The paragraphs that lead up to it. */
  prose: string[];
  /** What a reader at a terminal types, and the lines that they then see. */
  typed: string;
  shown: string[];
  /** One change that makes the server refuse the message, and why it does. */
  breakage?: { from: string; to: string; why: string };
}

export interface Lesson {
  title: string;
  steps: Step[];
  closing: string[];
}

function readCurl(command: string): Message {
  const headers = Array.from(command.matchAll(/-H (['"])(.*?)\1/g), ([, , header]) => header?.replace("$", ""));
  const [, method = "POST"] = /-X (\w+)/.exec(command) ?? [];
  return { http: { method, headers: headers.join("\n") }, body: /-d '(.*)'/.exec(command)?.[1] ?? "" };
}

function readLesson(section: string): Lesson {
  const [heading = "", ...blocks] = section.trim().split(/\n{2,}/);
  const steps: Step[] = [];
  let prose: string[] = [];
  for (const block of blocks) {
    const last = steps.at(-1);
    const [, language, typed] = /^```(\w+)\n(.*)\n```$/s.exec(block) ?? [];
    const paragraph = block.replaceAll("\n", " ").replace(/\[([^\]]+)\]\([^)]+\)/g, "$1");
    const [, from, to = "", why = ""] = /^\*\*Break it\.\*\* Change `(.+?)` to `(.+?)`\. (.*)/.exec(paragraph) ?? [];
    if (typed !== undefined) {
      if (language === "sh" && !typed.startsWith("curl ")) continue;
      steps.push({ prose, typed, shown: [], ...(language === "sh" ? readCurl(typed) : { body: typed }) });
      prose = [];
    } else if (last && block.startsWith("> ```")) last.shown = block.replace(/^> ?/gm, "").split("\n").slice(1, -1);
    else if (last && from) last.breakage = { from, to, why };
    else if (!block.startsWith("Source: ")) prose.push(paragraph);
  }
  return { title: heading.replace(/^\d+\. /, ""), steps, closing: prose };
}

export function readLessons(markdown: string): Lesson[] {
  const forPage = markdown
    .replace(/^<!-- terminal -->$.*?^<!-- \/terminal -->$/gms, "")
    .replace(/^<!-- page: (.*?) -->$/gms, "$1");
  return forPage
    .split(/^## /m)
    .filter((section) => /^\d+\. /.test(section))
    .map(readLesson);
}

/** The step's message with its breakage made. It gets an id of its own, so that it is wrong in one way only. */
export function broken({ http, body, breakage }: Step): Message {
  const change = (text: string): string => (breakage ? text.replace(breakage.from, () => breakage.to) : text);
  const isInHeaders = breakage && http?.headers.includes(breakage.from);
  const renumbered = body.replace(/"id":(\d+)/, (_, id) => `"id":${100 + Number(id)}`);
  return {
    http: http && { ...http, headers: change(http.headers) },
    body: isInHeaders ? renumbered : change(renumbered),
  };
}
