import type { ClientCapabilities } from "./types.ts";

export const PARSE_ERROR = -32700;
export const INVALID_REQUEST = -32600;
export const METHOD_NOT_FOUND = -32601;
export const INVALID_PARAMS = -32602;
export const INTERNAL_ERROR = -32603;
export const LEGACY_RESOURCE_NOT_FOUND = -32002;
export const HEADER_MISMATCH = -32020;
export const MISSING_CAPABILITY = -32021;
export const UNSUPPORTED_VERSION = -32022;
// 2026-07-28 basic: codes of our own lie outside the reserved range. They borrow the numbers that HTTP uses.
export const FORBIDDEN = 403;
export const OVERLOADED = 503;

// Registered by name: `barewire run` guards a server that may come from another copy of this package.
const KIND: unique symbol = Symbol.for("barewire.error");
export const isRpcError = (value: unknown): value is RpcError => (value as RpcError | undefined)?.[KIND] === "rpc";
export const isToolError = (value: unknown): value is ToolError => (value as ToolError | undefined)?.[KIND] === "tool";

/** The peer broke a rule. It is sent as a JSON-RPC error, with `status` as the HTTP status if there is one. */
export class RpcError extends Error {
  readonly code: number;
  readonly data: unknown;
  readonly status: number | undefined;

  constructor(code: number, message: string, data?: unknown, status?: number) {
    super(message);
    const isStatus = status === undefined || /^(200|[45]\d\d)$/.test(`${status}`);
    if (!Number.isInteger(code) || !isStatus) {
      throw new TypeError("An RpcError takes an integer code, a message, data, and a status of 200 or 400 to 599.");
    }
    this.code = code;
    this.data = data;
    this.status = status;
  }

  get [KIND](): "rpc" {
    return "rpc";
  }
}

/** A tool failed. The message reaches the model as written. */
export class ToolError extends Error {
  get [KIND](): "tool" {
    return "tool";
  }
}

export function invalidRequest(message: string, status = 400): RpcError {
  return new RpcError(INVALID_REQUEST, message, undefined, status);
}

export function overloaded(message: string, data?: unknown): RpcError {
  return new RpcError(OVERLOADED, message, data, 503);
}

export function invalidParams(message: string): RpcError {
  return new RpcError(INVALID_PARAMS, message);
}

export function missingCapability(requiredCapabilities: ClientCapabilities): RpcError {
  const message = `This needs the client capabilities ${JSON.stringify(requiredCapabilities)}.`;
  return new RpcError(MISSING_CAPABILITY, message, { requiredCapabilities }, 400);
}

/** Shortens the peer's text, so that an error which repeats it stays small. */
export function clip(text: string): string {
  return text.length > 200 ? `${text.slice(0, 200)}…` : text;
}

/** For an option that may be absent. The upper bound is the longest delay that a timer takes. */
export function requireInteger(name: string, value: number | undefined, least = 1): void {
  if (value !== undefined && !(Number.isInteger(value) && value >= least && value < 2 ** 31)) {
    throw new TypeError(`${name} must be an integer from ${least} to 2^31 - 1.`);
  }
}
