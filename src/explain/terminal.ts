// A story as an annotated sequence, with the client on the left and the server on the right.
import { clip } from "../support/clip.ts";
import type { Paint } from "../support/terminal.ts";
import { indented } from "./json.ts";
import { type Clause, clipMiddle, counted, duration, type Entry, type Fault, faultName, type Story } from "./story.ts";

export interface TerminalOptions {
  columns: number;
  paint: Paint;
  /** Whole messages, and every meaning at every message. */
  verbose?: boolean;
  /** Each entry's text in turn, if the texts have been taken out of the story. */
  texts?: Iterator<string>;
}

type Style = Parameters<Paint>[0];

const styles: Partial<Record<Entry["kind"], Style>> = {
  request: "cyan",
  result: "green",
  error: "red",
  malformed: "red",
  end: "dim",
};

const listedPerRule = 10;

/** Breaks at spaces, so that a link stays whole. */
function wrap(text: string, width: number): string[] {
  if (text.length < width && !text.includes("\n")) return [text];
  return text.split("\n").flatMap((paragraph) => {
    const lines: string[] = [];
    for (const word of paragraph.split(" ")) {
      const last = lines.at(-1);
      if (last !== undefined && last.length + word.length < width) lines[lines.length - 1] = `${last} ${word}`;
      else lines.push(word);
    }
    return lines;
  });
}

function arrow(entry: Entry, width: number, paint: Paint): string {
  const { from, kind, http, label, id, took, fate } = entry;
  const shaft = kind === "request" || kind === "batch" ? "─" : "╌";
  const aside = [id && `id ${id}`, took !== undefined && duration(took), fate].filter(Boolean).join(", ");
  const name = clipMiddle([http, label].filter(Boolean).join(" "), Math.max(20, width - aside.length - 10));
  const words = aside ? `${name} (${aside})` : name;
  const rest = shaft.repeat(Math.max(1, width - words.length - 5));
  const [before, after] = from === "client" ? [`├${shaft}${shaft}`, `${rest}>│`] : [`│<${shaft}`, `${shaft}${rest}┤`];
  const style = styles[kind];
  return `${before} ${paint("bold", style ? paint(style, name) : name)}${words.slice(name.length)} ${after}`;
}

function wholeMessage({ head, raw }: Entry, text: string | undefined): string[] {
  const body = text && !raw ? indented(text) : text;
  return [head, body].flatMap((part) => (part ? part.split("\n") : []));
}

export function* terminalLines(story: Story, { columns, paint, verbose, texts }: TerminalOptions): Generator<string> {
  const { title, note, facts, verdict, entries, clauses } = story;
  const total = Math.max(40, Math.min(columns, 110));
  const lineWidth = Math.max(4, String(entries.at(-1)?.line ?? 0).length);
  const timeWidth = entries.some(({ ms }) => ms !== undefined) ? 9 : 0;
  const gutter = (line: string, time = ""): string =>
    paint("dim", `${line.padStart(lineWidth)}${timeWidth ? time.padStart(timeWidth) : ""} `);
  const width = total - lineWidth - timeWidth - 4;
  const margin = `${" ".repeat(lineWidth + timeWidth)} │`;
  const explained = new Set<number>();
  const linked = new Set<string | undefined>();

  /** A sign before our words sets them apart from the wire's. */
  function* say(sign: string, text: string, style?: Style): Generator<string> {
    for (const [number, line] of wrap(text, width - 5).entries()) {
      const signed = `${number === 0 ? sign : " "} ${line}`;
      yield `${margin}   ${style ? paint(style, signed) : signed}`;
    }
  }
  function* cite({ name, text, link }: Clause): Generator<string> {
    yield* say("§", name ? `Rule ${name}: ${text}` : text, "dim");
    if (link && !linked.has(link)) yield* say(" ", link, "dim");
    linked.add(link);
  }
  const verdictOf = (fault: Fault): [string, Style] => [
    faultName(fault).toUpperCase(),
    fault.failed ? "red" : "yellow",
  ];

  yield* wrap(title, total).map((line) => paint("bold", line));
  if (note) yield* wrap(note, total);
  yield paint("dim", facts.join(" · "));
  yield "";
  yield `${gutter("line", "time")}${paint("bold", `client${"server".padStart(width - 4)}`)}`;
  for (const entry of entries) {
    const { from, line, ms, gist, meanings, rules = [], faults, question } = entry;
    if (verbose) linked.clear();
    if (from) yield gutter(String(line), ms === undefined ? "" : duration(ms)) + arrow(entry, width, paint);
    const brief = gist ? [clip(gist, width - 3)] : [];
    const content = verbose ? wholeMessage(entry, texts?.next().value ?? entry.text) : brief;
    for (const text of content) yield `${margin}   ${text}`;
    if (question !== undefined) yield* say("↑", `Answers the question at line ${entries[question]?.line}.`, "dim");
    if (entry.note) yield* say("»", entry.note, "yellow");
    let isAnnotated = entry.note !== undefined;
    for (const clause of [...meanings, ...rules]) {
      if (explained.has(clause) && !verbose) continue;
      explained.add(clause);
      isAnnotated = true;
      yield* cite(clauses[clause] as Clause);
    }
    for (const fault of faults ?? []) {
      const [word, style] = verdictOf(fault);
      yield* say("!", `${word}: ${fault.message}`, style);
      if (explained.has(fault.rule) && !verbose) continue;
      explained.add(fault.rule);
      linked.delete(clauses[fault.rule]?.link);
      yield* cite(clauses[fault.rule] as Clause);
    }
    if (isAnnotated || faults) yield margin;
  }
  yield "";
  yield verdict;
  const counts = new Map<string | undefined, number>();
  for (const { line, faults } of entries) {
    for (const fault of faults ?? []) {
      const rule = clauses[fault.rule]?.name;
      const count = (counts.get(rule) ?? 0) + 1;
      counts.set(rule, count);
      const [word, style] = verdictOf(fault);
      if (count <= listedPerRule) yield `  ${paint(style, word)} line ${line}, ${rule}: ${fault.message}`;
    }
  }
  for (const [rule, count] of counts)
    if (count > listedPerRule) yield `  ${rule} has ${counted(count - listedPerRule, "more finding")}, marked above.`;
}
