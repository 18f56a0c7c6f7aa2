import type { IncomingMessage, ServerResponse } from "node:http";
import type { Duplex } from "node:stream";
import type { Server } from "../../handlers/api.ts";
import { Endpoint, type HttpOptions } from "../http/endpoint.ts";
import { OldSseEndpoint } from "../http/old-sse.ts";
import { watchBackground } from "./background.ts";
import { isLoopback, NodeExchange } from "./exchange.ts";
import { StreamRelay } from "./relay.ts";
import type { Upgrades } from "./upgrade.ts";

export interface ListenerOptions extends HttpOptions {
  /** Also serves the deprecated HTTP+SSE transport, at this path, such as `/sse`. */
  ssePath?: string;
  /** How often a WebSocket is pinged. One that misses a ping is dropped. Defaults to 30 seconds. */
  pingIntervalMs?: number;
}

export interface Listener {
  /** `body` is for a framework that has read the body already and keeps it elsewhere than in `request.body`. */
  (request: IncomingMessage, response: ServerResponse, body?: unknown): void;
  /** For an HTTP server's "upgrade" event, to serve WebSockets too. */
  upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): void;
  /** Ends subscriptions, and resolves once the calls in flight and the running tasks have finished. */
  drain(): Promise<void>;
  /** Cancels whatever is left. */
  close(): void;
}

/** Where the server's own address is not given, a request is judged by the address that it arrived on. */
export function listenerFor(server: Server, options: ListenerOptions, boundToLoopback?: boolean): Listener {
  const endpoint = new Endpoint(server, options);
  const oldSse = new OldSseEndpoint(server, endpoint);
  const relay = new StreamRelay(endpoint);
  const isLocal = (request: IncomingMessage): boolean => boundToLoopback ?? isLoopback(request.socket.localAddress);
  const tasksEnded = watchBackground(endpoint.engine);
  let upgrades: Promise<Upgrades> | undefined;

  function listener(request: IncomingMessage & { body?: unknown }, response: ServerResponse, body?: unknown): void {
    // Express passes its `next` third.
    const parsedBody = typeof body === "function" ? request.body : (body ?? request.body);
    const exchange = new NodeExchange(request, response, isLocal(request), parsedBody);
    if (exchange.path === options.ssePath) {
      oldSse.handle(exchange, new URLSearchParams(request.url?.split("?")[1]).get("session"));
    } else if (!relay.takes(exchange)) endpoint.handle(exchange);
  }

  return Object.assign(listener, {
    upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): void {
      socket.on("error", () => socket.destroy());
      // Loaded on first use, so that a server without WebSockets never pays for the ws package.
      upgrades ??= import("./upgrade.ts").then(
        ({ Upgrades }) => new Upgrades(server, endpoint, options.pingIntervalMs ?? 30_000),
      );
      upgrades.then((loaded) => loaded.handle(request, socket, head, isLocal(request)));
    },
    async drain(): Promise<void> {
      await Promise.all([endpoint.sessions.drain(), oldSse.drain(), upgrades?.then((loaded) => loaded.drain())]);
      await tasksEnded();
    },
    close(): void {
      endpoint.sessions.close();
      relay.close();
      oldSse.close();
      upgrades?.then((loaded) => loaded.close());
    },
  });
}

/** A request listener for node:http, Express or Fastify. */
export function createListener(server: Server, options: ListenerOptions = {}): Listener {
  return listenerFor(server, options);
}
