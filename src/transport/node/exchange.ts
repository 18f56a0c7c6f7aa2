import { AsyncResource } from "node:async_hooks";
import type { IncomingMessage, ServerResponse } from "node:http";
import { type Budget, NEGLIGIBLE } from "../../kernel/budget.ts";
import type { Caller } from "../../kernel/types.ts";
import type { Exchange, Headers, ResponseBody } from "../http/exchange.ts";
import { ANONYMOUS } from "../http/gate.ts";
import { STALL_MS } from "../limits.ts";

export function isLoopback(address: string | undefined): boolean {
  return /^(::1$|(::ffff:)?127\.)/.test(address ?? "");
}

/** A body that is nested too deeply to write out again reads as no JSON at all. */
function asText(body: unknown): string {
  try {
    return typeof body === "string" || Buffer.isBuffer(body) ? body.toString() : JSON.stringify(body);
  } catch {
    return "";
  }
}

/** For a request that something else has answered meanwhile, such as a framework's time limit. */
const NOWHERE: ResponseBody = { write() {}, end() {}, backlog: () => 0 };

/** No web Request is built: that conversion is slow on Node. */
export class NodeExchange implements Exchange {
  readonly method: string;
  readonly path: string;
  readonly isLocal: boolean;
  readonly budget: Budget;
  caller: Caller = ANONYMOUS;
  #leases: Set<() => void> | undefined;
  readonly #request: IncomingMessage;
  readonly #response: ServerResponse;
  readonly #parsedBody: unknown;

  /** `parsedBody` is what a framework made of the body, if it has read it already. */
  constructor(
    request: IncomingMessage,
    response: ServerResponse,
    budget: Budget,
    isLocal: boolean,
    parsedBody?: unknown,
  ) {
    // Express takes the mount point off `url`.
    const url = (request as { originalUrl?: string }).originalUrl ?? request.url ?? "/";
    const query = url.indexOf("?");
    this.method = request.method ?? "GET";
    this.path = query === -1 ? url : url.slice(0, query);
    this.budget = budget;
    this.isLocal = isLocal;
    this.#request = request;
    this.#response = response;
    this.#parsedBody = parsedBody;
  }

  header(name: string): string | undefined {
    const { headers } = this.#request;
    // HTTP/2 has another name for the Host header.
    return (headers[name] ?? (name === "host" ? headers[":authority"] : undefined)) as string | undefined;
  }

  readBody(accept: (bytes: number) => boolean, done: (text?: string) => void): void {
    const request = this.#request;
    if (request.readableEnded) return done(asText(this.#parsedBody ?? ""));
    // A socket's events do not run in the AsyncLocalStorage context that the listener was called in. This restores it.
    const scope = new AsyncResource("barewire");
    let chunks: Buffer[] | undefined = [];
    function finish(isWhole?: boolean): void {
      if (!chunks) return;
      const text = isWhole ? (chunks.length === 1 ? chunks[0] : Buffer.concat(chunks))?.toString() : undefined;
      // From here on the rest is read and dropped, since a client that is cut off mid-send never sees the error.
      chunks = undefined;
      scope.runInAsyncScope(done, undefined, text);
    }
    // A framework may have set an encoding on the request, or paused it.
    request.on("data", (data: Buffer | string) => {
      const chunk = typeof data === "string" ? Buffer.from(data, request.readableEncoding ?? undefined) : data;
      if (chunks && accept(chunk.length)) chunks.push(chunk);
      else finish();
    });
    request.on("end", () => finish(true));
    request.on("close", finish);
    request.resume();
  }

  setHeader(name: string, value: string): void {
    if (!this.#response.headersSent) this.#response.setHeader(name, value);
  }

  respond(status: number, body?: string, headers?: Headers): void {
    const response = this.#response;
    if (response.headersSent) return;
    if (body === undefined) response.statusCode = status;
    else {
      const length = Buffer.byteLength(body);
      response.writeHead(status, { "content-type": "application/json", "content-length": length, ...headers });
      // `end(body)` would hand the socket a second, empty piece, and Node writes two pieces more slowly than one.
      if (body) response.write(body);
      response.socket?.uncork();
    }
    response.end();
    this.#count(body);
  }

  stream(headers: Headers): ResponseBody {
    const response = this.#response;
    if (response.headersSent) return NOWHERE;
    response.writeHead(200, headers);
    return {
      write: (text) => {
        // On HTTP/2, an empty write damages the stream.
        if (!text) return response.flushHeaders();
        let release: (() => void) | undefined;
        response.write(text, () => release?.());
        release = this.#count(text);
      },
      end: () => response.end(),
      backlog: () => response.writableLength,
    };
  }

  onDisconnect(listener: () => void): void {
    const response = this.#response;
    const { socket } = this.#request;
    if (response.destroyed || socket.destroyed) return queueMicrotask(listener);
    const closed = (): unknown => response.writableEnded || listener();
    response.on("close", closed);
    if (response.socket) return;
    // A pipelined response waits for its turn on the socket, and until then Node does not tell it of a close.
    socket.setMaxListeners(0).on("close", closed);
    response.once("socket", () => socket.off("close", closed));
  }

  /**
   * Counts text that was just written and waits to be sent, and drops the client if it stops reading. Returns the
   * function to call once the text has left. The end of the response or of the socket does that too.
   */
  #count(text = ""): (() => void) | undefined {
    const response = this.#response;
    const { socket } = this.#request;
    if (response.writableLength <= NEGLIGIBLE || socket.destroyed) return undefined;
    const leases = this.#leases ?? new Set();
    if (!this.#leases) {
      this.#leases = leases;
      const releaseAll = (): void => {
        for (const release of leases) release();
        socket.off("close", releaseAll);
      };
      const { timeout = 0 } = socket;
      socket.setMaxListeners(0).on("close", releaseAll);
      response.prependListener("finish", () => {
        releaseAll();
        socket.setTimeout(timeout);
      });
      // Node counts a write that is making progress as activity, so a slow reader is not taken for a stalled one.
      response.setTimeout(STALL_MS, () => response.writableLength > 0 && response.destroy());
    }
    // Node keeps the string, and a copy of it as bytes.
    const release = this.budget.lease(this.caller.id, 2 * text.length);
    leases.add(release);
    return () => leases.delete(release) && release();
  }
}
