// Streamable HTTP for both eras on one URL, written once for every HTTP server.
import type { Caller, Server } from "../../handlers/api.ts";
import { refuse } from "../../handlers/dispatch.ts";
import { type Engine, engineOf } from "../../handlers/engine.ts";
import { attempt } from "../../handlers/maybe.ts";
import { INVALID_REQUEST, RpcError } from "../../protocol/errors.ts";
import { errorText, MAX_MESSAGE_BYTES, type Message, parseMessage, tooLarge } from "../../protocol/messages.ts";
import { describesItself, unsupportedVersion, VERSION_KEY } from "../../protocol/meta.ts";
import { findRevision, NEWEST, NEWEST_LEGACY, type Revision } from "../../protocol/revisions.ts";
import { type Accepted, parseAccept } from "./accept.ts";
import { type Exchange, readJsonBody, reject } from "./exchange.ts";
import { createGate, type Gate, type GateOptions, rejectUnavailable } from "./gate.ts";
import { checkModernHeaders, headerMismatch } from "./modern-headers.ts";
import { PostChannel } from "./post-channel.ts";
import { HttpSession, sessionNeeded } from "./session.ts";
import { rejectMethod, Sessions } from "./sessions.ts";

export interface HttpOptions extends GateOptions {
  /** The only path to answer on. By default, whichever path the handler is mounted at. */
  path?: string;
  /** The largest request body. Defaults to 16 MiB. */
  maxMessageBytes?: number;
  /** How long a legacy client has to come back for a broken stream. Defaults to a minute. */
  resumeMs?: number;
}

// 2025-06-18 basic/transports: a request with no version header speaks the revision before that header.
const VERSION_WITHOUT_HEADER = "2025-03-26";

export class Endpoint {
  readonly engine: Engine;
  readonly options: HttpOptions;
  readonly sessions: Sessions;
  readonly gate: Gate;
  readonly maxMessageBytes: number;

  constructor(server: Server, options: HttpOptions) {
    this.engine = engineOf(server);
    this.options = options;
    this.sessions = new Sessions(this.engine, options.resumeMs ?? 60_000);
    this.gate = createGate(this.engine, options);
    this.maxMessageBytes = options.maxMessageBytes ?? MAX_MESSAGE_BYTES;
  }

  handle(exchange: Exchange): void {
    this.gate(exchange, (caller) => {
      if (!this.serves(exchange))
        return reject(exchange, 404, `Not found. The MCP endpoint is ${this.options.path ?? "elsewhere"}.`);
      if (exchange.method === "POST") this.#post(exchange, caller);
      else if (exchange.method === "GET" || exchange.method === "DELETE") this.#sessionRequest(exchange, caller);
      else rejectMethod(exchange, "GET, POST, DELETE");
    });
  }

  serves({ path }: Exchange): boolean {
    const only = this.options.path;
    // Clients probe /.well-known to learn whether they must sign in, and only 404 tells them no.
    return only === undefined ? !path.includes("/.well-known/") : path === only || path === `${only}/`;
  }

  #post(exchange: Exchange, caller: Caller): void {
    const accepted = parseAccept(exchange.header("accept"));
    if (!accepted.json && !accepted.events)
      return reject(exchange, 406, "Accept application/json and text/event-stream.");
    readJsonBody(exchange, this.maxMessageBytes, (text) => {
      const message = text === undefined ? tooLarge(this.maxMessageBytes) : parseMessage(text);
      const request = message.kind === "request" ? message : undefined;
      const isHandshake = request?.method === "initialize";
      const header = exchange.header("mcp-protocol-version");
      // In a handshake, the body decides.
      const revision =
        isHandshake && !describesItself(request) ? NEWEST_LEGACY : findRevision(header ?? VERSION_WITHOUT_HEADER);
      const session = new HttpSession(this.engine.store, exchange, caller, revision ?? NEWEST);
      const channel = new PostChannel(this, exchange, caller, session);
      const proceed = (error?: RpcError): void => {
        if (error) refuse(this.engine, channel, message, error);
        else this.#deliver(exchange, channel, accepted, message, text as string);
      };

      const named = request?.meta[VERSION_KEY];
      if (typeof named === "string" && named !== header) proceed(headerMismatch("MCP-Protocol-Version"));
      else if (!revision) proceed(unsupportedVersion(header as string));
      else if (revision.modern)
        proceed(named && request ? checkModernHeaders(this.engine, exchange, caller, request) : undefined);
      else if (isHandshake) proceed();
      else session.resume(proceed);
    });
  }

  #deliver(exchange: Exchange, channel: PostChannel, accepted: Accepted, message: Message, text: string): void {
    const { key, revision } = channel.session;
    if (key !== undefined && refersToEarlier(message) && !channel.inFlight.deliver(key, message)) {
      const relay = (): unknown => this.sessions.relay(key, text);
      if (message.kind === "batch") this.engine.inBackground(relay);
      else {
        const failed = (error: unknown): void => rejectUnavailable(this.engine, exchange, error);
        return attempt(relay, () => exchange.respond(202), failed);
      }
    }
    channel.isRequest = message.kind === "request";
    channel.acceptsJson = accepted.json;
    channel.canSend = accepted.namesEvents;
    if (message.kind === "request" && message.method === "subscriptions/listen" && revision.modern) {
      const error = new RpcError(
        INVALID_REQUEST,
        "subscriptions/listen needs Accept: text/event-stream.",
        undefined,
        406,
      );
      if (!accepted.events) return refuse(this.engine, channel, message, error);
    }
    const call = this.engine.dispatch(message, channel);
    if (!call?.open) return;
    channel.call = call;
    // 2026-07-28 basic/transports/streamable-http: to disconnect is to cancel. In the legacy era it is not.
    if (revision.modern) exchange.onDisconnect(() => call.cancel());
  }

  #sessionRequest(exchange: Exchange, caller: Caller): void {
    const header = exchange.header("mcp-protocol-version");
    const revision: Revision | undefined = findRevision(header ?? VERSION_WITHOUT_HEADER);
    const session = new HttpSession(this.engine.store, exchange, caller, revision ?? NEWEST);
    const turnAway = (error: RpcError): void => reject(exchange, error.status as number, error.message, error.code);
    if (!revision) return exchange.respond(400, errorText(undefined, unsupportedVersion(header as string), NEWEST));
    // The modern era has neither GET nor DELETE.
    if (revision.modern) return rejectMethod(exchange);
    session.resume((error) => {
      if (error) return turnAway(error);
      if (exchange.method === "DELETE") {
        if (session.key === undefined) return turnAway(sessionNeeded());
        const failed = (cause: unknown): void => rejectUnavailable(this.engine, exchange, cause);
        return attempt(
          () => this.sessions.end(session),
          () => exchange.respond(204),
          failed,
        );
      }
      if (session.key === undefined) return rejectMethod(exchange);
      if (!parseAccept(exchange.header("accept")).events) return reject(exchange, 406, "Accept text/event-stream.");
      this.sessions.listen(exchange, session, caller);
    });
  }
}

/** An answer or a cancellation, whose call may be running in another replica. */
function refersToEarlier(message: Message): boolean {
  if (message.kind === "batch") return message.messages.some(refersToEarlier);
  return (
    message.kind === "response" || (message.kind === "notification" && message.method === "notifications/cancelled")
  );
}
