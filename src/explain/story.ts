// A session as it is told to a reader. The terminal and the page both show this, and every string in it is safe to print.
import type { Side } from "../client/wire.ts";

export type Kind = "request" | "notification" | "result" | "error" | "batch" | "malformed" | "http" | "end" | "note";

/** One line of the transcript. Entries refer to each other by index. */
export interface Entry {
  /** Counts from the start of the session, so it stays the same when a live view drops its oldest entries. */
  index: number;
  line: number;
  /** Absent for a note. */
  from?: Side;
  kind: Kind;
  /** Such as `tools/call add`. */
  label: string;
  id?: string;
  /** The part of the message that differs from others of its kind, shortened. */
  gist?: string;
  /** The HTTP method or status. */
  http?: string;
  /** HTTP headers and SSE fields, one to a line. */
  head?: string;
  text?: string;
  /** The transcript holds exact text, which must not be laid out as JSON. */
  raw?: true;
  /** How many characters a live view left off the end of the text. */
  cut?: number;
  ms?: number;
  /** What it answers, or the request that it is about. */
  parent?: number;
  /** Its answer. */
  reply?: number;
  /** For a request that brings answers: the result that asked for them. */
  question?: number;
  /** For a result that asks for input: the latest request that brought the answers. */
  retry?: number;
  /** For a request without an answer: what became of it. A subscription stays `open` by design. */
  fate?: "waiting" | "open" | "cancelled" | "no reply";
  /** It is the client's probe for the modern era, or an answer to that, and the client went on to `initialize`. */
  probe?: true;
  /** For an answer: how many milliseconds after its request it came. */
  took?: number;
  note?: string;
  /** Indexes into the story's clauses: what the message means, and the rules that the transcript says it shows. */
  meanings: number[];
  rules?: number[];
  faults?: Fault[];
}

/** A sentence about the protocol, and where the specification says so. */
export interface Clause {
  /** A rule's id. */
  name?: string;
  text: string;
  link?: string;
}

export interface Fault {
  /** Who broke the rule. */
  side: Side;
  /** A broken MUST. Anything else is advice. */
  failed: boolean;
  message: string;
  /** An index into the story's clauses. */
  rule: number;
}

export interface Summary {
  title: string;
  note?: string;
  /** The transport, revisions, size and length. */
  facts: string[];
  verdict: string;
}

export interface Story extends Summary {
  /** In order and without gaps. In a live view the first need not have index 0. */
  entries: Entry[];
  clauses: Clause[];
}

export function entryAt(entries: Entry[], index: number | undefined): Entry | undefined {
  return index === undefined ? undefined : entries[index - (entries[0]?.index ?? 0)];
}

/** The position of the first entry whose index, or line, is at least this. The entries are in order, with any gaps. */
export function positionOf(entries: Entry[], least: number, by: "index" | "line" = "index"): number {
  let [low, high] = [0, entries.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((entries[middle] as Entry)[by] < least) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Whether someone who is looking for what went wrong should see this entry. */
export function isProblem({ kind, http = "", fate, faults, probe }: Entry): boolean {
  if (kind === "malformed" || faults) return true;
  // To refuse or ignore the probe is how a legacy server shows its era.
  return !probe && (kind === "error" || fate === "no reply" || /^[45]\d\d$/.test(http));
}

/** Such as `Failed` or `Client advice`. A finding that names no side is the server's. */
export function faultName({ side, failed }: Fault): string {
  if (side === "client") return failed ? "Client's fault" : "Client advice";
  return failed ? "Failed" : "Advice";
}

export function duration(ms: number): string {
  return ms >= 1000 ? `${(ms / 1000).toFixed(2)} s` : `${Number(ms.toFixed(ms < 100 ? 1 : 0))} ms`;
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** At most `length` characters. The middle goes, because long names and URIs often differ only at their end. */
export function clipMiddle(text: string, length: number): string {
  if (text.length <= length) return text;
  const tail = Math.floor((length - 1) / 2);
  return `${text.slice(0, length - 1 - tail)}…${text.slice(-tail)}`.replace(/\p{Cs}/gu, "");
}
