import { at, stringAt } from "../message.ts";

/** The server answered with a JSON-RPC error. */
export class RpcError extends Error {
  override readonly name = "RpcError";
  readonly code: unknown;
  readonly data: unknown;

  constructor(error: unknown) {
    super(stringAt(error, "message") ?? (typeof error === "string" ? error : "The server sent a malformed error."));
    this.code = at(error, "code");
    this.data = at(error, "data");
  }
}
