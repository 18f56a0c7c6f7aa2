import { INVALID_REQUEST } from "../../protocol/errors.ts";
import { toJson } from "../../protocol/json.ts";

export type Headers = Record<string, string>;

/** One HTTP request and its response, whichever server carries them. Header names are in lower case. */
export interface Exchange {
  readonly method: string;
  /** Without the query. */
  readonly path: string;
  /** Whether the server is known to be reachable only from this machine. */
  readonly isLocal: boolean;
  header(name: string): string | undefined;
  /** Gives nothing if the body is over the limit. */
  readBody(maxBytes: number, done: (text: string | undefined) => void): void;
  setHeader(name: string, value: string): void;
  respond(status: number, json?: string): void;
  /** Sends status 200 and the headers at once. */
  stream(headers: Headers): ResponseBody;
  /** Called if the client leaves before the response has ended. */
  onDisconnect(listener: () => void): void;
}

export interface ResponseBody {
  write(text: string): void;
  end(): void;
  /** Bytes written that the client has yet to take. */
  backlog(): number;
}

/** Refuses a request before any message has been read from it, so the error has no id. */
export function reject(exchange: Exchange, status: number, message: string, code: number = INVALID_REQUEST): void {
  exchange.respond(status, toJson({ jsonrpc: "2.0", error: { code, message } }));
}

/** Reads a JSON body. A browser cannot send this content type to another origin without a preflight. */
export function readJsonBody(exchange: Exchange, maxBytes: number, done: (text: string | undefined) => void): void {
  if (/^application\/json\s*(;|$)/i.test(exchange.header("content-type") ?? "")) exchange.readBody(maxBytes, done);
  else reject(exchange, 415, "Send Content-Type: application/json.");
}
