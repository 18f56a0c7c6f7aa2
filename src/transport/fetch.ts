// `barewire/http`: the HTTP endpoint as a function from Request to Response, for Workers, Deno, Bun and Hono.
import { requireSharedSecret } from "../handlers/ask/feature.ts";
import type { Server } from "../handlers/preset.ts";
import { kernelOf } from "../kernel/server.ts";
import type { Caller } from "../kernel/types.ts";
import { checkOptions } from "../protocol/options.ts";
import { createFetchExchange } from "./http/fetch-stream.ts";
import { createFullEndpoint, HTTP_OPTIONS, type HttpOptions } from "./http/preset.ts";

export type { Authenticator } from "./http/access.ts";
export type { Exchange } from "./http/exchange.ts";
export type { HttpOptions };

export interface FetchHandler {
  (request: Request): Promise<Response>;
  /** For a WebSocket's upgrade request: checks its host, origin and token. Gives its caller, or the refusal to return. */
  admit(request: Request): Promise<Caller | Response>;
}

/**
 * Serves Streamable HTTP wherever there are a Request and a Response.
 *
 * @example
 * export default { fetch: createFetchHandler(server, { allowedHosts: ["mcp.example.com"] }) };
 */
export function createFetchHandler(server: Server, options: HttpOptions = {}): FetchHandler {
  checkOptions("createFetchHandler", options, HTTP_OPTIONS);
  const { gate, serve } = createFullEndpoint(server, options);
  const { budget } = kernelOf(server);
  server.extend(requireSharedSecret);
  const handle: FetchHandler = (request) =>
    new Promise((resolve) => gate(createFetchExchange(request, resolve, budget), serve));
  handle.admit = (request) =>
    new Promise((resolve) => gate(createFetchExchange(request, resolve, budget), ({ caller }) => resolve(caller)));
  return handle;
}
