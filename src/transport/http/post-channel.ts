import type { Caller } from "../../handlers/api.ts";
import type { Call } from "../../handlers/call.ts";
import type { Channel } from "../../handlers/channel.ts";
import type { InFlight } from "../../handlers/in-flight.ts";
import type { RpcError } from "../../protocol/errors.ts";
import type { Endpoint } from "./endpoint.ts";
import { EventWriter, eventText } from "./event-writer.ts";
import type { Exchange } from "./exchange.ts";
import type { HttpSession } from "./session.ts";
import { Stream } from "./streams.ts";

/** The response to one POST: plain JSON, unless something must be sent ahead of the reply. */
export class PostChannel implements Channel {
  readonly session: HttpSession;
  readonly caller: Caller;
  readonly inFlight: InFlight;
  canSend = false;
  acceptsJson = true;
  isRequest = false;
  call: Call | undefined;
  readonly #endpoint: Endpoint;
  readonly #exchange: Exchange;
  /** A session's stream can be resumed. Any other is just written. */
  #stream: Stream | undefined;
  #writer: EventWriter | undefined;

  constructor(endpoint: Endpoint, exchange: Exchange, caller: Caller, session: HttpSession) {
    this.#endpoint = endpoint;
    this.#exchange = exchange;
    this.caller = caller;
    this.session = session;
    this.inFlight = endpoint.sessions.inFlight;
  }

  header(name: string): string | undefined {
    return this.#exchange.header(name);
  }

  send(text: string): void {
    this.#open();
    this.#stream?.send(text);
    this.#writer?.write(eventText(text));
  }

  reply(text?: string, error?: RpcError): void {
    const status = error?.status ?? 200;
    if (this.#stream || this.#writer || (text && status === 200 && !this.acceptsJson)) {
      if (text) this.send(text);
      this.#stream?.end();
      this.#writer?.end();
    } else if (text) {
      if (error) this.#describe(error);
      this.#exchange.respond(status, text);
    } else if (this.isRequest && this.canSend) {
      // A request gets JSON or a stream. A cancelled one has no reply, so its stream is empty.
      new EventWriter(this.#exchange).end();
    } else this.#exchange.respond(202);
  }

  congested(): boolean {
    return (this.#stream ?? this.#writer)?.congested() ?? false;
  }

  disconnect(): void {
    if (!this.canSend || this.session.key === undefined || !this.session.revision.has("priming")) return;
    this.#open();
    this.#stream?.disconnect();
  }

  #open(): void {
    if (this.#stream || this.#writer) return;
    if (this.session.key === undefined) {
      this.#writer = new EventWriter(this.#exchange);
      return;
    }
    this.#stream = new Stream(this.#endpoint.sessions.streams, this.session, "call");
    // The call goes on, but an answer could no longer lead to a result that the client would see.
    this.#stream.onDrop = () => {
      this.canSend = false;
      this.call?.withdrawQuestions();
    };
    this.#stream.attach(this.#exchange);
  }

  #describe({ status, data }: RpcError): void {
    const { requiredScopes, retryAfterMs } = (data ?? {}) as { requiredScopes?: string[]; retryAfterMs?: number };
    const challenge = status === 403 && requiredScopes && this.#endpoint.options.auth?.challenge?.(requiredScopes);
    if (challenge) this.#exchange.setHeader("www-authenticate", challenge);
    if (retryAfterMs) this.#exchange.setHeader("retry-after", `${Math.ceil(retryAfterMs / 1000)}`);
  }
}
