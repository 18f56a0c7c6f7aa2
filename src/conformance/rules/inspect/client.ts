// The client's side of a conversation.
import { at, isObject, isReply, metaKeys, stringAt } from "../../../client/message.ts";
import type { WireMessage } from "../../../client/wire.ts";
import { shapesOf } from "../../shapes/methods.ts";
import { asLegacy, lastLegacy, modern, type Revision } from "../../shapes/revisions.ts";
import type { Conversation } from "../conversation.ts";
import { defectsOf } from "../envelope.ts";
import { type Call, type Exchange, type Inspector, type Notice, perScope } from "../model.ts";
import type { Check, Problem, Tally } from "../tally.ts";
import { type Fields, fields, isId, quote, Recent } from "../values.ts";
import { checkEnvelope } from "./framing.ts";
import { checkShape } from "./shapes.ts";

/** The capability that a legacy server must have declared for each request, or for each family of them. */
const needs = new Map([
  ["tools", ["tools"]],
  ["prompts", ["prompts"]],
  ["resources", ["resources"]],
  ["resources/subscribe", ["resources", "subscribe"]],
  ["logging", ["logging"]],
  ["completion", ["completions"]],
]);

/** A request shows its revision itself, before the server has agreed to it. */
function revisionOf({ isModern, meta, method, params, scope }: Call): Revision | undefined {
  if (isModern) return (stringAt(meta, metaKeys.protocolVersion) ?? modern) === modern ? modern : undefined;
  return method === "initialize" ? (asLegacy(params.protocolVersion) ?? lastLegacy) : scope.revision;
}

function checkOrder(call: Call, link: Conversation, check: Check): void {
  const { method, scope, exchange } = call;
  if (call.isModern || method === "initialize" || method === "ping") return;
  if (!scope.client) {
    // Over HTTP a recording may begin in the middle of a session, which these headers would show.
    const { "mcp-session-id": session, "mcp-protocol-version": version } = exchange?.request.headers ?? {};
    if (!link.session && session === undefined && version === undefined)
      check("client-handshake-first", `${method} came before initialize, and names no version in _meta.`);
    return;
  }
  check("client-handshake-first", false);
  const awaited = scope.revision || link.session === scope ? "notifications/initialized" : "the result of initialize";
  check("client-initialized", !scope.initialized && `${method} came before ${awaited}.`);
}

/** Where in the conversation a message of the client's is. */
type Place = Pick<Notice, "scope" | "exchange" | "revision" | "check">;

export class ClientInspector implements Inspector {
  readonly #tally: Tally;
  readonly #link: () => Conversation;
  /** The method of each request by its id: those that the client has sent, and those that it has yet to answer. */
  readonly #requestsOf = perScope(() => ({ sent: new Recent<unknown, string>(), owed: new Recent<unknown, string>() }));
  /** The ids of each legacy session. A pipe may carry several sessions, and each may use an id once. */
  readonly #usedIn = perScope(() => new Recent<unknown, true>());

  constructor(tally: Tally, currentLink: () => Conversation) {
    this.#tally = tally;
    this.#link = currentLink;
  }

  notice({ id, method, exchange, scope }: Notice): void {
    if (id !== undefined) this.#requestsOf(this.#link().ledger({ exchange, scope })).owed.set(id, method);
  }

  checkHeaders({ request, body, call, scope }: Exchange): void {
    const { method, path, headers } = request;
    if (path !== undefined || !["POST", "GET", "DELETE"].includes(method)) return;
    const link = this.#link();
    // A request without its session id belongs to no session, so the latest one says which revision it is in.
    const revision = call?.isModern ? revisionOf(call) : (scope.revision ?? link.session?.revision);
    const check = this.#tally.about(revision, request, body);
    const accept = headers.accept?.toLowerCase();
    // A transcript need not list this header, so its absence shows nothing.
    if (method === "POST" && accept !== undefined) {
      const acceptsBoth = accept.includes("application/json") && accept.includes("text/event-stream");
      check("client-http-accept", !acceptsBoth && `Accept is ${quote(headers.accept)}.`);
    }
    if (call?.fault || call?.method === "initialize") return;
    if (call?.isModern) {
      const { header } = defectsOf(call);
      check("client-http-headers", header && `The header ${header} is missing, or differs from the body.`);
    } else if (scope !== link.modern) {
      const lacks = (name: string): Problem => !(name in headers) && `The ${method} has no ${name} header.`;
      if (link.session?.issued) check("client-http-session", lacks("mcp-session-id"));
      check("client-http-version", lacks("mcp-protocol-version"));
    }
  }

  /** `calls` are what the conversation made of the message: all in it that is no notification or response. */
  hear(event: WireMessage, exchange: Exchange | undefined, calls: Call[]): void {
    const link = this.#link();
    const scope = exchange?.scope ?? link.current;
    const revision = calls[0] && !calls[0].fault ? revisionOf(calls[0]) : link.revisionOf({ scope });
    const check = this.#tally.about(revision, exchange?.request, event);
    if (exchange) this.checkHeaders(exchange);
    const { message, text, flaw } = event;
    if (flaw === "too-long") return;
    check("client-message", flaw === "not-utf8" && "The bytes are not valid UTF-8.");
    check("client-message", message === undefined && `${quote(text)} is not JSON.`);
    if (message === undefined) return;
    const isBatch = Array.isArray(message) && message.length > 0;
    check("client-message", isBatch && revision && revision >= "2025-06-18" && `${revision} has no batches.`);
    const place = { scope, exchange, revision, check };
    for (const member of isBatch ? message : [message]) {
      const kind = checkEnvelope(member, (_, problem) => check("client-message", problem), "client");
      if (!kind) continue;
      if (isReply(member)) this.#response(fields(member), place);
      else if (kind === "notice" && at(member, "id") === undefined) this.#notification(fields(member), place);
    }
    for (const call of calls) if (call.id !== undefined && call.method) this.#request(call, revision, check);
  }

  #request(call: Call, revision: Revision | undefined, check: Check): void {
    const link = this.#link();
    const { id, method, scope, exchange, isModern } = call;
    const used = this.#usedIn(scope);
    if (!isId(id)) check("client-request-id", `The id of ${method} is ${quote(id)}.`);
    // Over HTTP, only a session id shows that two requests have the same client.
    else if (!exchange || scope.issued || method === "initialize") {
      const isTaken = call.sharesId !== undefined || (!isModern && used.has(id));
      check("client-request-id", isTaken && `The id ${quote(id)} was used before.`);
      if (call.meta.progressToken !== undefined)
        check("client-progress-token", call.sharesToken && `The token ${quote(call.meta.progressToken)} is in use.`);
    }
    if (!isModern) used.set(id, true);
    this.#requestsOf(link.ledger(call)).sent.set(id, method);
    if (call.fault) return;
    checkOrder(call, link, revision ? check : this.#tally.about(lastLegacy, exchange?.request, call.event));
    const signature = revision && shapesOf(revision).requests.client.get(method);
    if (!signature) return;
    checkShape(check, "client-params-shape", signature.params, call.rawParams, "params", method);
    const needed = needs.get(method) ?? needs.get(method.split("/")[0] as string);
    if (needed && scope.server)
      check(
        "client-negotiated-only",
        !at(scope.server, ...needed) && `${method} was sent, but the server did not declare ${needed.join(".")}.`,
      );
  }

  #notification({ method, params }: Fields, { scope, exchange, revision, check }: Place): void {
    if (!revision) return;
    const shapes = shapesOf(revision);
    const name = method as string;
    if (shapes.requests.client.has(name)) check("client-request-id", `${name} is a request, but has no id.`);
    const shape = shapes.notifications.client.get(name);
    if (shape) checkShape(check, "client-params-shape", shape, params, "params", name);
    if (name === "notifications/roots/list_changed" && scope.client)
      check(
        "client-negotiated-only",
        !at(scope.client, "roots", "listChanged") && `${name} was sent, but roots.listChanged was not declared.`,
      );
    const requestId = at(params, "requestId");
    if (name !== "notifications/cancelled" || requestId === undefined || (exchange && !scope.client)) return;
    const { sent } = this.#requestsOf(this.#link().ledger({ exchange, scope }));
    if (sent.get(requestId) === "initialize") check("client-cancel-target", "The client cancelled initialize.");
    else check("client-cancel-target", sent.lacks(requestId) && `No request had the id ${quote(requestId)}.`);
  }

  #response({ id, result, error }: Fields, { scope, exchange, revision, check }: Place): void {
    // An error without an id answers something that the client could not read.
    if ((id ?? null) === null && error !== undefined) return;
    // The request may have come before the recording began.
    if (exchange && !scope.client && revision !== modern) return;
    const { owed } = this.#requestsOf(this.#link().ledger({ exchange, scope }));
    const method = owed.get(id);
    check("client-response-id", owed.lacks(id) && `No unanswered request has the id ${quote(id)}.`);
    owed.delete(id);
    const signature = method && revision && shapesOf(revision).requests.server.get(method);
    // A task stands in for the result that is still to come.
    if (!signature || !isObject(result) || result.task !== undefined) return;
    checkShape(check, "client-result-shape", signature.result, result, "result", method);
  }
}
