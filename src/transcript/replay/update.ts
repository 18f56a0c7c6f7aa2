// Rewrites a transcript to say what the server said, keeping its notes and every placeholder that still fits.
import { at, isObject, isReply, messagesIn } from "../../client/message.ts";
import { isEventStream, type WireMessage, type WireResponse } from "../../client/wire.ts";
import type { Secrets } from "../../support/secrets.ts";
import { type Captures, listed, more, onTrial } from "../pattern.ts";
import { LineMaker } from "../record/volatile.ts";
import { CaptureNames, substitute } from "../substitute.ts";
import { messageOf } from "../threads.ts";
import { type Body, formatTranscript, type HttpPart, type Line, type Step, type Transcript } from "../transcript.ts";
import { accepts, formOf, kindOf, type ReplayCaptures } from "../varying.ts";
import { inOrderOf } from "./compare.ts";
import { byName, differences } from "./diff.ts";
import type { Playback, Played } from "./playback.ts";

/** `fresh` is `actual` as a new recording would write it. */
function merge(pattern: unknown, actual: unknown, fresh: unknown, captures: Captures): unknown {
  if (Array.isArray(pattern) && Array.isArray(actual) && Array.isArray(fresh)) {
    const wanted = listed(pattern);
    const named = byName(actual) && byName(wanted);
    const merged = actual.flatMap((element, index) => {
      const old = named ? named.get(at(element, "name") as string) : wanted[index];
      return old === undefined && wanted !== pattern ? [] : [merge(old, element, fresh[index], captures)];
    });
    return wanted === pattern ? merged : [...merged, more];
  }
  if (isObject(pattern) && isObject(actual) && isObject(fresh)) {
    const isOpen = pattern["..."] === more;
    const keys = Object.keys(actual).filter((key) => !isOpen || Object.hasOwn(pattern, key));
    const merged = Object.fromEntries(
      keys.map((key) => [key, merge(at(pattern, key), actual[key], fresh[key], captures)]),
    );
    return isOpen ? { ...merged, "...": more } : merged;
  }
  return pattern !== undefined && differences(pattern, actual, onTrial(captures)).length === 0 ? pattern : fresh;
}

function capturesIn(value: unknown): string[] {
  return JSON.stringify(value).match(/(?<=\{\{)\$[\w-]+(?=\}\})/g) ?? [];
}

class Reviser {
  readonly #valued = new Set<string>();
  readonly #maker: LineMaker;
  readonly #captures: Captures;

  /** The ids that the transcript captures, by their live values. */
  readonly #ids = new Map<string, string>();

  constructor({ steps }: Transcript, captures: ReplayCaptures, secrets: Secrets) {
    const names = new CaptureNames();
    this.#maker = new LineMaker(secrets, names);
    this.#captures = captures;
    for (const { line } of steps) {
      names.reserve(line);
      if (line.client) this.#maker.keepAsWritten(line.client);
      for (const name of Object.keys(line.seen ?? {})) this.#valued.add(`$${name}`);
    }
    for (const [name, live] of captures) {
      const kind = kindOf(name);
      if (kind === "uuid" && formOf(live) === "uuid") this.#maker.adopt(name, live);
      else if (kind === "id" || kind === "uuid" || (kind === "varies" && String(live).length >= 6))
        this.#ids.set(String(live), name);
    }
  }

  /** The message as a new recording would write it, but with the captures that the transcript has already. */
  #fresh(event: WireMessage): Line {
    return substitute(this.#maker.message(event), (value, isWhole) => {
      const name = this.#ids.get(String(value));
      return name && (!isWhole || this.#captures.get(name) === value) ? `{{${name}}}` : undefined;
    });
  }

  added(event: WireMessage): Line {
    return { ...this.#fresh(event), sse: undefined };
  }

  revised({ line, body }: Step, { head, event, missing }: Played): Line | undefined {
    const revised = { ...line };
    if (head?.kind === "response") revised.http = this.#head(line.http, head);
    if (event?.kind === "end" && line.code !== undefined) revised.code = event.code;
    if (missing) return line.http && { ...revised, server: null, sse: undefined, seen: undefined };
    if (event?.kind !== "message") return revised;
    const message = inOrderOf(body, event.message);
    const fresh = this.#fresh({
      ...event,
      message,
      text: message === event.message ? event.text : JSON.stringify(message),
    });
    revised.server = merge(body, typeof body === "string" ? event.text : message, fresh.server, this.#captures) as Body;
    if (event.exchange !== undefined && !event.sse?.id) revised.sse = undefined;
    const recorded = { ...line.seen, ...fresh.seen };
    const volatile = Object.values(fresh.seen ?? {});
    const seen = capturesIn([revised.server, revised.sse]).flatMap((name) => {
      const live = this.#captures.get(name);
      // An id that has changed its form, as from a number to a word, is recorded anew.
      const isOutdated = this.#ids.get(String(live)) === name && !accepts(name, live, this.#captures);
      const kept = isOutdated ? live : at(recorded, name.slice(1));
      // A capture written by hand gets its value, unless that could be anything, such as a credential.
      const value = kept ?? (volatile.includes(live) && !this.#valued.has(name) ? live : undefined);
      this.#valued.add(name);
      return value === undefined ? [] : [[name.slice(1), value]];
    });
    return { ...revised, seen: seen.length > 0 ? Object.fromEntries(seen) : undefined };
  }

  #head(http: HttpPart | undefined, { status, headers }: WireResponse): HttpPart {
    const fresh = this.#maker.headers(headers, "server");
    const entries = Object.entries(http?.headers ?? {}).map(([name, pattern]) => [
      name,
      merge(pattern ?? undefined, headers[name], fresh[name], this.#captures) ?? null,
    ]);
    return { status, headers: http?.headers && Object.fromEntries(entries) };
  }
}

/** A response's head belongs on its first line, whichever that now is. */
function withHeadsFirst(entries: { line: Line; exchange: number | undefined }[]): Line[] {
  const firsts = new Map<number | undefined, Line>();
  return entries.flatMap(({ line, exchange }) => {
    if (line.server === undefined || exchange === undefined) return [line];
    const first = firsts.get(exchange);
    if (!first) firsts.set(exchange, line);
    else if (line.http) [first.http, line.http] = [line.http, undefined];
    else if (first.server === null && !isEventStream(first.http?.headers)) {
      Object.assign(first, line, { http: first.http });
      return [];
    }
    return first && line.server === null ? [] : [line];
  });
}

function isFailure(message: unknown): boolean {
  const result = at(message, "result");
  // A task carries the outcome of its call.
  const isFailedTask = at(result, "taskId") !== undefined && (at(result, "status") === "failed" || isFailure(result));
  return at(message, "error") !== undefined || at(result, "isError") === true || isFailedTask;
}

function isSuccess(message: unknown): boolean {
  return at(message, "result") !== undefined && !isFailure(message);
}

function hasLostSuccess(step: Step, { event, head, missing }: Played): boolean {
  if (event?.kind === "end") return step.line.code === 0 && event.code !== 0;
  const written = messagesIn(messageOf(step));
  // A reply that has only its id stands for whatever the server answers.
  const isBlank = written.some((message) => message.method === undefined && !isReply(message));
  if (head?.kind === "response" && head.status >= 400 && (step.status ?? 200) < 400 && !isBlank) return true;
  if (missing) return written.some(isSuccess);
  const live = event?.kind === "message" ? messagesIn(inOrderOf(step.body, event.message)) : [];
  return written.some((message, index) => isSuccess(message) && isFailure(live[index]));
}

/** The lines that show a success where the server now fails. To write the failure down would make it pass. */
export function lostSuccesses({ played }: Playback): number[] {
  const differing = [...played].filter(([, { event, head, missing }]) => event || head || missing);
  return differing.filter(([step, outcome]) => hasLostSuccess(step, outcome)).map(([{ number }]) => number);
}

export function updatedTranscript(transcript: Transcript, playback: Playback, secrets: Secrets): string {
  const reviser = new Reviser(transcript, playback.captures, secrets);
  const extras = playback.extras.toReversed();
  const entries: { line: Line; exchange: number | undefined }[] = [];
  const addExtrasBefore = (order: number): void => {
    for (let extra = extras.at(-1); extra && extra.order < order; extra = extras.at(-1)) {
      const { event, exchange } = extra;
      entries.push({ line: { ...reviser.added(event as WireMessage), exchange }, exchange });
      extras.pop();
    }
  };
  for (const step of transcript.steps) {
    const played = playback.played.get(step);
    if (played) addExtrasBefore(played.order);
    const line = played ? reviser.revised(step, played) : { ...step.line };
    if (line) entries.push({ line, exchange: step.exchange });
  }
  addExtrasBefore(Infinity);
  return formatTranscript(transcript.header, withHeadsFirst(entries));
}
