// Applies every rule to a stream of wire events, in one pass and with bounded memory.
//
// The Conversation remembers each request that the client sends. When the server answers, as with
//   {"jsonrpc":"2.0","id":2,"result":{"tools":[]}}
// the judge finds the request with that id, works out its revision, and shows the pair to each inspector. An inspector
// applies the rules of one topic by calling `check(rule, problem)`, and the Tally turns those calls into outcomes.
import { describeEnd } from "../../client/channel.ts";
import { at, isObject, isReply, metaKeys } from "../../client/message.ts";
import type { Side, Transport, WireEnd, WireEvent, WireMessage } from "../../client/wire.ts";
import type { Outcome } from "../report/report.ts";
import { modern } from "../shapes/revisions.ts";
import { Conversation } from "./conversation.ts";
import { hasSoundEnvelope } from "./envelope.ts";
import { inspectApps } from "./inspect/apps.ts";
import { ClientInspector } from "./inspect/client.ts";
import { inspectContent } from "./inspect/content.ts";
import { inspectErrors } from "./inspect/errors.ts";
import { checkEnvelope, checkText } from "./inspect/framing.ts";
import { HttpInspector } from "./inspect/http.ts";
import { inspectLifecycle } from "./inspect/lifecycle.ts";
import { inspectLists } from "./inspect/lists.ts";
import { inspectNotifications } from "./inspect/notifications.ts";
import { inspectQuestions } from "./inspect/questions.ts";
import { inspectForRealClients } from "./inspect/real-clients.ts";
import { inspectShapes } from "./inspect/shapes.ts";
import { inspectSkills } from "./inspect/skills.ts";
import { inspectTasks } from "./inspect/tasks.ts";
import { inspectTools } from "./inspect/tools.ts";
import { checkIgnored, checkStopped, isOwed } from "./inspect/unanswered.ts";
import {
  type Call,
  type Exchange,
  type Inspector,
  isHandshake,
  isTurnedAway,
  type Notice,
  type Reply,
  Scope,
} from "./model.ts";
import { type Check, Tally, type TallyOptions } from "./tally.ts";
import { type Fields, fields, quote } from "./values.ts";

export interface JudgeOptions extends TallyOptions {
  /** Applied beside the usual ones. */
  inspectors?: Inspector[];
}

/**
 * Judges both sides of a conversation, event by event.
 *
 * @example
 * const judge = new Judge("stdio");
 * for (const event of events) judge.see(event);
 * const serverFailed = judge.finish().some(isFailure);
 * const clientFailed = judge.outcomes("client").some(isFailure);
 */
export class Judge {
  readonly #transport: Transport;
  readonly #tally: Tally;
  readonly #http: HttpInspector;
  readonly #client: ClientInspector | undefined;
  readonly #inspectors: Inspector[];
  readonly #modern = new Scope();
  #link = new Conversation(this.#modern);

  constructor(transport: Transport, options: JudgeOptions = {}) {
    const currentLink = (): Conversation => this.#link;
    this.#transport = transport;
    this.#tally = new Tally(options);
    this.#http = new HttpInspector(this.#tally);
    this.#client = options.only === "server" ? undefined : new ClientInspector(this.#tally, currentLink);
    const [lists, tasks] = [inspectLists(), inspectTasks()];
    const forServer = [
      inspectLifecycle(this.#tally),
      inspectShapes,
      inspectErrors,
      lists,
      inspectTools(),
      inspectForRealClients,
      inspectContent,
      inspectSkills(),
      inspectApps(),
      inspectQuestions(),
      tasks,
      inspectNotifications(currentLink),
      this.#http,
    ];
    // The client's rules need what two of these learn: each tool's schema, and which calls became tasks.
    this.#inspectors = options.only === "client" ? [lists, tasks] : [...forServer, ...(options.inspectors ?? [])];
    if (this.#client) this.#inspectors.push(this.#client);
  }

  see(event: WireEvent): void {
    const link = this.#link;
    const exchange = link.exchanges.get(event.exchange);
    if (event.kind === "request") {
      const opened = link.request(event);
      // A POST is judged once its body is there.
      if (event.method !== "POST") this.#client?.checkHeaders(opened);
    } else if (event.kind === "response") {
      if (exchange) this.#http.begin(exchange, event);
    } else if (event.kind === "end") this.#end(event, exchange);
    else if (event.from === "client") {
      const calls = link.hear(event);
      this.#client?.hear(event, exchange, calls);
    } else if (exchange || event.exchange === undefined) this.#hear(event, exchange);
    this.#tally.flush();
  }

  /** Says that the client has waited this long in vain, which the events alone cannot show. */
  timedOut(ms: number): void {
    const link = this.#link;
    const check = this.#tally.about(link.revisionOf({ scope: link.current }), link.closedByClient);
    if (link.closedByClient) check("stdio-exit", `The server was still running after ${ms / 1000} s.`);
    else checkStopped(link, this.#tally, `within ${ms / 1000} s`);
    for (const exchange of link.exchanges.values()) this.#http.overdue(exchange, link, ms);
    this.#tally.flush();
  }

  /** What follows is another link to the same server. */
  nextLink(): void {
    const link = this.#link;
    for (const exchange of link.exchanges.values()) this.#http.end(exchange, link, undefined);
    checkIgnored(link, this.#tally);
    this.#link = new Conversation(this.#modern);
    this.#tally.flush();
  }

  /** Ends the conversation, and returns the outcomes of the server's rules. A request that is still open is no fault. */
  finish(): Outcome[] {
    this.nextLink();
    for (const inspector of this.#inspectors) inspector.finish?.();
    this.#tally.flush();
    return this.outcomes("server");
  }

  /** The outcomes so far of one side's rules, in the catalogue's order. */
  outcomes(side: Side): Outcome[] {
    return this.#tally.outcomes(side);
  }

  #end(event: WireEnd, exchange: Exchange | undefined): void {
    const link = this.#link;
    if (exchange) {
      this.#http.end(exchange, link, event);
      link.exchanges.delete(event.exchange);
    }
    if (event.exchange !== undefined || link.closedByServer) return;
    link.closedByServer = event.from === "server";
    if (event.from === "client") link.closedByClient = event;
    else if (!link.closedByClient)
      checkStopped(link, this.#tally, `before the server ${describeEnd({ ...event, error: undefined })}`, event);
    else if (this.#transport === "stdio")
      this.#tally.about(link.revisionOf({ scope: link.current }))("stdio-exit", false);
  }

  #hear(event: WireMessage, exchange: Exchange | undefined): void {
    const link = this.#link;
    if (exchange && !this.#http.admits(exchange, event, link)) return;
    const revision = link.revisionOf(exchange ?? { scope: link.current });
    const request =
      exchange?.body ?? (isReply(event.message) ? link.pipe.open.get(at(event.message, "id"))?.event : undefined);
    const check = this.#tally.about(revision, request, event);
    if (event.flaw === "too-long") {
      // A message that was too long to read may have answered any open call, so none is still owed.
      for (const call of (exchange?.calls ?? link.pipe.open).values()) link.settle(call);
    }
    if (!checkText(event, this.#transport, check)) return;
    const { message } = event;
    const isBatch = Array.isArray(message) && message.length > 0;
    const answersBatch =
      isBatch && (exchange ? [exchange.call] : link.malformed).some((call) => Array.isArray(call?.event.message));
    check("no-batch", isBatch && !answersBatch && "The server sent an array of messages.");
    for (const member of isBatch ? message : [message]) {
      const kind = checkEnvelope(member, check);
      if (kind === "response") this.#response(fields(member), event, exchange, check);
      else if (kind === "notice") this.#notice(fields(member), event, exchange);
    }
    if (exchange) exchange.last = event;
  }

  #response(message: Fields, event: WireMessage, exchange: Exchange | undefined, check: Check): void {
    const link = this.#link;
    const answered = link.callAnswered(message, exchange);
    const call = answered?.nameless?.pop() ?? answered;
    if (exchange) exchange.answered = true;
    if (call) {
      check("response-id", false);
      return this.#reply(call, message, event);
    }
    const status = exchange?.response?.status ?? 200;
    if (status >= 400 || (exchange?.scope ?? link.pipe).open.forgot) return;
    const notified = link.lastNotification;
    const followsNotification = exchange
      ? exchange.body === notified?.event
      : (notified?.order ?? 0) > link.lastAnswered;
    if (notified && followsNotification && (message.id ?? null) === null) {
      this.#tally.about(undefined, notified.event, event)("notification-unanswered", "A notification got a response.");
    } else {
      const waiting = exchange?.body ?? link.pipe.open.values().next().value?.event;
      const checkStray = this.#tally.about(undefined, waiting, event);
      checkStray("response-id", `No unanswered request has the id ${quote(message.id)}.`);
    }
  }

  #reply(call: Call, message: Fields, event: WireMessage): void {
    const link = this.#link;
    const result = isObject(message.result) ? message.result : undefined;
    const error = !result && isObject(message.error) ? message.error : undefined;
    const status = call.exchange?.response?.status ?? 200;
    link.learnFrom(call, result, error);
    if (result && isHandshake(call)) this.#http.opened(call, link);
    const revision = link.revisionOfReply(call, result);
    const check = this.#tally.about(revision, call.exchange?.request, call.event, call.exchange?.response, event);
    if (isOwed(link, call)) check("request-answered", false);
    const notified = link.lastNotification?.order ?? 0;
    if (notified > link.lastAnswered && notified < call.order) check("notification-unanswered", false);
    if (link.lastMalformed && link.lastMalformed.order < call.order) check("survives-bad-input", false);

    const isModernCall = call.isModern && revision === modern;
    const isRefused = isModernCall ? error?.code === -32020 || !hasSoundEnvelope(call) : call.isModern || status >= 400;
    const sound = !call.fault && !isRefused && !isTurnedAway(status) && (message.id ?? null) !== null;
    const reply: Reply = { call, event, order: ++link.order, revision, result, error, sound, check };
    // Of two calls with one id, this may answer either.
    if ((result || error) && call.sharesId === undefined && !isTurnedAway(status))
      for (const inspector of this.#inspectors) inspector.reply?.(reply);
    link.lastAnswered = Math.max(link.lastAnswered, call.order);
    link.settle(call);
  }

  #notice(message: Fields, event: WireMessage, exchange: Exchange | undefined): void {
    const link = this.#link;
    const method = message.method as string;
    const params = fields(message.params);
    const { open, tokens } = exchange?.scope ?? link.pipe;
    const subscription = at(params, "_meta", metaKeys.subscriptionId);
    let call = exchange?.call;
    if (method === "notifications/progress" && call?.meta.progressToken !== params.progressToken)
      call = tokens.get(params.progressToken) ?? undefined;
    else if (!exchange && subscription !== undefined) call = open.get(subscription);
    const scope = exchange?.scope ?? call?.scope ?? (subscription === undefined ? link.current : this.#modern);
    // An acknowledgment is the first sign of the modern era on a link that begins with a subscription.
    if (subscription !== undefined && call?.isModern) link.showModern();
    // On a pipe that serves both eras, what names no request may belong to either.
    const isAmbiguous = !exchange && !call && scope !== this.#modern && link.showedModern;
    const revision = isAmbiguous ? undefined : link.revisionOf({ scope });
    const check = this.#tally.about(revision, (exchange?.call ?? call)?.event, event);
    const order = ++link.order;
    const notice: Notice = {
      event,
      order,
      method,
      id: message.id,
      params,
      rawParams: message.params,
      scope,
      revision,
      exchange,
      call,
      check,
    };
    for (const inspector of this.#inspectors) inspector.notice?.(notice);
  }
}
