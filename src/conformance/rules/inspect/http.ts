// Streamable HTTP: exchanges, their streams and their sessions.
import { at, isReply, messagesIn } from "../../../client/message.ts";
import type { WireEnd, WireMessage, WireResponse } from "../../../client/wire.ts";
import { modern, type Revision } from "../../shapes/revisions.ts";
import type { Conversation } from "../conversation.ts";
import { defectsOf, hasOnlyKnownHeaders } from "../envelope.ts";
import { type Call, type Exchange, type Inspector, isStream, perScope, type Reply } from "../model.ts";
import type { Check, Tally } from "../tally.ts";
import { quote, Recent } from "../values.ts";
import { checkAuthorization, checkHeaders, checkMetadata, checkStatus, lacksSession } from "./http-status.ts";
import { checkUnanswered } from "./unanswered.ts";

const statusOfError = new Map<unknown, number>([
  [-32601, 404],
  [-32020, 400],
  [-32021, 400],
  [-32022, 400],
]);

export class HttpInspector implements Inspector {
  readonly #tally: Tally;
  readonly #sessionIds = new Recent<string, true>();
  /** The stream that each event id belongs to, named by the exchange that began it. */
  readonly #eventsOf = perScope(() => new Recent<string | undefined, number>());

  constructor(tally: Tally) {
    this.#tally = tally;
  }

  #about(
    { request, body, response }: Exchange,
    revision: Revision | undefined,
    ...more: (WireMessage | WireEnd | undefined)[]
  ): Check {
    return this.#tally.about(revision, request, body, response, ...more);
  }

  begin(exchange: Exchange, response: WireResponse): void {
    exchange.response = response;
    const { request, scope } = exchange;
    if (request.method === "DELETE" && scope.issued && response.status < 300) scope.ended = true;
  }

  opened({ exchange, scope }: Call, link: Conversation): void {
    const id = exchange?.response?.headers["mcp-session-id"];
    if (!exchange || id === undefined) return;
    const check = this.#about(exchange, scope.revision);
    check("http-session-id", !/^[\x21-\x7e]+$/.test(id) && `The session id is ${quote(id)}.`);
    // A client that names a session in its handshake may be given that one again.
    if (this.#sessionIds.size > 0 && exchange.request.headers["mcp-session-id"] !== id)
      check("http-session-unique", this.#sessionIds.has(id) && "Two sessions were given the same id.");
    this.#sessionIds.set(id, true);
    scope.issued = true;
    link.sessions.set(id, scope);
  }

  /** Judges what only HTTP shows of a message. Returns whether it is a new one that claims to be JSON-RPC. */
  admits(exchange: Exchange, event: WireMessage, link: Conversation): boolean {
    const { request, response } = exchange;
    const check = this.#about(exchange, link.revisionOf(exchange), event);
    const status = response?.status ?? 200;
    const isAnswer = isStream(response)
      ? this.#isNewEvent(exchange, event, check)
      : request.method === "POST" && exchange.call;
    const admitted =
      request.path === undefined && (status < 300 ? isAnswer : at(event.message, "jsonrpc") !== undefined);
    if (!admitted) {
      if (!isStream(response)) exchange.last = event;
      return false;
    }
    if (!isStream(response)) return true;
    if (request.method === "GET" && !("last-event-id" in request.headers)) {
      const hasResponse = messagesIn(event.message).some(isReply);
      check("http-get-no-response", hasResponse && "A response came on the GET stream.");
    } else if (!exchange.call?.fault)
      check("http-stream-ends", exchange.answered && "The stream went on after its response.");
    return true;
  }

  #isNewEvent(exchange: Exchange, { sse, text }: WireMessage, check: Check): boolean {
    const { request, scope } = exchange;
    if (sse?.id) exchange.hadEventId = true;
    const streams = this.#eventsOf(scope);
    const resumed =
      "last-event-id" in request.headers ? (streams.get(request.headers["last-event-id"]) ?? -1) : undefined;
    // Without a session it cannot be known whether two streams have the same client.
    if (sse?.id && scope.issued) {
      const owner = streams.get(sse.id);
      if (owner !== undefined && resumed !== undefined) {
        check(
          "http-resume",
          resumed >= 0 && owner !== resumed && `The event ${quote(sse.id)} belongs to another stream.`,
        );
        return false;
      }
      check("http-event-id", owner !== undefined && `The event id ${quote(sse.id)} was used before.`);
      streams.set(sse.id, resumed ?? request.exchange);
    }
    if ((sse?.event ?? "message") !== "message") return false;
    check("http-empty-event", text === "" && "An event has no data.");
    return text !== "";
  }

  reply({ call, revision, error, check }: Reply): void {
    const { exchange } = call;
    if (!exchange || revision !== modern || call.fault) return;
    const { header, meta } = defectsOf(call);
    const status = exchange.response?.status;
    const wanted = statusOfError.get(error?.code) ?? (meta && error?.code === -32602 ? 400 : undefined);
    if (wanted)
      check("http-error-status", status !== wanted && `Error ${error?.code} came with ${status}, not ${wanted}.`);
    if (!header && !meta && hasOnlyKnownHeaders(call))
      check("http-header-match", error?.code === -32020 && "Headers that match the body were refused.");
  }

  overdue(exchange: Exchange, link: Conversation, ms: number): void {
    if (exchange.response || exchange.call || !exchange.body) return;
    const check = this.#about(exchange, link.revisionOf(exchange));
    check("http-accepted", `A notification got no status within ${ms / 1000} s.`);
  }

  /** `end` is absent if the link stopped first. */
  end(exchange: Exchange, link: Conversation, end: WireEnd | undefined): void {
    const { request, response, call, last } = exchange;
    const revision = link.revisionOf(exchange);
    const check = this.#about(exchange, revision, last);
    const status = response?.status ?? 200;
    if (request.path !== undefined) return checkMetadata(exchange, this.#about(exchange, modern, last));
    const isRefusable = response !== undefined && checkHeaders(exchange, status, revision, check);
    if (response) {
      checkAuthorization(exchange, response, status === 401 ? this.#about(exchange, revision ?? modern) : check);
      if (!isRefusable) checkStatus(exchange, response, check);
      if (isStream(response))
        check(
          "http-buffering",
          response.headers["x-accel-buffering"]?.toLowerCase() !== "no" && "The header is missing.",
        );
    }
    const { session } = link;
    if (session?.issued && lacksSession(exchange) && status >= 400 && !isRefusable) {
      const checkInSession = this.#about(exchange, session.revision, last);
      checkInSession("http-session-required", status !== 400 && `A request without the session id got ${status}.`);
    }
    if (end?.from === "server" && !isRefusable && !exchange.answered) this.#unanswered(exchange, link, end, check);
    else if (exchange.answered && isStream(response)) check("http-stream-response", false);
    // A legacy response may still come on a resumed stream.
    if (call && (revision === modern || !isStream(response))) link.settle(call);
  }

  #unanswered(exchange: Exchange, link: Conversation, end: WireEnd, check: Check): void {
    const { call, response, scope, request } = exchange;
    const status = response?.status ?? 200;
    if (!call || call.settled || call.cancelledAt !== undefined || scope.ended) return;
    if (call.fault === "batch" && !isStream(response))
      check("batch-received", `A batch got ${status} and no response.`);
    else if (call.acknowledged) check("subscription-end", !call.tornDown && "The stream closed without a word.");
    else if (status >= 400 && status < 500) {
      if (link.revisionOf(call) !== modern || call.fault) return;
      const { header, headerOptional, meta, version } = defectsOf(call);
      const ruleOfHeaders = header ? "http-header-mismatch" : "request-answered";
      const rule = version ? "unsupported-version" : meta ? "meta-required" : ruleOfHeaders;
      if (!headerOptional) check(rule, `The ${status} has no JSON-RPC error in its body.`);
    } else if (isStream(response) && !call.isModern && scope.revision) {
      const isResumable = exchange.hadEventId && scope.revision >= "2025-11-25";
      if (!isResumable) check("http-stream-response", "The stream ended before the response.");
    } else if (request.method === "POST") {
      const when = response ? `in the ${status} that answered it` : "before the connection closed";
      checkUnanswered(link, this.#tally, call, when, end);
    }
  }
}
