// 2026-07-28 basic/transports/streamable-http: a modern client repeats parts of its request in headers, such as
// `Mcp-Name: add`, for a gateway to route by. Text that cannot stand in a header is sent as `=?base64?…?=`.
import { HEADER_MISMATCH, RpcError } from "../../protocol/errors.ts";
import type { PlainExchange } from "./exchange.ts";

export function headerMismatch(name: string): RpcError {
  return new RpcError(HEADER_MISMATCH, `The ${name} header is missing, or does not match the body.`, undefined, 400);
}

function repeats(header: string | undefined, value: unknown): boolean {
  // What is absent, null or no primitive has no header. The schema will judge it.
  if (value === undefined || typeof value === "object") return header === undefined;
  if (header === undefined) return false;
  if (header.startsWith("=?base64?") && header.endsWith("?=")) {
    // A value that is longer than the header cannot match, and might be too long to spread into arguments.
    const bytes = new TextEncoder().encode(`${value}`);
    return bytes.length < header.length && header.slice(9, -2) === btoa(String.fromCharCode(...bytes));
  }
  if (typeof value === "number") return /^-?\d+(\.\d+)?$/.test(header) && +header === value;
  return header === `${value}` && !/[^\t -~]/.test(header);
}

/** Gives the error to send, unless the header holds `value`. */
export function checkHeader(exchange: PlainExchange, name: string, value: unknown): RpcError | undefined {
  return repeats(exchange.header(name.toLowerCase()), value) ? undefined : headerMismatch(name);
}
