// The gate with all its parts: after the Origin and Host check, CORS for the pages that passed, and authentication.
import type { Kernel } from "../../kernel/feature.ts";
import type { Caller } from "../../kernel/types.ts";
import { INTERNAL_ERROR, isRpcError, RpcError } from "../../protocol/errors.ts";
import { attempt } from "../../protocol/maybe.ts";
import type { MaybePromise } from "../../protocol/types.ts";
import { type Exchange, rejectWith } from "./exchange.ts";
import { createOriginCheck, type GateOptions } from "./gate.ts";

export interface Authenticator {
  /** Gives the caller or the refusal, or answers the exchange itself and gives nothing. It sees every path. */
  identify(exchange: Exchange, kernel: Kernel): MaybePromise<Caller | RpcError | undefined>;
  /** Sees each error before it is sent as a reply, so that it can set WWW-Authenticate for a caller who lacks scopes. */
  challenge?(exchange: Exchange, error: RpcError, kernel: Kernel): void;
}

export interface AccessOptions extends GateOptions {
  /** Lets pages at the allowed origins read the responses. */
  cors?: boolean;
  auth?: Authenticator;
}

/** Sets the exchange's caller and calls `admit`, or else answers the exchange itself. */
export type Gate = (exchange: Exchange, admit: (exchange: Exchange) => void) => void;

export function createGate(kernel: Kernel, options: AccessOptions): Gate {
  const { cors, auth } = options;
  const check = createOriginCheck(options);

  function refuse(exchange: Exchange, error: RpcError): void {
    // The body stays unread, so only the headers of a modern request can say what it was.
    const name = exchange.header("mcp-name");
    const meta = { traceparent: exchange.header("traceparent") };
    const request = { method: exchange.header("mcp-method"), params: { name, uri: name }, meta };
    for (const feature of kernel.features) kernel.inBackground(() => feature.onRefusal?.(error, undefined, request));
    rejectWith(exchange, error);
  }

  return (exchange, admit) => {
    const error = check(exchange);
    if (error) return refuse(exchange, error);
    const origin = cors && exchange.header("origin");
    if (origin) {
      exchange.setHeader("access-control-allow-origin", origin);
      exchange.setHeader("access-control-expose-headers", "mcp-session-id, www-authenticate, retry-after");
      exchange.setHeader("vary", "origin");
      // A preflight carries no credentials, so it is answered before authentication.
      if (exchange.method === "OPTIONS") {
        exchange.setHeader("access-control-allow-methods", "GET, POST, DELETE");
        exchange.setHeader("access-control-allow-headers", exchange.header("access-control-request-headers") ?? "");
        exchange.setHeader("access-control-max-age", "600");
        return exchange.respond(204);
      }
    }
    if (!auth) return admit(exchange);
    attempt(
      () => auth.identify(exchange, kernel),
      (found) => {
        if (isRpcError(found)) refuse(exchange, found);
        else if (found) {
          exchange.caller = found;
          admit(exchange);
        }
      },
      (thrown) => refuse(exchange, unavailable(kernel, thrown)),
    );
  };
}

/** For a request that needs something which is down, such as the store or a token's issuer. */
export function unavailable(kernel: Kernel, error: unknown): RpcError {
  return isRpcError(error) ? error : new RpcError(INTERNAL_ERROR, kernel.report(error), undefined, 503);
}
