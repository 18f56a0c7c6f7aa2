// 2024-11-05 basic/transports: HTTP+SSE, deprecated. A GET carries everything the server says; POSTs carry the rest.
import type { Caller, Connection } from "../../kernel/types.ts";
import { invalidRequest, type RpcError } from "../../protocol/errors.ts";
import { atExpiry } from "../../support/host.ts";
import { readJsonBody } from "../http/body.ts";
import { type EventWriter, openEvents } from "../http/events.ts";
import { type Exchange, reject, rejectWith } from "../http/exchange.ts";
import type { Site } from "./site.ts";

interface Peer {
  caller: Caller;
  connection: Connection;
  writer: EventWriter;
  stopTimer(): void;
}

export class OldSseEndpoint {
  readonly #site: Site;
  readonly #peers = new Map<string, Peer>();

  constructor(site: Site) {
    this.#site = site;
  }

  handle(exchange: Exchange, peerId: string | null): void {
    this.#site.gate(exchange, () => {
      if (exchange.method === "GET") this.#open(exchange);
      else if (exchange.method === "POST" && peerId !== null) this.#post(exchange, peerId);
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

  close(error: RpcError): void {
    for (const id of this.#peers.keys()) this.#close(id, error);
  }

  #open(exchange: Exchange): void {
    const { caller } = exchange;
    if (this.#site.isDraining()) return reject(exchange, 503, "The server is shutting down.");
    const id = crypto.randomUUID();
    const writer = openEvents(exchange, () => this.#close(id));
    const connection = this.#site.server.connect(writer.send, {
      caller,
      congested: writer.congested,
      header: (name) => exchange.header(name),
    });
    this.#peers.set(id, { caller, connection, writer, stopTimer: atExpiry(caller, () => this.#close(id)) });
    // Relative, so that it stays right behind a proxy or framework that adds a prefix to the path.
    writer.write(`event: endpoint\ndata: ${exchange.path.split("/").pop()}?session=${id}\n\n`);
  }

  #post(exchange: Exchange, id: string): void {
    const { caller } = exchange;
    const peer = this.#peers.get(id);
    // The stream's calls run with the scopes that opened it, so a narrower credential may not feed it.
    const isOwner = peer?.caller.id === caller.id && `${peer.caller.scopes}` === `${caller.scopes}`;
    if (!peer || !isOwner) {
      const error = invalidRequest("The session is unknown or has ended. Open a new stream.", 404);
      const { features, inBackground } = this.#site.kernel;
      for (const feature of features) inBackground(() => feature.onRefusal?.(error, caller));
      return rejectWith(exchange, error);
    }
    if (peer.writer.congested()) return reject(exchange, 429, "Read the event stream before sending more.");
    readJsonBody(exchange, this.#site.kernel.budget, caller.id, this.#site.maxMessageBytes, (text) => {
      if (typeof text !== "string") return rejectWith(exchange, text);
      exchange.respond(202);
      peer.connection.receive(text);
    });
  }

  #close(id: string, error?: RpcError): void {
    const peer = this.#peers.get(id);
    this.#peers.delete(id);
    peer?.stopTimer();
    peer?.connection.close(error);
    peer?.writer.end();
  }
}
