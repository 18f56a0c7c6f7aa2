import { RpcError } from "../../protocol/errors.ts";
import { at, stringAt } from "../message.ts";

export { RpcError };

/** A server's JSON-RPC error as an exception, however malformed it is. */
export function rpcErrorOf(error: unknown): RpcError {
  const code = at(error, "code");
  const message =
    stringAt(error, "message") ?? (typeof error === "string" ? error : "The server sent a malformed error.");
  return new RpcError(typeof code === "number" ? code : Number.NaN, message, at(error, "data"));
}
