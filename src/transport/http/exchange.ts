import type { Budget } from "../../kernel/budget.ts";
import type { Caller } from "../../kernel/types.ts";
import { invalidRequest, type RpcError } from "../../protocol/errors.ts";
import { errorText } from "../../protocol/messages.ts";
import { NEWEST } from "../../protocol/revisions.ts";

export type Headers = Record<string, string>;

/** One HTTP request and its response, whichever server carries them. Header names are in lower case. */
export interface PlainExchange {
  readonly method: string;
  /** Without the query. */
  readonly path: string;
  /** Whether the server is known to be reachable only from this machine. */
  readonly isLocal?: boolean;
  header(name: string): string | undefined;
  /**
   * `accept` is asked about each piece, by its size. `done` gets nothing if it says no, or if the client leaves. `length` is
   * the declared one, or NaN.
   */
  readBody(accept: (bytes: number) => boolean, done: (text?: string) => void, length: number): void;
  setHeader(name: string, value: string): void;
  /** Sends the whole response. A body is JSON, unless `headers` give another type. */
  respond(status: number, body?: string, headers?: Headers): void;
  /** Called if the client leaves before the response has ended. */
  onDisconnect(listener: () => void): void;
}

/** An exchange whose response can be streamed. What its client has yet to take counts against the caller's memory. */
export interface Exchange extends PlainExchange {
  readonly budget: Budget;
  /** Anonymous, until the gate has identified the caller. */
  caller: Caller;
  /** Starts a response with status 200. The headers leave with the first write, which may be empty. */
  stream(headers: Headers): ResponseBody;
}

export interface ResponseBody {
  write(text: string): void;
  end(): void;
  /** Bytes written that the client has yet to take. */
  backlog(): number;
}

export const JSON_HEADERS: Headers = { "content-type": "application/json" };

/** Sends a reply as plain JSON. A message that has no reply is just accepted. */
export function sendReply(exchange: PlainExchange, text?: string, error?: RpcError, usualStatus = 200): void {
  const { retryAfterMs } = Object(error?.data);
  if (retryAfterMs) exchange.setHeader("retry-after", `${Math.ceil(retryAfterMs / 1000)}`);
  exchange.respond(error?.status ?? (text ? usualStatus : 202), text);
}

/** Refuses a request before any message has been read from it, so the error has no id. */
export function rejectWith(exchange: PlainExchange, error: RpcError): void {
  if (error.status === 429 || error.status === 503) exchange.setHeader("retry-after", "1");
  sendReply(exchange, errorText(undefined, error, NEWEST), error, 400);
}

export function reject(exchange: PlainExchange, status: number, message: string): void {
  rejectWith(exchange, invalidRequest(message, status));
}

export function rejectMethod(exchange: PlainExchange, allowed = "POST"): void {
  exchange.setHeader("allow", allowed);
  reject(exchange, 405, "This is an MCP endpoint. Send JSON-RPC messages with POST.");
}
