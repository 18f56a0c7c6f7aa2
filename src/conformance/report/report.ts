// What `check` and `replay` found. The terminal, JSON and JUnit writers all start from this.

import type { WireEvent } from "../../client/wire.ts";
import type { Secrets } from "../../support/secrets.ts";

/** Only a failed `must` fails a run. */
export type Level = "must" | "should" | "advice";
export type Status = "passed" | "failed" | "not observed";

/** One thing that is wrong. */
export interface Fault {
  /** The entry of a list that it is in, as in `tool "add"`. */
  subject?: string;
  problem: string;
}

export interface Finding {
  /** What was wrong this time, a line for each problem. It may quote the server: the writers make that safe. */
  message: string;
  /** The same, one by one. Absent where the message is one problem without a subject. */
  faults?: Fault[];
  /** The events that show it, oldest first. The last is the one at fault. */
  events: WireEvent[];
  /** The transcript line that it concerns, where no event has one. */
  line?: number;
  /** The baseline has it too. */
  known?: true;
}

/** The verdict on one rule, or on whether a server matched a transcript. */
export interface Outcome {
  id: string;
  level: Level;
  /** Absent for the server's rules. */
  side?: "client";
  /** The rule, in one sentence. */
  summary: string;
  /** The clause of the specification. */
  link?: string;
  status: Status;
  findings: Finding[];
  /** How many more findings there were than are kept. */
  omitted?: number;
  /** The baseline has every one of its findings, so it fails no run. */
  known?: true;
}

/** One checked server, or one replayed transcript. */
export interface Suite {
  name: string;
  /** Lines for the reader, such as the revisions that the server speaks. */
  notes?: string[];
  ms: number;
  outcomes: Outcome[];
}

export interface Report {
  command: "check" | "replay";
  target: string;
  suites: Suite[];
}

/** `tool "a"` and `tool "b"` become `The tools "a", "b"`. */
function nameAll(subjects: string[]): string {
  const kind = subjects[0]?.split(" ")[0] as string;
  const names = subjects.map((subject) => subject.slice(kind.length + 1));
  return `The ${kind}${names.length > 1 ? "s" : ""} ${names.join(", ")}`;
}

/** Says each problem once, after the names of all the entries that have it. */
export function findingOf(faults: Fault[], events: WireEvent[]): Finding {
  const [first] = faults;
  if (first && faults.length === 1 && first.subject === undefined) return { message: first.problem, events };
  const groups = new Map<string, { problem: string; subjects: string[] }>();
  for (const { subject, problem } of faults) {
    const key = `${subject?.split(" ")[0]} ${problem}`;
    const group = groups.get(key) ?? { problem, subjects: [] };
    if (subject !== undefined) group.subjects.push(subject);
    groups.set(key, group);
  }
  const lines = [...groups.values()].map(({ problem, subjects }) =>
    subjects.length > 0 ? `${nameAll(subjects)}: ${problem}` : problem,
  );
  return { message: lines.join("\n"), faults: [...faults], events };
}

export function isFailure({ level, status, known }: Outcome): boolean {
  return level === "must" && status === "failed" && !known;
}

export function exitStatus({ suites }: Report): 0 | 1 {
  return suites.some((suite) => suite.outcomes.some(isFailure)) ? 1 : 0;
}

/** A copy in which each credential is hidden, also where it occurs before the place that shows it to be one. */
export function withoutSecrets<Found extends Report | Outcome>(report: Found, secrets: Secrets): Found {
  const json = JSON.stringify(report, function (key, value) {
    // The writers use only a message's text, so its parsed form is left out.
    if (key === "message" && this.kind === "message") return undefined;
    if (typeof value === "string") secrets.notice(value);
    return value;
  });
  return JSON.parse(json, (_, value) => (typeof value === "string" ? secrets.hide(value) : value));
}
