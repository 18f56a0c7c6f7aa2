import type { IncomingMessage, ServerResponse } from "node:http";
import type { Exchange, Headers, ResponseBody } from "../http/exchange.ts";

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
  readonly #request: IncomingMessage;
  readonly #response: ServerResponse;
  readonly #parsedBody: unknown;

  /** `parsedBody` is what a framework made of the body, if it has read it already. */
  constructor(request: IncomingMessage, response: ServerResponse, isLocal: boolean, parsedBody?: unknown) {
    // Express takes the mount point off `url`.
    const url = (request as { originalUrl?: string }).originalUrl ?? request.url ?? "/";
    const query = url.indexOf("?");
    this.method = request.method ?? "GET";
    this.path = query === -1 ? url : url.slice(0, query);
    this.isLocal = isLocal;
    this.#request = request;
    this.#response = response;
    this.#parsedBody = parsedBody;
  }

  header(name: string): string | undefined {
    return this.#request.headers[name] as string | undefined;
  }

  readBody(maxBytes: number, done: (text: string | undefined) => void): void {
    const request = this.#request;
    if (Number(request.headers["content-length"]) > maxBytes) return done(undefined);
    if (request.readableEnded) return done(asText(this.#parsedBody ?? ""));
    const chunks: Buffer[] = [];
    let bytes = 0;
    request.on("data", (chunk: Buffer) => {
      if (bytes > maxBytes) return;
      bytes += chunk.length;
      chunks.push(chunk);
      if (bytes <= maxBytes) return;
      // The rest is read and dropped, since a client that is cut off mid-send never sees the error.
      chunks.length = 0;
      done(undefined);
    });
    request.on("end", () => {
      if (bytes > maxBytes) return;
      const body = chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks);
      chunks.length = 0;
      done(body.toString());
    });
  }

  setHeader(name: string, value: string): void {
    if (!this.#response.headersSent) this.#response.setHeader(name, value);
  }

  respond(status: number, json?: string): void {
    const response = this.#response;
    if (response.headersSent) return;
    if (json === undefined) response.statusCode = status;
    else response.writeHead(status, { "content-type": "application/json", "content-length": Buffer.byteLength(json) });
    response.end(json);
  }

  stream(headers: Headers): ResponseBody {
    const response = this.#response;
    if (response.headersSent) return NOWHERE;
    response.writeHead(200, headers);
    // Held until the microtasks have run, so that the headers and the first events leave together.
    const { socket } = response;
    socket?.cork();
    response.flushHeaders();
    queueMicrotask(() => process.nextTick(() => socket?.uncork()));
    return { write: (text) => response.write(text), end: () => response.end(), backlog: () => response.writableLength };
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
}
