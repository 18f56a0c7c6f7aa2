import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { createServer, type Server as HttpServer } from "node:http";
import type { AddressInfo, Socket } from "node:net";
import type { Server } from "../../handlers/api.ts";
import { SHUTDOWN_TIMEOUT_MS, within } from "../limits.ts";
import { isLoopback } from "./exchange.ts";
import { type ListenerOptions, listenerFor } from "./listener.ts";

export interface ServeOptions extends ListenerOptions {
  /** Defaults to 8000. Zero takes any free port. */
  port?: number;
  /** Defaults to 127.0.0.1. */
  host?: string;
  /** Also accepts WebSockets, on the same path. */
  websocket?: boolean;
  /** How long `close` waits for calls in flight. Defaults to ten seconds. */
  shutdownTimeoutMs?: number;
}

export interface Serving {
  url: string;
  port: number;
  httpServer: HttpServer;
  /** Stops accepting, lets calls in flight finish, and closes every connection. */
  close(): Promise<void>;
}

export async function serveHttp(server: Server, options: ServeOptions = {}): Promise<Serving> {
  const { port = 8000, host = "127.0.0.1", path = "/mcp", shutdownTimeoutMs = SHUTDOWN_TIMEOUT_MS } = options;
  const { address } = await lookup(host);
  const local = isLoopback(address);
  if (!local && !options.auth) {
    throw new Error(`Anyone who can reach ${host} could use this server, as it has no authentication. Use 127.0.0.1.`);
  }
  const listener = listenerFor(server, { ...options, path }, local);
  const httpServer = createServer(listener);
  if (options.websocket) httpServer.on("upgrade", listener.upgrade);
  // The HTTP server forgets a socket once it is upgraded.
  const sockets = new Set<Socket>();
  httpServer.on("connection", (socket) => {
    sockets.add(socket);
    socket.on("close", () => sockets.delete(socket));
  });
  await once(httpServer.listen(port, address), "listening").catch((error: NodeJS.ErrnoException) => {
    listener.close();
    throw error.code === "EADDRINUSE" ? new Error(`Port ${port} on ${host} is in use. Choose another port.`) : error;
  });

  async function close(): Promise<void> {
    const closed = new Promise((resolve) => httpServer.close(resolve));
    // A keep-alive connection would otherwise stay open after its last reply.
    const sweeps = setInterval(() => httpServer.closeIdleConnections(), 20);
    await within(shutdownTimeoutMs, Promise.all([listener.drain(), closed]));
    clearInterval(sweeps);
    for (const socket of sockets) socket.destroy();
    listener.close();
  }

  const bound = (httpServer.address() as AddressInfo).port;
  return { url: `http://${host.includes(":") ? `[${host}]` : host}:${bound}${path}`, port: bound, httpServer, close };
}
