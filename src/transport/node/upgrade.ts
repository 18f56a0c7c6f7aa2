import { type IncomingMessage, ServerResponse } from "node:http";
import type { Socket } from "node:net";
import type { Duplex } from "node:stream";
import { type WebSocket, WebSocketServer } from "ws";
import type { Server } from "../../handlers/api.ts";
import type { Endpoint } from "../http/endpoint.ts";
import { reject } from "../http/exchange.ts";
import { rejectBusy } from "../http/gate.ts";
import { type SocketConnection, serveSocket } from "../ws.ts";
import { NodeExchange } from "./exchange.ts";

/** Turns HTTP upgrade requests into WebSockets, behind the endpoint's own gate. */
export class Upgrades {
  readonly #server: Server;
  readonly #endpoint: Endpoint;
  readonly #sockets: WebSocketServer;
  readonly #pingIntervalMs: number;
  readonly #peers = new Map<WebSocket, SocketConnection>();

  constructor(server: Server, endpoint: Endpoint, pingIntervalMs: number) {
    this.#server = server;
    this.#endpoint = endpoint;
    this.#pingIntervalMs = pingIntervalMs;
    this.#sockets = new WebSocketServer({
      noServer: true,
      clientTracking: false,
      maxPayload: endpoint.maxMessageBytes,
      handleProtocols: (offered) => offered.has("mcp") && "mcp",
    });
  }

  handle(request: IncomingMessage, socket: Duplex, head: Buffer, isLocal: boolean): void {
    // Only a refusal is written through this.
    const response = new ServerResponse(request);
    response.shouldKeepAlive = false;
    response.assignSocket(socket as Socket);
    response.on("finish", () => (socket as Socket).destroySoon());
    const exchange = new NodeExchange(request, response, isLocal);
    this.#endpoint.gate(exchange, (caller) => {
      if (!this.#endpoint.serves(exchange)) return reject(exchange, 404, "There is no WebSocket at this path.");
      if (this.#endpoint.sessions.inFlight.draining) return rejectBusy(exchange, 503, "The server is shutting down.");
      response.detachSocket(socket as Socket);
      this.#sockets.handleUpgrade(request, socket, head, (webSocket) => {
        const { maxMessageBytes } = this.#endpoint;
        // Messages that are ready together leave in one write.
        const beforeSend = (): void => {
          if (socket.writableCorked) return;
          socket.cork();
          process.nextTick(() => socket.uncork());
        };
        this.#peers.set(webSocket, serveSocket(this.#server, webSocket, { caller, maxMessageBytes, beforeSend }));
        this.#dropWhenDead(webSocket);
      });
    });
  }

  async drain(): Promise<void> {
    await Promise.all([...this.#peers.values()].map((peer) => peer.close()));
  }

  close(): void {
    for (const webSocket of this.#peers.keys()) webSocket.terminate();
  }

  #dropWhenDead(webSocket: WebSocket): void {
    let alive = true;
    const heard = (): void => {
      alive = true;
    };
    const pings = setInterval(() => {
      if (!alive) return webSocket.terminate();
      alive = false;
      webSocket.ping();
    }, this.#pingIntervalMs);
    webSocket.on("pong", heard).on("message", heard);
    webSocket.on("close", () => {
      clearInterval(pings);
      this.#peers.delete(webSocket);
    });
  }
}
