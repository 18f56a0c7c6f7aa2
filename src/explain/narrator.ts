// Turns each step of one connection into an entry, linked to the request that it belongs to.
import { at, declaredRevision, idKey, isReply, messagesIn, stringAt } from "../client/message.ts";
import { parseJson, type WireEvent } from "../client/wire.ts";
import { Recent } from "../conformance/rules/values.ts";
import { asLegacy, lastLegacy, modern, type Revision } from "../conformance/shapes/revisions.ts";
import { clip } from "../support/clip.ts";
import { safeLine, safeText } from "../support/terminal.ts";
import { asText, fill, mapStrings } from "../transcript/pattern.ts";
import { Threads } from "../transcript/threads.ts";
import type { Step } from "../transcript/transcript.ts";
import { type HttpStart, stepCaption } from "./caption.ts";
import { type Clauses, httpTopics, messageTopics } from "./meanings.ts";
import { type Repeated, Rounds, repeatedPart } from "./rounds.ts";
import { clipMiddle, type Entry } from "./story.ts";
import { type Unknown, unknownIn } from "./unknown.ts";

/** What later steps need to know of an earlier one. */
interface Told {
  entry: Entry;
  method?: string;
  revision: Revision;
  repeated?: Repeated;
}

export interface Narration {
  entry: Entry;
  /** The earlier entries that this one has changed, by answering or cancelling them. */
  changed: (Entry | undefined)[];
  /** What the placeholders in its message leave unknown, if anything. */
  unknown?: Unknown;
  /** The revision that this step shows to be agreed, or answered in. */
  stated?: Revision;
}

const short = (text: string, length: number): string => safeLine(clip(text, length));
const shortId = (id: unknown): string => short(JSON.stringify(id), 50);

/** Raw text may nest deeper than `JSON.stringify` can follow. It is then left unread, as `null`. */
function readRaw(text: string): unknown {
  const message = parseJson(text);
  try {
    JSON.stringify(message);
    return message;
  } catch {
    return null;
  }
}

export class Narrator {
  readonly #clauses: Clauses;
  readonly #threads = new Threads();
  readonly #rounds = new Rounds();
  readonly #told = new WeakMap<Step, Told>();
  /** The unanswered requests of each side, by id. */
  readonly #requests = { client: new Recent<string, Told>(), server: new Recent<string, Told>() };
  readonly #seen = new Recent<string, unknown>();
  /** Whether the current step shows a placeholder as it is written. */
  #showsPlaceholder = false;
  /** The latest `server/discover` and what answers it, until the client falls back to `initialize`. */
  #discovery: Entry[] = [];
  #session: Revision | undefined;
  #latest: Revision = lastLegacy;

  constructor(clauses: Clauses) {
    this.#clauses = clauses;
  }

  /** `events` are those that the step stands for. */
  add(step: Step, events: WireEvent[], index: number): Narration {
    const { from, number: line, body } = step;
    const { note, rules, ms, optional, seen } = step.line;
    this.#showsPlaceholder = false;
    for (const [name, value] of Object.entries(seen ?? {})) this.#seen.set(`$${name}`, value);
    const start = events.find((event): event is HttpStart => event.kind === "request" || event.kind === "response");
    const sent = events.find((event) => event.kind === "message");
    // Without a placeholder, the event holds the step's own message, already written as text.
    const isPlain = sent === undefined || sent.message === body;
    const shown = isPlain ? sent?.message : this.#show(body);
    const text = isPlain ? sent?.text : asText(shown);
    const raw = typeof shown === "string" || undefined;
    const message = raw ? readRaw(text as string) : shown;
    const unknown = isPlain ? undefined : unknownIn(body, (name) => this.#seen.has(name));
    const parent = this.#parentOf(step, message);
    const { revision, stated } = this.#revisionOf(message, parent);
    const { kind, label, gist, topic } = stepCaption(step, start, message, text);
    const id = at(message, "id");
    // The members that are filled in later are here too, so that all entries have one compact shape in memory.
    const entry: Entry = {
      index,
      line,
      from,
      kind,
      label: safeLine(clipMiddle(label, 160)),
      id: id === undefined ? undefined : shortId(id),
      gist: gist ? short(gist, 200) : undefined,
      http:
        start &&
        short(start.kind === "request" ? `${start.method} ${start.path ?? ""}`.trim() : `${start.status}`, 100),
      head: this.#headOf(step, start),
      text: text && (raw ? safeText(text) : safeLine(text)),
      raw,
      ms,
      parent: parent?.entry.index,
      reply: undefined,
      took: undefined,
      faults: undefined,
      probe: parent?.entry.probe,
      fate: kind === "request" ? "waiting" : undefined,
      note: note && safeText(note),
      meanings: [],
      rules: rules?.map((rule) => this.#clauses.rule(rule, revision)),
    };

    const isCall = from === "client" && kind === "request";
    const round = isCall ? this.#rounds.seeRequest(entry, message) : {};
    const details = start ? httpTopics(start, parent?.method, parent?.entry.head?.includes("mcp-session-id: ")) : [];
    const main = topic ? [topic] : text === undefined ? [] : messageTopics(kind, message, parent?.method);
    if (round.topic) main.unshift(round.topic);
    if (kind === "http" && !topic && details.length === 0) details.push("http");
    if (this.#showsPlaceholder) details.push("placeholder");
    if (optional) details.push("optional");
    entry.meanings = this.#clauses.meanings([...main, ...details], revision);

    const told = { entry, method: stringAt(message, "method"), revision, repeated: undefined } as Told;
    if (isCall) told.repeated = repeatedPart(message);
    if (from === "client") this.#told.set(step, told);
    if (from && kind === "request") this.#requests[from].set(idKey(id), told);
    if (parent) this.#link(parent, told, message);
    return { entry, changed: [parent?.entry, round.question, ...this.#markProbe(told)], unknown, stated };
  }

  /** Only the fallback shows that a `server/discover` was a probe. Returns the entries that it marks. */
  #markProbe({ entry, method }: Told): Entry[] {
    const [request] = this.#discovery;
    if (entry.from === "client" && method === "server/discover") this.#discovery = [entry];
    else if (request && entry.parent === request.index) this.#discovery.push(entry);
    if (entry.from !== "client" || method !== "initialize") return [];
    for (const earlier of this.#discovery) earlier.probe = true;
    return this.#discovery.splice(0);
  }

  /** A capture becomes its recorded value. Any other placeholder stays as it is written. */
  #show(value: unknown): unknown {
    return mapStrings(value, (text) =>
      fill(text, (name) => {
        if (this.#seen.has(name)) return this.#seen.get(name);
        this.#showsPlaceholder = true;
        return `{{${name}}}`;
      }),
    );
  }

  #headOf({ line: { http, sse, flaw } }: Step, start: HttpStart | undefined): string | undefined {
    if (!start && !sse && !flaw) return undefined;
    const fields = Object.entries<unknown>({ ...(http?.headers ?? start?.headers), flaw });
    for (const [name, value] of Object.entries(sse ?? {})) fields.push([`SSE ${name}`, value]);
    const present = fields.filter(([, value]) => value !== undefined && value !== null);
    return present.map(([name, value]) => safeLine(`${name}: ${asText(this.#show(value))}`)).join("\n") || undefined;
  }

  #parentOf(step: Step, message: unknown): Told | undefined {
    const first = this.#threads.add(step);
    const thread = first && this.#told.get(first);
    const id = idKey(at(message, "id"));
    if (step.from === "client" && isReply(message)) return this.#requests.server.get(id);
    if (step.from === "server" && at(message, "method") === "notifications/cancelled")
      return this.#requests.server.get(idKey(at(message, "params", "requestId"))) ?? thread;
    // A response that was cut off is resumed by a GET.
    if (thread?.entry.http === "GET" && isReply(message)) return this.#requests.client.get(id) ?? thread;
    // A thread takes in a reply whose id is wrong. To draw that as an answer would hide the fault.
    const isChecked = step.exchange === undefined && isReply(message) && id !== "null";
    return isChecked && thread?.entry.id !== shortId(at(message, "id")) ? undefined : thread;
  }

  #revisionOf(message: unknown, parent: Told | undefined): { revision: Revision; stated?: Revision } {
    const declared = declaredRevision(message);
    const agreed = parent?.method === "initialize" ? asLegacy(at(message, "result", "protocolVersion")) : undefined;
    this.#session = agreed ?? this.#session;
    // A legacy server refuses the modern probe, so only a result shows that revision.
    const stated = parent?.revision === modern && at(message, "result") !== undefined ? modern : agreed;
    const proposed = at(message, "method") === "initialize" && asLegacy(at(message, "params", "protocolVersion"));
    const own = declared === undefined ? agreed || proposed : (asLegacy(declared) ?? modern);
    this.#latest = own || parent?.revision || this.#session || this.#latest;
    return { revision: this.#latest, stated };
  }

  #link({ entry: request, revision, repeated }: Told, { entry, method }: Told, message: unknown): void {
    const hangsUp = entry.kind === "end" && entry.from === "client" && revision === modern;
    if (request.fate && (hangsUp || method === "notifications/cancelled")) request.fate = "cancelled";
    else if (request.fate && method === "notifications/subscriptions/acknowledged") request.fate = "open";
    // Only the legacy era can resume a response that has ended.
    else if (request.fate === "waiting" && entry.kind === "end" && revision === modern) request.fate = "no reply";
    const isAnswer = messagesIn(message).some(isReply) || (entry.kind === "http" && !/^200/.test(entry.http ?? "200"));
    if (!isAnswer || request.reply !== undefined) return;
    request.reply = entry.index;
    request.fate = undefined;
    if (entry.ms !== undefined && request.ms !== undefined) entry.took = entry.ms - request.ms;
    if (repeated) this.#rounds.seeResult(entry, at(message, "result"), repeated);
    const unanswered = this.#requests[request.from ?? "client"];
    const id = idKey(at(message, "id"));
    if (unanswered.get(id)?.entry === request) unanswered.delete(id);
  }
}
