import { RpcError } from "../protocol/errors.ts";
import { at, stringAt } from "./message.ts";

/** A server's error as an exception. It is an `RpcError` only if it has a code, which one from a gateway may not. */
export function errorOf(error: unknown, status?: number): Error {
  const code = at(error, "code");
  const message = typeof error === "string" ? error : (stringAt(error, "message") ?? "The error has no message.");
  if (!Number.isInteger(code)) {
    const answer = status !== undefined && status >= 400 ? `HTTP ${status}` : "with an error that has no integer code";
    return new Error(`The server answered ${answer}: ${message}`);
  }
  const prefix = status === 401 ? "The server answered HTTP 401. " : "";
  return new RpcError(code as number, prefix + message, at(error, "data"));
}
