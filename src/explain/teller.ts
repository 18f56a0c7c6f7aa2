// Tells a session step by step: the narrator says what each step means, and the judge which rules it breaks.
// A file, a live view and the tutorial all go through here, so it imports nothing from Node.
import type { Transport, WireEvent } from "../client/wire.ts";
import type { Outcome } from "../conformance/report/report.ts";
import { lineOf, tally } from "../conformance/report/terminal.ts";
import { Judge } from "../conformance/rules/judge.ts";
import type { Found } from "../conformance/rules/tally.ts";
import type { Revision } from "../conformance/shapes/revisions.ts";
import { safeLine } from "../support/terminal.ts";
import { StepEvents } from "../transcript/events.ts";
import type { Step } from "../transcript/transcript.ts";
import { Clauses } from "./meanings.ts";
import { Narrator } from "./narrator.ts";
import { counted, duration, type Entry, type Fault, positionOf, type Summary } from "./story.ts";
import { restsOn, type Unknown } from "./unknown.ts";

const transportNames = { stdio: "stdio", http: "HTTP", ws: "WebSocket", memory: "in memory" };

/** The rules that a response breaks by lacking a header. A transcript lists only some headers, and says `null` for none. */
const neededHeaders: Record<string, string> = {
  "http-buffering": "x-accel-buffering",
  "auth-challenge": "www-authenticate",
};

export class Teller {
  /** A live view removes the oldest of these. */
  readonly entries: Entry[] = [];
  readonly clauses: Clauses = new Clauses();
  readonly #transport: Transport;
  readonly #onChange: (entry: Entry) => void;
  readonly #judge: Judge;
  #narrator = new Narrator(this.clauses);
  #events = new StepEvents();
  readonly #revisions = new Set<Revision>();
  readonly #unknown = new WeakMap<Entry, Unknown>();
  /** For a response: the rules about headers that its line says enough to judge. */
  readonly #provable = new WeakMap<Entry, string[]>();
  /** Each rule that is certainly broken, with its latest fault. */
  readonly #brokenRules = new Map<string, Fault[]>();
  #count = 0;
  /** No request before this index is still waiting. */
  #givenUpTo = 0;
  #messages = 0;
  #times: { first: number; last: number } | undefined;

  /** `onChange` hears of each entry that changes after it was added. */
  constructor(transport: Transport, onChange: (entry: Entry) => void = () => {}) {
    this.#transport = transport;
    this.#onChange = onChange;
    this.#judge = new Judge(transport, { onFinding: (found) => this.#mark(found) });
  }

  add(step: Step): Entry {
    const events = this.#events.of(step);
    const { entry, changed, unknown, stated } = this.#narrator.add(step, events, this.#count++);
    this.entries.push(entry);
    for (const other of changed) if (other) this.#onChange(other);
    if (stated) this.#revisions.add(stated);
    if (unknown) this.#unknown.set(entry, unknown);
    if (entry.text !== undefined) this.#messages++;
    if (entry.ms !== undefined) this.#times = { first: this.#times?.first ?? entry.ms, last: entry.ms };
    const headers = step.from === "server" && step.line.http?.headers;
    const provable = headers ? Object.entries(neededHeaders).filter(([, name]) => headers[name] !== undefined) : [];
    if (provable.length > 0) this.#provable.set(entry, provable.flat());
    for (const event of events) this.#judge.see(event);
    if (step.line.end === "server" && step.exchange === undefined) this.#giveUpWaiting();
    return entry;
  }

  /** Says that the next step belongs to a new connection to the same server. */
  reconnect(): void {
    this.#judge.nextLink();
    this.#giveUpWaiting();
    this.#narrator = new Narrator(this.clauses);
    this.#events = new StepEvents();
    this.#times = undefined;
  }

  finish(): void {
    this.#judge.finish();
    this.#giveUpWaiting();
  }

  summary(): Pick<Summary, "facts" | "verdict"> {
    const certain = (outcome: Outcome): Outcome =>
      outcome.status === "failed" && !this.#brokenRules.has(outcome.id)
        ? { ...outcome, status: "not observed" }
        : outcome;
    const byClient = this.#judge.outcomes("client").filter(({ id }) => this.#brokenRules.has(id)).length;
    const { first = 0, last = 0 } = this.#times ?? {};
    return {
      facts: [
        transportNames[this.#transport],
        ...this.#revisions,
        counted(this.#messages, "message"),
        ...(last > first ? [duration(last - first)] : []),
      ],
      verdict:
        `Rules: ${tally(this.#judge.outcomes("server").map(certain))}.` +
        (byClient > 0 ? ` The client broke ${counted(byClient, "rule")}.` : ""),
    };
  }

  #giveUpWaiting(): void {
    for (const entry of this.entries.slice(positionOf(this.entries, this.#givenUpTo))) {
      if (entry.fate !== "waiting") continue;
      entry.fate = "no reply";
      this.#onChange(entry);
    }
    this.#givenUpTo = this.#count;
  }

  /** The last entry whose line is not after this one. */
  #entryOf(line = Infinity): Entry | undefined {
    return this.entries[positionOf(this.entries, line + 1, "line") - 1];
  }

  #mark({ side, rule, finding }: Found): void {
    const entry = this.#entryOf(lineOf(finding));
    if (!entry) return;
    const isProvable = ({ line }: WireEvent): boolean =>
      this.#provable.get(this.#entryOf(line) ?? entry)?.includes(rule.id) ?? false;
    if (neededHeaders[rule.id] && !finding.events.some(isProvable)) return;
    const cited = { side, failed: rule.level === "must", rule: this.clauses.broken(rule) };
    const unknown = this.#unknown.get(entry);
    // A finding has a line for each fault.
    for (const message of finding.message.split("\n").map(safeLine)) {
      const isKnown = entry.faults?.some((other) => other.rule === cited.rule && other.message === message);
      if (isKnown || (unknown && restsOn(unknown, message))) continue;
      // A server that breaks a rule tends to do so in every reply, and those can share one list.
      const latest = this.#brokenRules.get(rule.id);
      const isRepeat = latest?.[0]?.message === message && latest[0].rule === cited.rule;
      const alone = isRepeat ? latest : [{ ...cited, message }];
      this.#brokenRules.set(rule.id, alone);
      entry.faults = entry.faults ? entry.faults.concat(alone) : alone;
      this.#onChange(entry);
    }
  }
}
