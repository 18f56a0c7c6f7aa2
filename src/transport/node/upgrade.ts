import { type IncomingMessage, ServerResponse } from "node:http";
import type { Socket } from "node:net";
import type { Duplex } from "node:stream";
import { type WebSocket, WebSocketServer } from "ws";
import type { Caller } from "../../kernel/types.ts";
import type { RpcError } from "../../protocol/errors.ts";
import { reject } from "../http/exchange.ts";
import { FAREWELL_MS } from "../limits.ts";
import { type SocketConnection, serveSocket } from "../ws.ts";
import { NodeExchange } from "./exchange.ts";
import type { Site } from "./site.ts";

/** A socket hands over this much at a time, so less than this may be just the end of the message before. */
const READ_BYTES = 2 ** 17;

/** Turns HTTP upgrade requests into WebSockets, behind the endpoint's own gate. */
export class Upgrades {
  readonly #site: Site;
  readonly #sockets: WebSocketServer;
  readonly #pingIntervalMs: number;
  readonly #peers = new Map<WebSocket, SocketConnection>();

  constructor(site: Site, pingIntervalMs: number) {
    this.#site = site;
    this.#pingIntervalMs = pingIntervalMs;
    this.#sockets = new WebSocketServer({
      noServer: true,
      clientTracking: false,
      maxPayload: site.maxMessageBytes,
      handleProtocols: (offered) => offered.has("mcp") && "mcp",
    });
  }

  handle(request: IncomingMessage, socket: Duplex, head: Buffer, isLocal: boolean): void {
    // Only a refusal is written through this.
    const response = new ServerResponse(request);
    response.shouldKeepAlive = false;
    response.assignSocket(socket as Socket);
    response.on("finish", () => (socket as Socket).destroySoon());
    const exchange = new NodeExchange(request, response, this.#site.kernel.budget, isLocal);
    this.#site.gate(exchange, ({ caller }) => {
      if (!this.#site.serves(exchange)) return reject(exchange, 404, "There is no WebSocket at this path.");
      if (this.#site.isDraining()) return reject(exchange, 503, "The server is shutting down.");
      response.detachSocket(socket as Socket);
      this.#sockets.handleUpgrade(request, socket, head, (webSocket) => {
        const { server, maxMessageBytes } = this.#site;
        // Messages that are ready together leave in one write.
        const beforeSend = (): void => {
          if (socket.writableCorked) return;
          socket.cork();
          process.nextTick(() => socket.uncork());
        };
        const header = (name: string): string | undefined => exchange.header(name);
        this.#countIncoming(webSocket, socket, caller);
        this.#peers.set(webSocket, serveSocket(server, webSocket, { caller, maxMessageBytes, beforeSend, header }));
        this.#dropWhenDead(webSocket);
      });
    });
  }

  async drain(): Promise<void> {
    await Promise.all([...this.#peers.values()].map((peer) => peer.close()));
  }

  close(error: RpcError): void {
    for (const [webSocket, peer] of this.#peers) {
      peer.close(error);
      setTimeout(() => webSocket.terminate(), FAREWELL_MS).unref();
    }
  }

  /** The ws package gathers a message out of our sight, so its bytes are counted as they come off the socket. */
  #countIncoming(webSocket: WebSocket, socket: Duplex, { id }: Caller): void {
    const { budget } = this.#site.kernel;
    let gathered = 0;
    function release(): void {
      if (gathered > READ_BYTES) budget.hold(id, -gathered);
      gathered = 0;
    }
    webSocket.on("message", release).on("close", release);
    socket.on("data", ({ length }: Buffer) => {
      const sum = gathered + length;
      release();
      // Nothing can skip the rest of a frame, so the only refusal is to drop the peer.
      if (sum > READ_BYTES && !budget.fits(id, sum)) return webSocket.terminate();
      gathered = sum;
      if (gathered > READ_BYTES) budget.hold(id, gathered);
    });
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
