// basic/transports, 2025-03-26 to 2025-11-25: a session's stream outlives its connection, and Last-Event-ID resumes it.
import type { Session } from "../../handlers/channel.ts";
import { after, uniqueId } from "../../handlers/host.ts";
import { EventWriter, eventText } from "./event-writer.ts";
import { type Exchange, reject } from "./exchange.ts";

const MAX_KEPT_PER_STREAM = 2 ** 18;
const MAX_PARKED_STREAMS = 1000;
const MAX_PARKED_SIZE = 32 * 2 ** 20;
const RETRY_MS = 1000;

/** Where a client that comes back had got to. */
export function lastEventOf(exchange: Exchange): { streamId: string; lastSeen: number; isOfCall: boolean } {
  const [streamId = "", number] = exchange.header("last-event-id")?.split(".") ?? [];
  return { streamId, lastSeen: Number(number) || 0, isOfCall: streamId.startsWith("call-") };
}

export function rejectExpired(exchange: Exchange): void {
  reject(exchange, 400, "That stream has expired. Send the request again.");
}

/** Streams without a connection. When there are too many, the oldest are dropped. */
class Parking {
  readonly #sizes = new Map<Stream, number>();
  #total = 0;

  /** Also for a stream that is here already, and has grown. */
  add(stream: Stream, size: number): void {
    this.#total += size - (this.#sizes.get(stream) ?? 0);
    this.#sizes.set(stream, size);
    for (const oldest of this.#sizes.keys()) {
      if (this.#sizes.size <= MAX_PARKED_STREAMS && this.#total <= MAX_PARKED_SIZE) break;
      oldest.drop();
    }
  }

  remove(stream: Stream): void {
    this.#total -= this.#sizes.get(stream) ?? 0;
    this.#sizes.delete(stream);
  }
}

export class Streams {
  readonly resumeMs: number;
  readonly byId: Map<string, Stream> = new Map();
  /** Apart, so that the many streams which end well never push out one that a client still needs. */
  readonly lost: Parking = new Parking();
  readonly delivered: Parking = new Parking();

  constructor(resumeMs: number) {
    this.resumeMs = resumeMs;
  }
}

export class Stream {
  readonly id: string;
  readonly sessionKey: string | undefined;
  /** Called once nobody can come back for this stream. */
  onDrop: (() => void) | undefined;
  readonly #streams: Streams;
  readonly #primes: boolean;
  #writer: EventWriter | undefined;
  #parking: Parking | undefined;
  #stopExpiry: (() => void) | undefined;
  /** The latest events. The last of them has the number `#count`. */
  #events: string[] = [];
  #size = 0;
  #count = 0;
  #finished = false;
  #dropped = false;

  /** `kind` opens each event id, so that even a replica that does not know a stream can tell what it was for. */
  constructor(streams: Streams, session: Session, kind: "call" | "session") {
    this.id = `${kind}-${uniqueId()}`;
    this.sessionKey = session.key;
    this.#streams = streams;
    this.#primes = session.revision.has("priming");
    streams.byId.set(this.id, this);
  }

  /** Continues on a new connection, after the event with the given number. */
  attach(exchange: Exchange, lastSeen?: number): void {
    const missed = this.#events.slice(Math.max(0, this.#events.length - this.#count + (lastSeen ?? 0)));
    // HTML, server-sent events: 204 stops a client from coming back.
    if (this.#finished && missed.length === 0) return exchange.respond(204);
    this.#unpark();
    this.#writer?.end();
    const writer = new EventWriter(exchange, () => this.#park(this.#streams.lost));
    this.#writer = writer;
    // 2025-11-25 basic/transports: an empty event gives the client an id to come back with. Older clients choke on it.
    if (this.#primes && lastSeen === undefined) writer.write(`id: ${this.id}.0\nretry: ${RETRY_MS}\ndata: \n\n`);
    writer.write(missed.join(""));
    if (this.#finished) this.end();
  }

  send(text: string): void {
    if (this.#dropped) return;
    const event = eventText(text, `${this.id}.${++this.#count}`);
    this.#writer?.write(event);
    if (this.#size > 2 * MAX_KEPT_PER_STREAM) {
      let forgotten = 0;
      while (this.#size > MAX_KEPT_PER_STREAM) this.#size -= (this.#events[forgotten++] as string).length;
      this.#events = this.#events.slice(forgotten);
    }
    this.#events.push(event);
    this.#size += event.length;
    this.#parking?.add(this, this.#size);
  }

  end(): void {
    this.#finished = true;
    this.onDrop = undefined;
    // Kept a while even so: the connection may have broken without our knowing.
    if (this.#writer) this.#park(this.#streams.delivered);
  }

  disconnect(): void {
    if (this.#writer && this.#primes) this.#park(this.#streams.lost);
  }

  congested(): boolean {
    return this.#writer?.congested() ?? false;
  }

  drop(): void {
    this.#dropped = true;
    this.#unpark();
    this.#writer?.end();
    this.#writer = undefined;
    this.#events = [];
    this.#streams.byId.delete(this.id);
    this.onDrop?.();
  }

  #park(parking: Parking): void {
    this.#writer?.end();
    this.#writer = undefined;
    // A client that has seen no event has no id to come back with.
    if (this.#count === 0 && !this.#primes) return this.drop();
    this.#parking = parking;
    this.#stopExpiry = after(this.#streams.resumeMs, () => this.drop());
    parking.add(this, this.#size);
  }

  #unpark(): void {
    this.#stopExpiry?.();
    this.#parking?.remove(this);
    this.#parking = undefined;
  }
}
