// The HTTP endpoint as a function from Request to Response: for Workers, Deno, Bun and Hono.
import type { Caller, Server } from "../handlers/api.ts";
import { Endpoint, type HttpOptions } from "./http/endpoint.ts";
import { type Exchange, type Headers, type ResponseBody, reject } from "./http/exchange.ts";

export type { HttpOptions } from "./http/endpoint.ts";
export type { Exchange } from "./http/exchange.ts";
export type { Authenticator } from "./http/gate.ts";

async function readText(request: Request, maxBytes: number): Promise<string | undefined> {
  const declared = request.headers.get("content-length");
  // The runtime holds a body to its declared length.
  if (declared) return Number(declared) > maxBytes ? undefined : request.text();
  const reader = request.body?.getReader();
  const decoder = new TextDecoder();
  let text = "";
  for (let bytes = 0; ; ) {
    const chunk = (await reader?.read())?.value;
    if (!chunk) return text + decoder.decode();
    bytes += chunk.length;
    if (bytes > maxBytes) return undefined;
    text += decoder.decode(chunk, { stream: true });
  }
}

class FetchExchange implements Exchange {
  readonly method: string;
  readonly path: string;
  readonly isLocal = false;
  readonly #request: Request;
  readonly #resolve: (response: Response) => void;
  readonly #headers: Headers = {};
  #onCancel: (() => void)[] = [];
  #cancelled = false;

  constructor(request: Request, resolve: (response: Response) => void) {
    this.method = request.method;
    this.path = /\/\/[^/]*([^?#]*)/.exec(request.url)?.[1] ?? "/";
    this.#request = request;
    this.#resolve = resolve;
  }

  header(name: string): string | undefined {
    return this.#request.headers.get(name) ?? (name === "host" ? this.#request.url.split("/", 3)[2] : undefined);
  }

  readBody(maxBytes: number, done: (text: string | undefined) => void): void {
    readText(this.#request, maxBytes).then(done, () => reject(this, 400, "The body could not be read."));
  }

  setHeader(name: string, value: string): void {
    this.#headers[name] = value;
  }

  respond(status: number, json?: string): void {
    if (json) this.#headers["content-type"] = "application/json";
    this.#resolve(new Response(json, { status, headers: this.#headers }));
  }

  stream(headers: Headers): ResponseBody {
    let controller!: ReadableStreamDefaultController<Uint8Array>;
    const source = {
      start(given: typeof controller): void {
        controller = given;
      },
      cancel: (): void => {
        this.#cancelled = true;
        for (const listener of this.#onCancel) listener();
      },
    };
    const body = new ReadableStream(source, { highWaterMark: 0, size: (chunk) => chunk.length });
    this.#resolve(new Response(body, { headers: { ...this.#headers, ...headers } }));
    const encoder = new TextEncoder();
    return {
      write: (text) => this.#cancelled || controller.enqueue(encoder.encode(text)),
      end: () => this.#cancelled || controller.close(),
      backlog: () => -(controller.desiredSize ?? 0),
    };
  }

  // Some runtimes abort the request, some cancel the response's body, and some do both.
  onDisconnect(listener: () => void): void {
    const { signal } = this.#request;
    this.#onCancel.push(listener);
    if (signal.aborted || this.#cancelled) queueMicrotask(listener);
    else signal.addEventListener("abort", listener, { once: true });
  }
}

export interface FetchHandler {
  (request: Request): Promise<Response>;
  /** For a WebSocket's upgrade request: checks its host, origin and token. Gives its caller, or the refusal to return. */
  admit(request: Request): Promise<Caller | Response>;
}

export function createFetchHandler(server: Server, options: HttpOptions = {}): FetchHandler {
  const endpoint = new Endpoint(server, options);
  const { engine } = endpoint;
  engine.spread = true;
  engine.requireSecretIfAsking(
    [engine.tools, engine.prompts, engine.resources].some((each) => each.any("ask") || each.any("confirm")),
  );
  const handle: FetchHandler = (request) =>
    new Promise((resolve) => endpoint.handle(new FetchExchange(request, resolve)));
  handle.admit = (request) => new Promise((resolve) => endpoint.gate(new FetchExchange(request, resolve), resolve));
  return handle;
}
