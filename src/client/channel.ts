// Sends one text and finds what answers it, on any transport. It knows no MCP method.
import type { JsonObject } from "../protocol/types.ts";
import { HeaderState } from "./headers.ts";
import { at, idKey, isReply, isRequest, messagesIn } from "./message.ts";
import {
  type HttpHeaders,
  type Link,
  type Listener,
  parseJson,
  type Target,
  type WireEnd,
  type WireEvent,
} from "./wire.ts";

export interface ChannelOptions {
  /** How long to wait for each reply. Defaults to ten seconds. */
  timeoutMs?: number;
  /** Hears everything on the wire, in both directions. */
  onEvent?: Listener;
  /** Hears the server's requests and notifications. */
  onMessage?: (message: JsonObject) => void;
}

export interface SendOptions {
  /** `headers` change those that a correct client would send; `null` leaves one out. */
  http?: { method?: string; path?: string; headers?: Record<string, string | null> };
  timeoutMs?: number;
}

export interface Reply {
  /** The JSON-RPC response. For a batch, the first of them. */
  message?: JsonObject;
  status?: number;
  headers?: HttpHeaders;
  exchange?: number;
  /** The last SSE event id, from which a legacy stream can be resumed. */
  eventId?: string;
  /** How long the server asked the client to wait before resuming. */
  retryMs?: number;
  /** Set when the exchange or the link ended before a response came. */
  end?: WireEnd;
  timedOut?: true;
}

export interface Pending {
  readonly exchange: number | undefined;
  /** Never rejects. */
  readonly reply: Promise<Reply>;
  /** Starts the time limit again. */
  extend(): void;
  /** Stops waiting, and resolves `reply` with what there is. */
  abandon(): void;
}

interface Waiter {
  readonly reply: Reply;
  /** A GET that opens a stream is answered by its status alone. */
  readonly headOnly: boolean;
  settle(): void;
  extend(): void;
}

export class Channel {
  readonly headers: HeaderState = new HeaderState();
  readonly overHttp: boolean;
  readonly timeoutMs: number;
  /** Set once the server has exited or closed the socket. */
  ended: WireEnd | undefined;
  link!: Link;
  #holds = 0;
  readonly #options: ChannelOptions;
  readonly #waiters = new Map<string | number | undefined, Waiter[]>();

  private constructor(target: Target, options: ChannelOptions) {
    this.#options = options;
    this.overHttp = target.transport === "http";
    this.timeoutMs = options.timeoutMs ?? 10_000;
  }

  static async open(target: Target, options: ChannelOptions = {}): Promise<Channel> {
    const channel = new Channel(target, options);
    channel.link = await target.open(
      (event) => channel.#see(event),
      () => channel.hold(),
    );
    return channel;
  }

  /**
   * Sends a message, or a string as raw text, and waits for the response with its id (or with none, if it has none).
   * Over HTTP it takes any response in the same exchange, and a GET is answered by its status.
   */
  ask(payload: unknown, options: SendOptions = {}): Pending {
    const message = typeof payload === "string" ? parseJson(payload) : payload;
    const exchange = this.tell(payload, options);
    const keys = exchange === undefined ? replyKeys(message) : [exchange];
    const reply: Reply = { exchange, end: this.ended };
    const { timeoutMs = this.timeoutMs, http } = options;
    let timer: ReturnType<typeof setTimeout> | undefined;
    let settled = false;
    let resolve: (reply: Reply) => void;
    const waiter: Waiter = {
      reply,
      headOnly: http?.method === "GET" && !http.headers?.["last-event-id"],
      extend: () => extend(),
      settle: () => {
        if (settled) return;
        settled = true;
        clearTimeout(timer);
        for (const key of keys) {
          const others = this.#waiters.get(key)?.filter((other) => other !== waiter);
          if (others?.length) this.#waiters.set(key, others);
          else this.#waiters.delete(key);
        }
        resolve(reply);
      },
    };
    const extend = (): void => {
      clearTimeout(timer);
      if (settled) return;
      timer = setTimeout(() => {
        if (this.#holds > 0) return extend();
        reply.timedOut = true;
        waiter.settle();
      }, timeoutMs);
    };
    const promise = new Promise<Reply>((done) => {
      resolve = done;
    });
    for (const key of keys) this.#waiters.set(key, [...(this.#waiters.get(key) ?? []), waiter]);
    if (this.ended) waiter.settle();
    extend();
    return { exchange, reply: promise, extend, abandon: waiter.settle };
  }

  /** Sends without waiting. Over HTTP it returns the exchange. */
  tell(payload: unknown, { http }: SendOptions = {}): number | undefined {
    const text = typeof payload === "string" || payload === undefined ? payload : JSON.stringify(payload);
    if (!this.overHttp) return this.link.send(text);
    const headers = this.headers.headersFor(typeof payload === "string" ? parseJson(payload) : payload, http?.method);
    for (const [name, value] of Object.entries(http?.headers ?? {})) {
      if (value === null) delete headers[name.toLowerCase()];
      else headers[name.toLowerCase()] = value;
    }
    return this.link.send(text, { ...http, headers });
  }

  /** Stops the clock while a person is being asked something. Returns what starts it again. */
  hold(): () => void {
    this.#holds++;
    return () => {
      this.#holds--;
      for (const waiter of [...this.#waiters.values()].flat()) waiter.extend();
    };
  }

  async close(): Promise<void> {
    this.#endAll({ kind: "end", from: "client", ms: 0 });
    await this.link.close();
  }

  #endAll(end: WireEnd): void {
    this.ended ??= end;
    for (const waiter of [...this.#waiters.values()].flat()) {
      waiter.reply.end = end;
      waiter.settle();
    }
  }

  #see(event: WireEvent): void {
    if (this.overHttp) this.headers.see(event);
    this.#options.onEvent?.(event);
    const waiter = this.#waiters.get(event.exchange)?.[0];
    if (event.kind === "end") {
      if (event.exchange === undefined && event.from === "server") this.#endAll(event);
      if (waiter) waiter.reply.end = event;
      if (waiter && event.retryMs !== undefined) waiter.reply.retryMs = event.retryMs;
      waiter?.settle();
    } else if (event.kind === "response" && waiter) {
      Object.assign(waiter.reply, { status: event.status, headers: event.headers });
      if (waiter.headOnly) waiter.settle();
    } else if (event.kind === "message" && event.from === "server") {
      if (waiter && event.sse?.id) waiter.reply.eventId = event.sse.id;
      for (const message of messagesIn(event.message)) this.#deliver(message, event.exchange);
    }
  }

  #deliver(message: JsonObject, exchange: number | undefined): void {
    if (message.method !== undefined) return this.#options.onMessage?.(message);
    // An HTTP error's body may be JSON of any kind.
    if (!isReply(message) && message.id === undefined) return;
    const waiter = this.#waiters.get(exchange ?? idKey(message.id))?.[0];
    if (waiter) waiter.reply.message = message;
    waiter?.settle();
  }
}

/** The ids that an answer may have. A malformed message, or a batch, may be refused without one. */
function replyKeys(message: unknown): string[] {
  if (isRequest(message) && at(message, "jsonrpc") === "2.0") return [idKey(at(message, "id"))];
  return [...new Set(["null", ...messagesIn(message).map(({ id }) => idKey(id))])];
}

/** Why a reply holds no response, as the end of a sentence that starts with "the server". */
export function silenceOf({ timedOut, status, end }: Reply, timeoutMs: number): string {
  if (timedOut) return `did not answer within ${timeoutMs / 1000} s`;
  if (end?.from === "client") return "was disconnected before it answered";
  if (status !== undefined && !end?.error) return `answered HTTP ${status} with no JSON-RPC response`;
  return describeEnd(end);
}

export function describeEnd(end: WireEnd | undefined): string {
  const detail = end?.error ? `: ${end.error}` : "";
  if (end?.signal) return `was killed by ${end.signal}${detail}`;
  if (end?.code === undefined) return `closed the connection${detail}`;
  return end.code >= 1000
    ? `closed the socket with code ${end.code}${detail}`
    : `exited with status ${end.code}${detail}`;
}
