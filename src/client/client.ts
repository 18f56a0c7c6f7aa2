// The one MCP client, for both eras: `check`, `call` and `barewire/testing` share it.
import { INTERNAL_ERROR, METHOD_NOT_FOUND } from "../protocol/errors.ts";
import { findHeaderParams } from "../protocol/header-params.ts";
import type {
  ClientCapabilities,
  Implementation,
  JsonObject,
  PromptResult,
  ResourceResult,
  ToolResult,
} from "../protocol/types.ts";
import { version } from "../support/version.ts";
import { pause } from "../support/wait.ts";
import { Channel, type Pending, type Reply, silenceOf } from "./channel.ts";
import { errorOf } from "./errors.ts";
import { type ListKind, lists } from "./lists.ts";
import { arrayAt, at, idKey, isObject, isRequest, metaKeys, stringAt } from "./message.ts";
import { modernRevision, openConversation } from "./opening.ts";
import type { Answers, ClientOptions, Progress, RequestOptions } from "./options.ts";
import { followResult } from "./rounds.ts";
import type { Target } from "./wire.ts";

export type { ClientOptions, Progress, RequestOptions };

const answerers = new Map<unknown, keyof Answers>([
  ["elicitation/create", "elicit"],
  ["sampling/createMessage", "sample"],
  ["roots/list", "roots"],
]);
const maxPages = 10_000;
const maxResumptions = 100;
/** How long to wait before resuming a stream, if the server does not say, and the longest wait that it may ask for. */
const resumeDelayMs = { default: 100, most: 60_000 };

export class Client {
  readonly info: Implementation = { name: "barewire", version };
  readonly capabilities: ClientCapabilities;
  channel!: Channel;
  /** The revision spoken. While it is modern, every request carries it. */
  revision: string | undefined;
  /** The result of `server/discover` or `initialize`. */
  greeting: JsonObject = {};
  readonly #target: Target;
  readonly #options: ClientOptions;
  readonly #progress = new Map<string, (progress: Progress) => void>();
  #lastId = 0;

  private constructor(target: Target, options: ClientOptions) {
    this.#target = target;
    this.#options = options;
    this.capabilities = {
      ...(options.elicit && { elicitation: { form: {}, url: {} } }),
      ...(options.sample && { sampling: {} }),
      ...(options.roots && { roots: {} }),
      ...options.capabilities,
    };
  }

  /** Reaches the server and sends nothing. */
  static async open(target: Target, options: ClientOptions = {}): Promise<Client> {
    const client = new Client(target, options);
    await client.reopen();
    return client;
  }

  /** Reaches the server and agrees on a revision. */
  static async connect(target: Target, options: ClientOptions = {}): Promise<Client> {
    const client = await Client.open(target, options);
    try {
      await openConversation(client, options.revision);
      if (options.logLevel && client.era === "legacy" && at(client.greeting, "capabilities", "logging"))
        await client.request("logging/setLevel", { level: options.logLevel });
      return client;
    } catch (error) {
      await client.close();
      throw error;
    }
  }

  get era(): "modern" | "legacy" {
    return this.revision !== undefined && this.revision >= modernRevision ? "modern" : "legacy";
  }

  get serverInfo(): Implementation | undefined {
    return (this.greeting.serverInfo ?? at(this.greeting, "_meta", metaKeys.serverInfo)) as Implementation | undefined;
  }

  async reopen(): Promise<void> {
    await this.channel?.close();
    const { timeoutMs, onEvent } = this.#options;
    this.channel = await Channel.open(this.#target, { timeoutMs, onEvent, onMessage: (m) => this.#receive(m) });
  }

  /** A request with a new id, and with the `_meta` that its era needs. Members of `params._meta` win. */
  message(method: string, params?: JsonObject): JsonObject {
    const message = { jsonrpc: "2.0", id: ++this.#lastId, method };
    if (this.era === "legacy") return { ...message, params };
    const _meta = {
      [metaKeys.protocolVersion]: this.revision,
      [metaKeys.clientInfo]: this.info,
      [metaKeys.clientCapabilities]: this.capabilities,
      [metaKeys.logLevel]: this.#options.logLevel,
      ...(params?._meta as JsonObject),
    };
    return { ...message, params: { ...params, _meta } };
  }

  /** One request and whatever came of it. Rejects only when `signal` is aborted. */
  async send(method: string, params?: JsonObject, options: RequestOptions = {}): Promise<Reply> {
    const { onProgress, signal, timeoutMs } = options;
    signal?.throwIfAborted();
    const progressToken = this.#lastId + 1;
    const message = this.message(
      method,
      onProgress ? { ...params, _meta: { ...(params?._meta as JsonObject), progressToken } } : params,
    );
    let pending = this.channel.ask(message, options);
    const cancel = (): void => this.#cancel(message, pending);
    signal?.addEventListener("abort", cancel);
    if (onProgress) {
      this.#progress.set(idKey(progressToken), (progress) => {
        pending.extend();
        onProgress(progress);
      });
    }
    let reply = await pending.reply;
    // 2025-11-25 basic/transports: a server may close a stream early, for the client to resume.
    for (let count = 0; this.era === "legacy" && wasInterrupted(reply) && count < maxResumptions; count++) {
      await pause(Math.min(reply.retryMs ?? resumeDelayMs.default, resumeDelayMs.most), signal);
      if (signal?.aborted) break;
      const headers = { "last-event-id": reply.eventId ?? "" };
      pending = this.channel.ask(undefined, { http: { method: "GET", headers }, timeoutMs });
      reply = { eventId: reply.eventId, retryMs: reply.retryMs, ...(await pending.reply) };
    }
    this.#progress.delete(idKey(progressToken));
    signal?.removeEventListener("abort", cancel);
    signal?.throwIfAborted();
    return reply;
  }

  /** The result in a reply. Throws `RpcError` for an error, and says why if there is neither. */
  resultOf(method: string, reply: Reply, timeoutMs: number = this.channel.timeoutMs): JsonObject {
    if (!reply.message) {
      // The server's last words on stderr have their own punctuation.
      throw new Error(`${method} failed: the server ${silenceOf(reply, timeoutMs)}`.replace(/(?<![.?!])$/, "."));
    }
    const { result, error } = reply.message;
    if (error !== undefined) throw errorOf(error, reply.status);
    if (!isObject(result)) throw new Error(`${method} failed: the server's result is not an object.`);
    return result;
  }

  /** The final result, after any rounds of questions and any task. */
  request(method: string, params?: JsonObject, options: RequestOptions = {}): Promise<JsonObject> {
    return followResult(this, method, params, options);
  }

  /** Over HTTP, waits until the server has accepted it, so that nothing overtakes it. */
  async notify(method: string, params?: JsonObject): Promise<void> {
    const notification = { jsonrpc: "2.0", method, params };
    if (this.channel.overHttp) await this.channel.ask(notification).reply;
    else this.channel.tell(notification);
  }

  /** Every page of a list. */
  async list(kind: ListKind): Promise<JsonObject[]> {
    const { method } = lists[kind];
    const pages: unknown[][] = [];
    const cursors = new Set<string | undefined>();
    let cursor: string | undefined;
    do {
      if (cursors.has(cursor) || cursors.size === maxPages) throw new Error(`${method} failed: its pages never end.`);
      cursors.add(cursor);
      const page = await this.request(method, cursor === undefined ? undefined : { cursor });
      pages.push(arrayAt(page, kind));
      cursor = stringAt(page, "nextCursor");
    } while (cursor !== undefined);
    const entries = pages.flat().filter(isObject);
    return kind === "tools" && this.#mirrorsArguments ? entries.filter((tool) => this.#isCallable(tool)) : entries;
  }

  async callTool(name: string, args: JsonObject = {}, options?: RequestOptions): Promise<ToolResult> {
    // Only the tool's schema says which arguments belong in headers too.
    if (this.#mirrorsArguments && !this.channel.headers.knowsTool(name)) await this.list("tools");
    return (await this.request("tools/call", { name, arguments: args }, options)) as ToolResult;
  }

  async readResource(uri: string, options?: RequestOptions): Promise<ResourceResult> {
    return (await this.request("resources/read", { uri }, options)) as ResourceResult;
  }

  async getPrompt(name: string, args: Record<string, string> = {}, options?: RequestOptions): Promise<PromptResult> {
    return (await this.request("prompts/get", { name, arguments: args }, options)) as PromptResult;
  }

  /** The client's result for one of the server's questions, in either era. */
  async answer(question: unknown): Promise<JsonObject> {
    const kind = answerers.get(at(question, "method"));
    const answerer = kind && this.#options[kind];
    if (!answerer)
      throw new Error(`The server asked for ${stringAt(question, "method")}, which this client cannot answer.`);
    const params = at(question, "params");
    const result = await answerer(isObject(params) ? params : {});
    return kind === "elicit" ? withDefaults(result, at(params, "requestedSchema", "properties")) : result;
  }

  async close(): Promise<void> {
    const { channel } = this;
    if (channel.headers.sessionId !== undefined && !channel.ended)
      await channel.ask(undefined, { http: { method: "DELETE" }, timeoutMs: Math.min(channel.timeoutMs, 1000) }).reply;
    await channel.close();
  }

  /** Whether the arguments that a tool marks with `x-mcp-header` are repeated in headers. */
  get #mirrorsArguments(): boolean {
    return this.channel.overHttp && this.era === "modern";
  }

  /** 2026-07-28 basic/transports/streamable-http: a client must leave out a tool whose `x-mcp-header` is not valid. */
  #isCallable({ name, inputSchema }: JsonObject): boolean {
    try {
      if (isObject(inputSchema)) findHeaderParams(inputSchema);
      return true;
    } catch (error) {
      this.#options.onWarning?.(`The tool ${name} is left out: ${(error as Error).message}`);
      return false;
    }
  }

  #cancel(request: JsonObject, pending: Pending): void {
    // 2026-07-28 basic/patterns/cancellation: over HTTP, hanging up is the signal.
    if (this.channel.overHttp && this.era === "modern") this.channel.link.end(pending.exchange);
    else this.notify("notifications/cancelled", { requestId: request.id }).then(pending.abandon);
  }

  #receive(message: JsonObject): void {
    if (isRequest(message)) return void this.#respond(message);
    if (message.method === "notifications/progress")
      this.#progress.get(idKey(at(message, "params", "progressToken")))?.(message.params as Progress);
    this.#options.onNotification?.(message);
  }

  async #respond(request: JsonObject): Promise<void> {
    const { channel } = this;
    const kind = answerers.get(request.method);
    let outcome: JsonObject = { error: { code: METHOD_NOT_FOUND, message: "Method not found" } };
    if (request.method === "ping") outcome = { result: {} };
    else if (kind && this.#options[kind]) {
      const release = channel.hold();
      outcome = await this.answer(request).then(
        (result) => ({ result }),
        (error) => ({
          error: { code: INTERNAL_ERROR, message: error instanceof Error ? error.message : String(error) },
        }),
      );
      release();
    }
    if (!channel.ended && idKey(request.id) !== "null") channel.tell({ jsonrpc: "2.0", id: request.id, ...outcome });
  }
}

/** client/elicitation: in a form that is accepted, a field that was left alone has its default. */
function withDefaults(result: JsonObject, fields: unknown): JsonObject {
  const content = isObject(result.content) ? result.content : {};
  const defaults = Object.entries(isObject(fields) ? fields : {})
    .map(([name, field]) => [name, at(field, "default")] as const)
    .filter(([name, preset]) => preset !== undefined && preset !== null && at(content, name) === undefined);
  if (result.action !== "accept" || defaults.length === 0) return result;
  return { ...result, content: { ...content, ...Object.fromEntries(defaults) } };
}

function wasInterrupted({ message, eventId, end, status }: Reply): boolean {
  return !message && eventId !== undefined && end?.from === "server" && status === 200;
}
