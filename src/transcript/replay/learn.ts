// `replay --learn`: finds the values that differ from run to run, and makes them captures.
//
// In a first run, each word or number that differs from the transcript becomes a capture on trial, and later lines
// use it. A second run keeps the captures whose value changed again. One that came twice with the same new value is a
// real change: it is taken back, and reported.
import type { Target, WireMessage } from "../../client/wire.ts";
import type { Finding } from "../../conformance/report/report.ts";
import type { JsonObject } from "../../protocol/types.ts";
import { asText, escapeText, mapLeaves, mapStrings, onTrial } from "../pattern.ts";
import { isIdName } from "../record/echoes.ts";
import { CaptureNames, substitute } from "../substitute.ts";
import type { Body, Line, Step, Transcript } from "../transcript.ts";
import { formOf, isPresent, kindOf, type ReplayCaptures } from "../varying.ts";
import { compareMessage, describeMismatch, inOrderOf } from "./compare.ts";
import { generalise, isSameShape } from "./generalise.ts";
import type { Playback, PlayOptions } from "./playback.ts";
import { play } from "./player.ts";

interface Trial {
  name: string;
  recorded: string | number;
  live: string | number;
}

/** A shorter value turns up elsewhere by chance. */
const shortestFollowed = 6;

function withLine({ number, from, exchange, status }: Step, line: Line): Step {
  return { number, from, exchange, status, line, body: from && line[from] };
}

function hasVaried({ name, recorded, live }: Trial, again: unknown): boolean {
  // Two runs may fall within one second.
  if (kindOf(name) === "now" && isPresent(live)) return true;
  if (again === undefined || again === live) return false;
  // A whole text was captured because it was worded differently. If it now keeps its wording, that was a real change.
  const [before, first, second] = [asText(recorded), asText(live), asText(again)];
  return isSameShape(before, first) || !isSameShape(first, second) || !/\s/.test(first + second);
}

export class Learner {
  readonly #transcript: Transcript;
  readonly #names = new CaptureNames();
  readonly #numbersSent = new Set<unknown>();
  readonly #trials: Trial[] = [];
  /** The latest trial for each recorded value. */
  readonly #byValue = new Map<string, Trial>();
  /** The steps that differ from the transcript's, by line number. */
  readonly #changed = new Map<number, Step>();
  readonly #mismatches = new Map<unknown, Step>();

  constructor(transcript: Transcript) {
    this.#transcript = transcript;
    for (const { line } of transcript.steps) {
      this.#names.reserve(line);
      mapLeaves(line.client, (leaf) => typeof leaf === "number" && this.#numbersSent.add(String(leaf)));
    }
  }

  /** What to play the first run with. */
  readonly hooks: Pick<PlayOptions, "prepare" | "onDifference"> = {
    prepare: (step) => this.#prepare(step),
    onDifference: (step, event, captures) => this.#generalise(step, event, captures),
  };

  /** Makes the second run, if one is needed. `lines` is absent if the transcript is right as it is. */
  async conclude(first: Playback, target: Target, options: PlayOptions) {
    const steps = this.#transcript.steps.map((step) => this.#changed.get(step.number) ?? step);
    const second = this.#trials.length > 0 ? await play({ ...this.#transcript, steps }, target, options) : undefined;
    const varying = this.#trials.filter((trial) => hasVaried(trial, second?.captures.get(trial.name)));
    const steady = new Map(this.#trials.map(({ name, recorded }): [string, unknown] => [name, recorded]));
    for (const { name } of varying) steady.delete(name);
    // An id that came again is stored data, so the recorder need not have captured it.
    const stored = [...first.captures].filter(
      ([name, value]) => /^(uuid|id)$/.test(kindOf(name) ?? "") && value === first.captures.recorded(name),
    );
    for (const [name, value] of stored) steady.set(name, value);
    const final = new Map(steps.map((step) => [step.number, withLine(step, withoutCaptures(step.line, steady))]));
    const findings = first.findings.flatMap((finding): Finding[] => {
      const event = finding.events.at(-1) as WireMessage;
      const step =
        finding.message.startsWith("The server's answer") && final.get(this.#mismatches.get(event)?.number ?? 0);
      if (!step) return [finding];
      const found = compareMessage(step, event, onTrial(first.captures));
      return found.length > 0 ? [{ ...finding, message: describeMismatch(found, step.body, event.message) }] : [];
    });
    const lines = varying.length + stored.length > 0 ? [...final.values()].map(({ line }) => line) : undefined;
    return { lines, findings, varying: varying.length, stored: stored.length };
  }

  #prepare(step: Step): Step {
    if (this.#byValue.size === 0) return step;
    const line = substitute(step.line, (value, isWhole, key) => {
      const trial = this.#byValue.get(String(value));
      if (!trial || (isWhole && trial.recorded !== value)) return undefined;
      // Two times may be equal by chance, so the server's are learnt one by one.
      if (step.from === "server" && kindOf(trial.name) === "now") return undefined;
      const isFollowed = String(value).length >= shortestFollowed || (step.from === "client" && isIdName(key));
      return isFollowed ? `{{${trial.name}}}` : undefined;
    });
    const prepared = withLine(step, line);
    this.#changed.set(step.number, prepared);
    return prepared;
  }

  #generalise(step: Step, event: WireMessage, captures: ReplayCaptures): void {
    this.#mismatches.set(event, step);
    const { body, line } = step;
    if (typeof body === "string") return;
    const seen: JsonObject = {};
    const server = generalise(body, inOrderOf(body, event.message), captures, (before, now, isWhole) => {
      const isNumber = !isWhole && this.#numbersSent.has(before) && String(Number(now)) === now;
      const [recorded, live] = isNumber ? [Number(before), Number(now)] : [before, now];
      const form = formOf(recorded) === formOf(live) ? formOf(live) : undefined;
      const kind = form === "uuid" ? "uuid" : form && isPresent(live) ? "now" : "varies";
      const known = this.#byValue.get(String(recorded));
      const isSame = known?.recorded === recorded && known.live === live && kind !== "now";
      if (isSame && String(live).length >= shortestFollowed) return `{{${known.name}}}`;
      const trial = { name: `$${this.#names.next(kind)}`, recorded, live };
      this.#trials.push(trial);
      this.#byValue.set(String(recorded), trial);
      seen[trial.name.slice(1)] = recorded;
      captures.set(trial.name, live);
      return `{{${trial.name}}}`;
    }) as Body;
    this.#changed.set(step.number, withLine(step, { ...line, server, seen: { ...line.seen, ...seen } }));
  }
}

/** The line with these values in place of their captures. */
function withoutCaptures({ seen, ...line }: Line, values: Map<string, unknown>): Line {
  const restore = (text: string): unknown =>
    text.startsWith("{{") && typeof values.get(text.slice(2, -2)) === "number"
      ? values.get(text.slice(2, -2))
      : text.replace(/\{\{(\$\w+)\}\}/g, (all, name) =>
          values.has(name) ? escapeText(asText(values.get(name))) : all,
        );
  const kept = Object.entries(seen ?? {}).filter(([name]) => !values.has(`$${name}`));
  return {
    ...line,
    client: mapStrings(line.client, restore) as Body,
    server: mapStrings(line.server, restore) as Body,
    http: mapStrings(line.http, (text) => String(restore(text))) as Line["http"],
    seen: kept.length > 0 ? Object.fromEntries(kept) : undefined,
  };
}
