// Who may come in. Every network transport passes its requests through here first. A web page can send requests to a
// server on its reader's own machine, so the Origin and Host headers are always checked. access.ts plugs in the rest.
import type { Caller } from "../../kernel/types.ts";
import { invalidRequest, type RpcError } from "../../protocol/errors.ts";
import { clip } from "../../support/clip.ts";
import type { PlainExchange } from "./exchange.ts";

export interface GateOptions {
  /** Web origins that may connect, besides this machine's own, such as `https://app.example`. */
  allowedOrigins?: readonly string[];
  /** Host names to answer to, besides this machine's own. When given, they are checked on any address. */
  allowedHosts?: readonly string[];
}

export const ANONYMOUS: Caller = { id: "anonymous", scopes: [] };
const LOOPBACK = /^(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?$/;

/** Gives the reason to refuse a request that comes from a foreign page, or for a foreign host name. */
export function createOriginCheck({
  allowedOrigins = [],
  allowedHosts,
}: GateOptions): (exchange: PlainExchange) => RpcError | undefined {
  const origins = allowedOrigins.map((origin) => origin.toLowerCase().replace(/\/$/, ""));
  const hosts = allowedHosts?.map((host) => host.toLowerCase());

  return (exchange) => {
    if (exchange.isLocal || hosts) {
      const host = exchange.header("host")?.toLowerCase() ?? "";
      if (!LOOPBACK.test(host) && !hosts?.includes(host) && !hosts?.includes(host.replace(/:\d+$/, ""))) {
        return invalidRequest(`The host ${clip(host)} is not in allowedHosts (--allow-host).`, 403);
      }
    }
    const origin = exchange.header("origin")?.toLowerCase();
    // An origin that merely equals the Host is not enough: under DNS rebinding, a hostile page's does.
    if (origin !== undefined && !origins.includes(origin) && !LOOPBACK.test(origin.replace(/^https?:\/\//, ""))) {
      return invalidRequest(`The origin ${clip(origin)} is not in allowedOrigins (--allow-origin).`, 403);
    }
    return undefined;
  };
}
