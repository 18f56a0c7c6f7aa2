// The live side of a replay: sends a transcript's client steps on any transport, and files what comes back.
import { HeaderState } from "../../client/headers.ts";
import { at, declaredRevision, idKey, isRequest, messagesIn } from "../../client/message.ts";
import type { Link, Listener, Target, WireEnd, WireEvent } from "../../client/wire.ts";
import { contentOf, headersOf, type ValueFor } from "../events.ts";
import { asText, fill } from "../pattern.ts";
import type { Step, Transcript } from "../transcript.ts";
import { type Arrival, Inbox, isLog, logKey, messageKey } from "./inbox.ts";

/** A client step that has been sent. */
export interface Sent {
  readonly step: Step;
  message: unknown;
  event?: WireEvent;
  exchange?: number;
  /** Its reply has come, or its exchange is over, so nothing more can come for it. */
  finished: boolean;
  end?: WireEnd;
  /** The order of the last arrival that was matched in its thread. */
  latest: number;
}

export class Stage {
  readonly inbox: Inbox = new Inbox();
  readonly overHttp: boolean;
  /** Both the transcript and the target are HTTP, so statuses, headers and streams count. */
  readonly playsHttp: boolean;
  readonly sent = new Map<Step, Sent>();
  /** The keys of progress that may still trickle in for cancelled requests. */
  readonly cancelledProgress = new Set<string>();
  readonly timeoutMs: number;
  ended: WireEnd | undefined;
  order = 0;
  link!: Link;
  readonly #headers = new HeaderState();
  readonly #byId = new Map<string, Sent>();
  readonly #byExchange = new Map<number | undefined, Sent>();
  readonly #valueFor: ValueFor;
  /** The exchanges that were refused for want of credentials, and must be again. */
  readonly #anonymous: Set<number | undefined>;
  #sending: Sent | undefined;

  constructor(transcript: Transcript, target: Target, valueFor: ValueFor, timeoutMs: number) {
    this.overHttp = target.transport === "http";
    this.playsHttp = this.overHttp && transcript.header.transport === "http";
    this.#anonymous = new Set(transcript.steps.filter(({ status }) => status === 401).map((step) => step.exchange));
    this.#valueFor = valueFor;
    this.timeoutMs = timeoutMs;
  }

  async open(target: Target, onEvent: Listener | undefined): Promise<void> {
    this.link = await target.open((event) => {
      this.#see(event);
      onEvent?.(event);
      this.inbox.wake();
    });
  }

  keyOf(message: unknown, exchange: number | undefined): string {
    if (isLog(message)) return logKey;
    return this.playsHttp ? `${exchange} ${messageKey(message)}` : messageKey(message);
  }

  /** The next message with this key, unless the request or the server finishes first, or the time runs out. */
  async next(key: string, request: Sent | undefined): Promise<Arrival | undefined> {
    const { inbox } = this;
    await inbox.until(() => inbox.has(key) || request?.finished === true || this.ended !== undefined, this.timeoutMs);
    return inbox.take(key);
  }

  /** Lets go of a request whose reply has been compared, so that a long replay does not hold all that it sent. */
  release(sent: Sent): void {
    const id = idKey(at(sent.message, "id"));
    if (this.#byId.get(id) === sent) this.#byId.delete(id);
    sent.message = sent.event = undefined;
    // Over HTTP, a later line may still be about the end of its exchange.
    if (sent.step.exchange === undefined) this.sent.delete(sent.step);
  }

  transcriptExchange(event: WireEvent): number | undefined {
    return this.#byExchange.get(event.exchange)?.step.exchange;
  }

  /** `request` is the step that this one answers, cancels or hangs up on. */
  async play(step: Step, request: Sent | undefined): Promise<void> {
    if (step.line.end) return this.#end(step, request);
    const content = contentOf(step, this.#valueFor);
    if (!content && !this.overHttp) return;
    const method = at(content?.message, "method");
    if (request && method === "notifications/cancelled") {
      this.#forgive(request);
      // 2026-07-28 basic/patterns/cancellation: over HTTP, hanging up is the signal.
      if (this.overHttp && !this.playsHttp && declaredRevision(request.message)) return this.link.end(request.exchange);
    }
    const sent = this.send(step, content?.text, content?.message);
    this.sent.set(step, sent);
    if (!this.overHttp || this.playsHttp || messagesIn(sent.message).some(isRequest)) return;
    // This was recorded on one stream, where nothing overtakes a notification. So over HTTP its status is awaited.
    await this.inbox.until(() => sent.finished, this.timeoutMs);
    if (method === "notifications/initialized" && this.#headers.sessionId !== undefined) {
      const stream = this.link.send(undefined, { method: "GET", headers: this.#headers.headersFor(undefined, "GET") });
      // Some servers hold back the head of this stream until they have something to put on it.
      await this.inbox.until(() => this.inbox.has(`${stream} head`), this.timeoutMs / 5);
    }
  }

  send(step: Step, text: string | undefined, message: unknown): Sent {
    const sent: Sent = { step, message, finished: false, latest: 0 };
    const { method, path } = step.line.http ?? {};
    const http = this.overHttp
      ? {
          method,
          anonymous: this.#anonymous.has(step.exchange),
          path: path && asText(fill(path, this.#valueFor)),
          headers: headersOf(step.line.http, this.#valueFor) ?? this.#headers.headersFor(message, method),
        }
      : undefined;
    if (!http && isRequest(message)) this.#byId.set(idKey(at(message, "id")), sent);
    this.#sending = sent;
    sent.exchange = this.link.send(text, http);
    this.#sending = undefined;
    if (http) this.#byExchange.set(sent.exchange, sent);
    return sent;
  }

  #end(step: Step, request: Sent | undefined): void {
    if (step.exchange === undefined) this.link.end();
    else if (request && this.overHttp) this.link.end(request.exchange);
    else if (request && !request.finished && declaredRevision(request.message)) {
      const params = { requestId: at(request.message, "id") };
      const cancellation = { jsonrpc: "2.0", method: "notifications/cancelled", params };
      this.send(step, JSON.stringify(cancellation), cancellation);
    }
    if (request) this.#forgive(request);
  }

  #forgive({ message, exchange }: Sent): void {
    const progressToken = at(message, "params", "_meta", "progressToken");
    this.cancelledProgress.add(this.keyOf({ method: "notifications/progress", params: { progressToken } }, exchange));
  }

  #see(event: WireEvent): void {
    const order = ++this.order;
    if (this.overHttp) this.#headers.see(event);
    if (event.kind === "end") {
      const sent = this.#byExchange.get(event.exchange);
      if (sent) [sent.finished, sent.end] = [true, event];
      else if (event.exchange === undefined && event.from === "server") this.ended = event;
    } else if (event.from === "client") {
      if (this.#sending) [this.#sending.event, event.line] = [event, this.#sending.step.number];
    } else if (event.kind === "response") this.inbox.add(`${event.exchange} head`, { event, order });
    else if (event.text.trim() !== "" || event.flaw || this.playsHttp) {
      const key = this.keyOf(event.message, event.exchange);
      this.inbox.add(key, { event, order });
      const sent = key.startsWith("reply ") && this.#byId.get(idKey(at(event.message, "id")));
      if (sent) sent.finished = true;
    }
  }
}
