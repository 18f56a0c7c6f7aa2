import type { IncomingMessage, ServerResponse } from "node:http";
import type { Duplex } from "node:stream";
import type { Server } from "../../handlers/preset.ts";
import { kernelOf } from "../../kernel/server.ts";
import { MAX_MESSAGE_BYTES } from "../../protocol/messages.ts";
import { checkOptions, requireIntegers } from "../../protocol/options.ts";
import { servesPath } from "../http/post.ts";
import { createFullEndpoint, HTTP_OPTIONS, type HttpOptions } from "../http/preset.ts";
import { cutShort } from "../limits.ts";
import { isLoopback, NodeExchange } from "./exchange.ts";
import { OldSseEndpoint } from "./old-sse.ts";
import { StreamRelay } from "./relay.ts";
import type { Site } from "./site.ts";
import type { Upgrades } from "./upgrade.ts";

export interface ListenerOptions extends HttpOptions {
  /** Also serves the deprecated HTTP+SSE transport, at this path, such as `/sse`. */
  ssePath?: string;
  /** How often a WebSocket is pinged. One that misses a ping is dropped. Defaults to 30 seconds. */
  pingIntervalMs?: number;
}

export const LISTENER_OPTIONS = `${HTTP_OPTIONS} ssePath pingIntervalMs`;

export interface Listener {
  /** `body` is for a framework that has read the body already and keeps it elsewhere than in `request.body`. */
  (request: IncomingMessage, response: ServerResponse, body?: unknown): void;
  /** For an HTTP server's "upgrade" event, to serve WebSockets too. */
  upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): void;
  /** Ends subscriptions, and resolves once the calls in flight and the running tasks have finished. */
  drain(): Promise<void>;
  /** Cancels whatever is left, and answers those calls with an error. */
  close(): void;
}

/** Where the server's own address is not given, a request is judged by the address that it arrived on. */
export function listenerFor(server: Server, options: ListenerOptions, boundToLoopback?: boolean): Listener {
  const { maxMessageBytes = MAX_MESSAGE_BYTES, pingIntervalMs = 30_000, ssePath } = options;
  requireIntegers({ pingIntervalMs });
  const kernel = kernelOf(server);
  const { gate, serve, sessions } = createFullEndpoint(server, options);
  const { inFlight } = sessions;
  const site: Site = {
    server,
    kernel,
    gate,
    serves: (exchange) => servesPath(exchange, options.path),
    maxMessageBytes,
    isDraining: () => inFlight.draining,
  };
  const oldSse = new OldSseEndpoint(site);
  const relay = new StreamRelay(server.store, site, sessions);
  server.onClose(relay.close);
  const isLocal = (request: IncomingMessage): boolean => boundToLoopback ?? isLoopback(request.socket.localAddress);
  let upgrades: Promise<Upgrades> | undefined;

  function listener(request: IncomingMessage & { body?: unknown }, response: ServerResponse, body?: unknown): void {
    // Express passes its `next` third.
    const parsedBody = typeof body === "function" ? request.body : (body ?? request.body);
    const exchange = new NodeExchange(request, response, kernel.budget, isLocal(request), parsedBody);
    // Under a mount point, Express has taken the prefix off `url`, but not off the exchange's path.
    if (ssePath && (exchange.path === ssePath || request.url?.split("?")[0] === ssePath)) {
      oldSse.handle(exchange, new URLSearchParams(request.url?.split("?")[1]).get("session"));
    } else if (!relay.takes(exchange)) gate(exchange, serve);
  }

  return Object.assign(listener, {
    upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): void {
      socket.on("error", () => socket.destroy());
      // Loaded on first use, so that a server without WebSockets never pays for the ws package.
      upgrades ??= import("./upgrade.ts").then(({ Upgrades }) => new Upgrades(site, pingIntervalMs));
      upgrades
        .then((loaded) => loaded.handle(request, socket, head, isLocal(request)))
        // It throws for an upgrade that is pipelined behind a request which has not been answered yet.
        .catch(() => socket.destroy());
    },
    async drain(): Promise<void> {
      for (const stream of sessions.listening.values()) stream.drop();
      await Promise.all([inFlight.drain(), oldSse.drain(), upgrades?.then((loaded) => loaded.drain())]);
      await kernel.detached.drain();
    },
    close(): void {
      const error = cutShort();
      inFlight.cancelAll(error);
      for (const stream of sessions.streams.byId.values()) stream.drop();
      sessions.unsubscribe();
      relay.close();
      oldSse.close(error);
      upgrades?.then((loaded) => loaded.close(error));
    },
  });
}

/**
 * A request listener for node:http, Express or Fastify.
 *
 * @example
 * app.all("/mcp", createListener(server));
 */
export function createListener(server: Server, options: ListenerOptions = {}): Listener {
  checkOptions("createListener", options, LISTENER_OPTIONS);
  return listenerFor(server, options);
}
