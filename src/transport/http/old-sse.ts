// 2024-11-05 basic/transports: HTTP+SSE, deprecated. A GET carries everything the server says; POSTs carry the rest.

import type { Caller, Connection, Server } from "../../handlers/api.ts";
import { atExpiry } from "../../handlers/host.ts";
import { INVALID_REQUEST, RpcError } from "../../protocol/errors.ts";
import type { Endpoint } from "./endpoint.ts";
import { EventWriter, eventText } from "./event-writer.ts";
import { type Exchange, readJsonBody, reject } from "./exchange.ts";
import { rejectBusy } from "./gate.ts";

interface Peer {
  caller: Caller;
  connection: Connection;
  writer: EventWriter;
  stopTimer(): void;
}

export class OldSseEndpoint {
  readonly #server: Server;
  readonly #endpoint: Endpoint;
  readonly #peers = new Map<string, Peer>();

  constructor(server: Server, endpoint: Endpoint) {
    this.#server = server;
    this.#endpoint = endpoint;
  }

  handle(exchange: Exchange, peerId: string | null): void {
    this.#endpoint.gate(exchange, (caller) => {
      if (exchange.method === "GET") this.#open(exchange, caller);
      else if (exchange.method === "POST" && peerId !== null) this.#post(exchange, caller, peerId);
      else {
        // A newer client tries POST first, and takes this status as its cue to fall back.
        exchange.setHeader("allow", "GET");
        reject(exchange, 405, "This is the HTTP+SSE transport. Open it with GET.");
      }
    });
  }

  async drain(): Promise<void> {
    await Promise.all([...this.#peers].map(([id, { connection }]) => connection.drain().then(() => this.#close(id))));
  }

  close(): void {
    for (const id of this.#peers.keys()) this.#close(id);
  }

  #open(exchange: Exchange, caller: Caller): void {
    if (this.#endpoint.sessions.inFlight.draining) return rejectBusy(exchange, 503, "The server is shutting down.");
    const id = crypto.randomUUID();
    const writer = new EventWriter(exchange, () => this.#close(id));
    const congested = (): boolean => writer.congested();
    const connection = this.#server.connect((text) => writer.write(eventText(text)), { caller, congested });
    this.#peers.set(id, { caller, connection, writer, stopTimer: atExpiry(caller, () => this.#close(id)) });
    writer.write(`event: endpoint\ndata: ${exchange.path}?session=${id}\n\n`);
  }

  #post(exchange: Exchange, caller: Caller, id: string): void {
    const peer = this.#peers.get(id);
    // The stream's calls run with the scopes that opened it, so a narrower credential may not feed it.
    const isOwner = peer?.caller.id === caller.id && `${peer.caller.scopes}` === `${caller.scopes}`;
    if (!peer || !isOwner) {
      const error = new RpcError(INVALID_REQUEST, "The session is unknown or has ended. Open a new stream.");
      this.#endpoint.engine.onRefusal?.(error, caller);
      return reject(exchange, 404, error.message);
    }
    if (peer.writer.congested()) return rejectBusy(exchange, 429, "Read the event stream before sending more.");
    const limit = this.#endpoint.maxMessageBytes;
    readJsonBody(exchange, limit, (text) => {
      if (text === undefined) return reject(exchange, 413, `The message is over the limit of ${limit} bytes.`);
      exchange.respond(202);
      peer.connection.receive(text);
    });
  }

  #close(id: string): void {
    const peer = this.#peers.get(id);
    this.#peers.delete(id);
    peer?.stopTimer();
    peer?.connection.close();
    peer?.writer.end();
  }
}
