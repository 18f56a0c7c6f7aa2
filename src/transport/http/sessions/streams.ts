// basic/transports, 2025-03-26 to 2025-11-25: a session's stream outlives its connection. Each event has an id, and a
// client that lost the connection sends GET with Last-Event-ID to get the events after that one.
import { type Budget, LASTING } from "../../../kernel/budget.ts";
import type { Session } from "../../../kernel/channel.ts";
import { after, uniqueId } from "../../../support/host.ts";
import { type EventStream, type EventWriter, openEvents } from "../events.ts";
import { type Exchange, reject } from "../exchange.ts";

const MAX_KEPT_PER_STREAM = 2 ** 18;
const MAX_DISCONNECTED = 1000;
const RETRY_MS = 1000;

/** Where a client that comes back had got to. */
export function lastEventOf(exchange: Exchange): { streamId: string; lastSeen: number; isOfCall: boolean } {
  const [streamId = "", number] = exchange.header("last-event-id")?.split(".") ?? [];
  return { streamId, lastSeen: Number(number) || 0, isOfCall: streamId.startsWith("call-") };
}

export function rejectExpired(exchange: Exchange): void {
  reject(exchange, 400, "That stream has expired. Send the request again.");
}

export interface Stream extends EventStream {
  readonly key: string | undefined;
  readonly callerId: string;
  /** Continues on a new connection, after the event with the given number. */
  attach(exchange: Exchange, lastSeen?: number): void;
  /** Gives the stream up for good. */
  drop(): void;
}

export interface Streams {
  readonly byId: Map<string, Stream>;
  /**
   * `kind` starts each event id, so that even a replica that does not know a stream can tell what it was for. `onLost` is
   * called if the stream is given up before its end.
   */
  open(kind: "call" | "session", session: Session, callerId: string, onLost: () => void): Stream;
}

export function createStreams(budget: Budget, resumeMs: number): Streams {
  const byId = new Map<string, Stream>();
  // The streams without a connection, oldest first. They are kept in two sets, so that the many which end well never
  // push out one that a client still needs.
  const broken = new Set<Stream>();
  const delivered = new Set<Stream>();

  /** Drops the oldest streams if there are too many, and the caller's own while it is over its share of memory. */
  function makeRoom(callerId: string): void {
    for (const streams of [delivered, broken]) {
      for (const oldest of streams) {
        const isTooMany = streams.size > MAX_DISCONNECTED;
        if (!isTooMany && budget.fits(callerId, 0, LASTING)) break;
        if (isTooMany || oldest.callerId === callerId) oldest.drop();
      }
    }
  }

  /** `onLost` is unset once the stream has ended. */
  function open(kind: string, { key, revision }: Session, callerId: string, onLost?: () => void): Stream {
    const id = `${kind}-${uniqueId()}`;
    const primes = revision.has("priming");
    let writer: EventWriter | undefined;
    let stopExpiry: (() => void) | undefined;
    /** The latest messages. The last of them has the number `count`. */
    const kept: string[] = [];
    let count = 0;
    let size = 0;

    function grow(bytes: number): void {
      size += bytes;
      budget.hold(callerId, bytes);
    }

    /** Ends the connection, if there is one, and takes the stream out of the sets. */
    function detach(): void {
      stopExpiry?.();
      broken.delete(stream);
      delivered.delete(stream);
      writer?.end();
      writer = undefined;
    }

    function waitIn(streams: Set<Stream>): void {
      detach();
      // A client that has seen no event has no id to come back with.
      if (count === 0 && !primes) return stream.drop();
      stopExpiry = after(resumeMs, stream.drop);
      streams.add(stream);
      makeRoom(callerId);
    }

    const stream: Stream = {
      key,
      callerId,
      attach(exchange, lastSeen) {
        // HTML, server-sent events: 204 stops a client from coming back.
        if (!onLost && (lastSeen ?? 0) >= count) return exchange.respond(204);
        detach();
        writer = openEvents(exchange, () => waitIn(broken));
        // 2025-11-25 basic/transports: an empty event gives the client an id to come back with. Older clients choke on it.
        writer.write(primes && lastSeen === undefined ? `id: ${id}.0\nretry: ${RETRY_MS}\ndata: \n\n` : "");
        let number = count - kept.length;
        for (const text of kept) if (++number > (lastSeen ?? 0)) writer.send(text, `id: ${id}.${number}\n`);
        if (!onLost) stream.end();
      },
      send(text) {
        if (!byId.has(id)) return;
        while (size > MAX_KEPT_PER_STREAM) grow(-(kept.shift() as string).length);
        count++;
        kept.push(text);
        grow(text.length);
        if (writer) writer.send(text, `id: ${id}.${count}\n`);
        else makeRoom(callerId);
      },
      end() {
        // This also lets go of the call and its request, which would otherwise be kept too, and uncounted.
        onLost = undefined;
        // Kept a while even so: the connection may have broken without our knowing.
        if (writer) waitIn(delivered);
      },
      disconnect: () => writer && waitIn(broken),
      // What is sent is also kept, so a caller who is out of memory gets only its replies.
      congested: () => !!writer?.congested() || !budget.fits(callerId, 0),
      drop() {
        if (!byId.delete(id)) return;
        detach();
        kept.length = 0;
        grow(-size);
        onLost?.();
      },
    };
    byId.set(id, stream);
    return stream;
  }

  return { byId, open };
}
