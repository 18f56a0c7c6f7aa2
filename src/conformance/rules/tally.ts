// Counts each rule as passed, failed or not observed, and gathers what one exchange did wrong into one finding.

import type { Side, WireEvent } from "../../client/wire.ts";
import { clip } from "../../support/clip.ts";
import { type Fault, type Finding, findingOf, type Outcome } from "../report/report.ts";
import { type Revision, revisions } from "../shapes/revisions.ts";
import { clauseLink, type Rule, type RuleId, rules } from "./catalogue.ts";

export type Problem = string | false | undefined;
/**
 * Records that a rule was put to the test, and what was wrong if anything was. A rule of other revisions is skipped.
 * `subject` names the entry of a list that the problem is in, as in `tool "add"`.
 */
export type Check = (rule: RuleId, problem: Problem, subject?: string) => void;

/** A finding at the moment when it is made. */
export interface Found {
  side: Side;
  rule: Pick<Outcome, "id" | "level" | "summary" | "link">;
  finding: Finding;
}

export interface TallyOptions {
  /** Leaves out the other side's rules, and the time that they take. */
  only?: Side;
  /** Hears every finding, however many there are. Its last event is the one at fault. */
  onFinding?: (found: Found) => void;
  /** How many different findings of each rule the outcomes hold. Defaults to ten. */
  keptFindings?: number;
}

type Shown = (WireEvent | undefined)[];

interface Entry {
  findings: { faults: Fault[]; events: WireEvent[] }[];
  /** A key for each fault in those findings. */
  kept: Set<string>;
  omitted: number;
  revision?: Revision;
}

const keptFaults = 20_000;
/** Twice what any report shows of a message, so that a secret which is cut in two here is never shown. */
const keptCharacters = 20_000;

function shortened(event: WireEvent): WireEvent {
  if (event.kind !== "message" || event.text.length <= keptCharacters) return event;
  // A slice would keep the whole of the long text alive, so it is copied.
  return { ...event, message: undefined, text: structuredClone(clip(event.text, keptCharacters)) };
}

function heading(rule: Rule, revision: Revision | undefined): Found["rule"] {
  return { id: rule.id, level: rule.level, summary: rule.summary, link: clauseLink(rule, revision) };
}

export class Tally {
  readonly #options: TallyOptions;
  readonly #entries = new Map<RuleId, Entry>();
  /** The faults since the last flush, by the events that show them and then by rule. */
  readonly #pending = new Map<Shown, { revision: Revision | undefined; faults: Map<Rule, Map<string, Fault>> }>();

  constructor(options: TallyOptions = {}) {
    this.#options = options;
  }

  /** Where the revision is unknown, only the rules that all revisions share apply. */
  about(revision: Revision | undefined, ...shown: Shown): Check {
    return (id, problem, subject) => {
      // Nearly every call is about a rule that has been tested before, and finds nothing wrong.
      if (!problem && this.#entries.has(id)) return;
      const rule = rules.get(id) as Rule;
      if (rule.side !== (this.#options.only ?? rule.side)) return;
      if (revision ? !rule.revisions.includes(revision) : rule.revisions.length < revisions.length) return;
      if (!this.#entries.has(id)) this.#entries.set(id, { findings: [], kept: new Set(), omitted: 0 });
      if (!problem) return;
      const pending = this.#pending.get(shown) ?? { revision, faults: new Map() };
      const faults = pending.faults.get(rule) ?? new Map();
      pending.faults.set(rule, faults.set(`${subject}\n${problem}`, { subject, problem }));
      this.#pending.set(shown, pending);
    };
  }

  /** Turns the faults that were recorded since the last call into findings. */
  flush(): void {
    if (this.#pending.size === 0) return;
    const pending = [...this.#pending];
    this.#pending.clear();
    for (const [shown, { revision, faults }] of pending) {
      const events = [...new Set(shown)].filter((event) => event !== undefined);
      for (const [rule, byKey] of faults) {
        this.#keep(this.#entries.get(rule.id) as Entry, revision, byKey, events);
        this.#options.onFinding?.({
          side: rule.side,
          rule: heading(rule, revision),
          finding: findingOf([...byKey.values()], events),
        });
      }
    }
  }

  #keep(entry: Entry, revision: Revision | undefined, faults: Map<string, Fault>, events: WireEvent[]): void {
    const { findings, kept } = entry;
    // The same fault again adds nothing, unless it is on another line of a transcript.
    const line = events.at(-1)?.line;
    const fresh = [...faults].filter(([key]) => !kept.has(`${line}\n${key}`));
    if (fresh.length === 0) return;
    // The pages of a live server's list share a finding, so that one finding names every entry that it concerns.
    const isListed = line === undefined && fresh[0]?.[1].subject !== undefined;
    let finding = isListed ? findings.find((earlier) => earlier.faults[0]?.subject !== undefined) : undefined;
    if (!finding && findings.length < (this.#options.keptFindings ?? 10) && kept.size < keptFaults) {
      if (findings.length === 0) entry.revision = revision;
      finding = { faults: [], events: events.map(shortened) };
      findings.push(finding);
    }
    const taken = finding ? fresh.slice(0, keptFaults - kept.size) : [];
    if (taken.length < fresh.length) entry.omitted++;
    for (const [key, fault] of taken) {
      kept.add(`${line}\n${key}`);
      finding?.faults.push(fault);
    }
  }

  /** Every rule of one side, in the catalogue's order. */
  outcomes(side: Side): Outcome[] {
    return [...rules.values()]
      .filter((rule) => rule.side === side)
      .map((rule) => {
        const entry = this.#entries.get(rule.id);
        const findings = entry?.findings.map(({ faults, events }) => findingOf(faults, events)) ?? [];
        return {
          ...heading(rule, entry?.revision),
          ...(side === "client" && { side }),
          status: findings.length > 0 ? "failed" : entry ? "passed" : "not observed",
          findings,
          ...(entry?.omitted && { omitted: entry.omitted }),
        };
      });
  }
}
