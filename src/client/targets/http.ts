import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { connect, isIP } from "node:net";
import tls from "node:tls";
import { urlToHttpOptions } from "node:url";
import { checkOptions } from "../../protocol/options.ts";
import { finishesWithin } from "../../support/wait.ts";
import type { Authorizer } from "../authorizer.ts";
import type { HttpHeaders, Side, Target } from "../wire.ts";
import { watchResponse } from "./bytes.ts";
import { Emitter } from "./emitter.ts";
import { sendRequest } from "./request.ts";

export interface UrlTargetOptions {
  /** Sent with every request, and kept out of events. */
  headers?: HttpHeaders;
  /** How long to wait for a connection. Defaults to ten seconds. */
  timeoutMs?: number;
  /** Gives each request its token, which is kept out of events too. */
  authorizer?: Authorizer;
}

interface OpenExchange {
  hangUp?: () => void;
  retryMs?: number;
}

/** User, password and query are left out: people put keys there. */
export function publicName(url: URL): string {
  return `${url.protocol}//${url.host}${url.pathname}`;
}

/** A refusal on several addresses is an AggregateError, which has a code and no message. */
export function causeOf(error: unknown): string {
  const { message, code = "" } = error as NodeJS.ErrnoException;
  if (/SELF_SIGNED|UNABLE_TO_(GET_ISSUER|VERIFY)/.test(code))
    return `${message}. To trust it, name its authority's certificate file in NODE_EXTRA_CA_CERTS`;
  if (/wrong version number|packet length too long/.test(message)) return "it does not speak TLS. Try http:// or ws://";
  return message || code || "the connection failed";
}

/** With TLS it shakes hands too: a certificate that we do not trust is no fault of the server's MCP. */
export async function requireReachable(url: URL, timeoutMs = 10_000): Promise<void> {
  const isSecure = /^(https|wss):/.test(url.protocol);
  const [host, port] = [urlToHttpOptions(url).hostname ?? "", Number(url.port || (isSecure ? 443 : 80))];
  const socket = isSecure
    ? tls.connect({ host, port, servername: isIP(host) ? undefined : host })
    : connect(port, host);
  try {
    if (!(await finishesWithin(once(socket, isSecure ? "secureConnect" : "connect"), timeoutMs)))
      throw new Error("no connection in time");
  } catch (error) {
    throw new Error(`Cannot reach ${publicName(url)}: ${causeOf(error)}.`);
  } finally {
    socket.destroy();
  }
}

/**
 * A server on Streamable HTTP. Redirects are not followed, so credentials go only where the user sent them.
 *
 * @example
 * const client = await connect(httpTarget("http://127.0.0.1:8000/mcp", { headers: { authorization } }));
 */
export function httpTarget(address: string | URL, options: UrlTargetOptions = {}): Target {
  checkOptions("httpTarget", options, "headers timeoutMs authorizer");
  const url = new URL(address);
  const { Agent } = url.protocol === "https:" ? https : http;
  return {
    transport: "http",
    name: publicName(url),
    async open(listener, hold) {
      await requireReachable(url, options.timeoutMs);
      const emitter = new Emitter(listener);
      const agent = new Agent({ keepAlive: true });
      const open = new Map<number, OpenExchange>();
      let count = 0;
      const finish = (exchange: number, from: Side, error?: string): void => {
        const retryMs = open.get(exchange)?.retryMs;
        if (open.delete(exchange)) emitter.emit({ kind: "end", from, exchange, error, retryMs });
      };
      return {
        send(text, { method = "POST", path, headers = {}, anonymous } = {}) {
          const exchange = ++count;
          const fail = (error: unknown): void => finish(exchange, "server", causeOf(error));
          emitter.emit({ kind: "request", from: "client", exchange, method, path, headers });
          if (text) emitter.message("client", text, { exchange });
          const state: OpenExchange = {};
          open.set(exchange, state);
          const onResponse = (response: http.IncomingMessage): void => {
            watchResponse(response, exchange, emitter, (ms) => {
              state.retryMs = ms;
            });
            response.on("error", fail).on("end", () => finish(exchange, "server"));
            response.on("close", () => fail(new Error("the response was cut short")));
          };
          try {
            // Only the path is taken from the caller, so that no transcript can send credentials elsewhere.
            const { pathname, search } = path === undefined ? url : new URL(path, url);
            // A token is for the endpoint alone: another path of the same host may be another server.
            const authorizer = anonymous || pathname !== url.pathname ? undefined : options.authorizer;
            const allHeaders = anonymous ? headers : { ...options.headers, ...headers };
            // As bytes: with a string, Node would write the headers in the body's encoding too.
            const body = text ? Buffer.from(text) : undefined;
            const request = { agent, method, path: pathname + search, headers: allHeaders };
            state.hangUp = sendRequest(url, request, body, { authorizer, hold, onResponse, onError: fail });
          } catch (error) {
            queueMicrotask(() => fail(error));
          }
          return exchange;
        },
        end(exchange) {
          if (exchange === undefined) return;
          const state = open.get(exchange);
          finish(exchange, "client");
          state?.hangUp?.();
        },
        async close() {
          emitter.stop();
          // A request that still waits for its token has no socket for the agent to end.
          for (const { hangUp } of open.values()) hangUp?.();
          agent.destroy();
        },
      };
    },
  };
}
