// Follows one link: which session and revision each message is in, and which requests still await a response.
// A "pipe" is any link but HTTP: all its messages share one stream, so nothing but an id ties a response to a request.
import { at, isObject, isReply, metaKeys } from "../../client/message.ts";
import { parseJson, type WireEnd, type WireMessage, type WireRequest } from "../../client/wire.ts";
import { agreedRevision, asLegacy, logLevels, modern, type Revision } from "../shapes/revisions.ts";
import { type Call, type Exchange, isHandshake, Scope } from "./model.ts";
import { type Fields, fields, isId, isImpossibleVersion, Recent } from "./values.ts";

/** Above this size a server may drop a message unread, and then cannot know its id. */
const largeMessage = 1024 * 1024;
const keptMalformed = 100;
const modernErrors: unknown[] = [-32020, -32021, -32022];

export class Conversation {
  order = 0;
  /** The latest call that has been answered. The server has read everything sent before it. */
  lastAnswered = 0;
  lastNotification: { event: WireMessage; order: number } | undefined;
  lastMalformed: Call | undefined;
  closedByClient: WireEnd | undefined;
  closedByServer = false;

  /** The latest successful handshake. */
  session: Scope | undefined;
  /** Off HTTP, serving a legacy request may tie the link to that era, so this is learnt again after one. */
  showedModern: boolean;
  /** Off HTTP: the calls that an error without an id may answer. */
  malformed: Call[] = [];
  /** Off HTTP ids are shared by both eras, so the open calls and tokens of all scopes are kept in this one. */
  readonly pipe = new Scope();
  readonly exchanges = new Recent<number | undefined, Exchange>();
  /** Few are kept, as each holds the definitions of all the tools that it listed. */
  readonly sessions = new Recent<string, Scope>(200);
  readonly endedSubscriptions = new Recent<unknown, true>();
  readonly modern: Scope;
  /** How many open calls asked for each log level. */
  readonly #logLevels = new Map<unknown, number>();
  /** The handshake that requests belong to, answered or not. */
  #opening: Scope | undefined;

  constructor(modernScope: Scope) {
    this.modern = modernScope;
    this.showedModern = modernScope.revision !== undefined;
  }

  /** The scope that holds a call's id and progress token: its own over HTTP, and otherwise the whole link's. */
  ledger({ exchange, scope }: Pick<Call, "exchange" | "scope">): Scope {
    return exchange ? scope : this.pipe;
  }

  revisionOf({ scope }: Pick<Call, "scope">): Revision | undefined {
    return scope === this.modern && !this.showedModern ? undefined : scope.revision;
  }

  /** The scope of a message that does not say which era it is in. */
  get current(): Scope {
    return this.#opening ?? (this.showedModern ? this.modern : this.pipe);
  }

  logLevelsInUse(): unknown[] {
    return logLevels.filter((level) => this.#logLevels.get(level));
  }

  #countLogLevel({ meta }: Call, change: number): void {
    const level = logLevels.find((known) => known === meta[metaKeys.logLevel]);
    if (level) this.#logLevels.set(level, (this.#logLevels.get(level) ?? 0) + change);
  }

  /** The open call that a response answers. One without an id can answer only what the server could not read. */
  callAnswered({ id, error }: Fields, exchange: Exchange | undefined): Call | undefined {
    if ((id ?? null) !== null) {
      if (!exchange) return this.pipe.open.get(id);
      return exchange.calls.get(id) ?? (exchange.request.method === "GET" ? exchange.scope.open.get(id) : undefined);
    }
    if (exchange) {
      // A server may refuse by status before it has read the body, and then does not know the id.
      const { call, response } = exchange;
      return call && (call.fault || (response?.status ?? 200) >= 400) ? call : undefined;
    }
    const isParseError = at(error, "code") === -32700;
    return this.malformed.find(({ fault }) => (fault === "not-json") === isParseError) ?? this.malformed[0];
  }

  showModern(): void {
    this.modern.revision = modern;
    this.showedModern = true;
  }

  /**
   * Takes the era, the revision and the server's capabilities from a response. A legacy server may do anything with a
   * modern request (2026-07-28 basic/versioning), so only a modern result or error shows the modern era.
   */
  learnFrom(call: Call, result: Fields | undefined, error: Fields | undefined): void {
    const { scope, method, exchange, isModern } = call;
    const isModernResult = isModern && (result?.resultType ?? result?.supportedVersions) !== undefined;
    if (isModernResult || modernErrors.includes(error?.code)) this.showModern();
    if (!exchange && !isModern && result) this.showedModern = false;
    const isOpening = isHandshake(call) || (isModern && method === "server/discover");
    if (isOpening && isObject(result?.capabilities)) scope.server = result.capabilities;
    if (!isHandshake(call)) return;
    if (result) {
      scope.revision = agreedRevision(call.params.protocolVersion, result.protocolVersion);
      this.session = scope;
    }
    this.#opening = this.session;
  }

  revisionOfReply(call: Call, result: Fields | undefined): Revision | undefined {
    if (!call.isModern || !result) return this.revisionOf(call);
    const declared = call.meta[metaKeys.protocolVersion] ?? modern;
    // The server may know a revision that we do not.
    if (declared !== modern && !isImpossibleVersion(declared)) return undefined;
    // No legacy revision has this method, so a result for it is a modern one, however damaged.
    return call.method === "server/discover" ? modern : this.revisionOf(call);
  }

  request(request: WireRequest): Exchange {
    const scope = this.#scopeOfHeaders(request);
    const exchange = { request, scope, calls: new Map(), afterEnd: scope.ended };
    this.exchanges.set(request.exchange, exchange);
    return exchange;
  }

  #scopeOfHeaders({ headers }: WireRequest): Scope {
    const { "mcp-session-id": id, "mcp-protocol-version": version } = headers;
    if (version === modern) return this.modern;
    if (id !== undefined) return this.sessions.get(id) ?? new Scope();
    const { session } = this;
    const revision = asLegacy(version);
    if (session && !session.issued && (revision ?? session.revision) === session.revision) return session;
    // With no session to go by, the header is all that a server has.
    return Object.assign(new Scope(), { revision: session?.issued ? undefined : revision });
  }

  /** Returns the calls that the message holds: all in it that is no notification or response. */
  hear(event: WireMessage): Call[] {
    const exchange = this.exchanges.get(event.exchange);
    if (exchange) exchange.body = event;
    const { message, text } = event;
    // RFC 8259 lets a parser skip a byte order mark, or refuse it.
    if (text.startsWith("\ufeff")) return [this.#owe(event, parseJson(text.slice(1)), exchange, "unreadable")];
    if (event.flaw) return [this.#owe(event, message, exchange, "unreadable")];
    if (message === undefined) return text.trim() === "" ? [] : [this.#owe(event, message, exchange, "not-json")];
    if (!Array.isArray(message) || message.length === 0) return this.#hearOne(event, message, exchange);
    const isOwed = message.some((member) => !isReply(member) && !isNotification(member));
    const batch = this.#owe(event, undefined, exchange, isOwed ? "batch" : "unreadable");
    return message.flatMap((member) => this.#hearOne(event, member, exchange, batch));
  }

  #hearOne(event: WireMessage, message: unknown, exchange: Exchange | undefined, batch?: Call): Call[] {
    if (isReply(message)) return [];
    if (isNotification(message)) {
      this.#notified(event, fields(message), exchange);
      return [];
    }
    const isValid = isWellFormed(message) && isId(at(message, "id"));
    return [this.#owe(event, message, exchange, isValid ? undefined : "not-request", batch)];
  }

  #notified(event: WireMessage, { method, params }: Fields, exchange: Exchange | undefined): void {
    const order = ++this.order;
    this.lastNotification = { event, order };
    const scope = exchange?.scope ?? this.current;
    if (method === "notifications/initialized") scope.initialized = true;
    if (method !== "notifications/cancelled") return;
    const call = this.ledger({ exchange, scope }).open.get(at(params, "requestId"));
    if (call) call.cancelledAt ??= order;
  }

  #owe(event: WireMessage, message: unknown, exchange: Exchange | undefined, fault: Call["fault"], batch?: Call): Call {
    const { id, method, params: rawParams } = fields(message);
    const params = fields(rawParams);
    const meta = fields(params._meta);
    // In a handshake the body decides, whatever the version header says.
    const isModern =
      meta[metaKeys.protocolVersion] !== undefined || (exchange?.scope === this.modern && method !== "initialize");
    let scope = isModern ? this.modern : (exchange?.scope ?? this.current);
    // A well-formed request without the modern fields may be served as a legacy one.
    if (!isModern && !fault && scope === this.modern) scope = this.pipe;
    if (method === "initialize" && !isModern && !fault) {
      scope = Object.assign(new Scope(), { client: fields(params.capabilities) });
      this.#opening = scope;
    }
    const order = ++this.order;
    const name = typeof method === "string" ? method : "";
    const call: Call = {
      event,
      order,
      id,
      method: name,
      params,
      rawParams,
      meta,
      scope,
      isModern,
      exchange,
      fault,
      batch,
    };
    if (exchange && !batch) Object.assign(exchange, { scope, call });
    if (batch && fault && !isId(id)) {
      batch.nameless ??= [];
      batch.nameless.push(call);
    }
    if (!exchange && fault) this.lastMalformed = call;
    if (!exchange && (fault || event.text.length > largeMessage)) {
      this.malformed = [...this.malformed.slice(-keptMalformed), call];
    }
    if (typeof id === "string" || typeof id === "number") this.#register(call);
    return call;
  }

  #register(call: Call): void {
    const { open, tokens } = this.ledger(call);
    const twin = (call.exchange?.calls ?? open).get(call.id);
    if (twin) call.sharesId = (twin.sharesId ?? 0) + 1;
    if (call.exchange) call.displaced = open.get(call.id);
    if (call.displaced) call.displaced.displaced = undefined;
    call.exchange?.calls.set(call.id, call);
    open.set(call.id, call);
    this.#countLogLevel(call, 1);
    const token = call.meta.progressToken;
    if (token === undefined) return;
    const other = tokens.get(token);
    if (other && other.cancelledAt === undefined) call.sharesToken = true;
    tokens.set(token, call);
  }

  /** Nothing more is owed for this call. */
  settle(call: Call): void {
    if (!call.settled) this.#countLogLevel(call, -1);
    call.settled = true;
    if (call.batch) call.batch.settled = true;
    if (this.malformed.length > 0) this.malformed = this.malformed.filter(({ settled }) => !settled);
    if (call.sharesId) {
      call.sharesId--;
      return;
    }
    const { open, tokens } = this.ledger(call);
    call.exchange?.calls.delete(call.id);
    if (open.get(call.id) === call) {
      if (call.displaced && !call.displaced.settled) open.set(call.id, call.displaced);
      else open.delete(call.id);
    }
    const token = call.meta.progressToken;
    // 2025-11-25 basic/utilities/progress: the token of a task outlives its request.
    if (tokens.get(token) === call && !call.sharesToken && call.taskId === undefined) tokens.set(token, null);
  }
}

function isWellFormed(message: unknown): boolean {
  const { jsonrpc, method, params } = fields(message);
  return jsonrpc === "2.0" && typeof method === "string" && (params === undefined || isObject(params));
}

function isNotification(message: unknown): boolean {
  return at(message, "id") === undefined && isWellFormed(message);
}
