// A call's stream lives in the process that runs the call, but its client may come back to any replica.
// That replica asks the others through the store, and the owner sends it the events.
import type { Server } from "../../handlers/preset.ts";
import { NEGLIGIBLE } from "../../kernel/budget.ts";
import { sessionNeeded } from "../../protocol/errors.ts";
import { attempt } from "../../protocol/maybe.ts";
import { after, uniqueId } from "../../support/host.ts";
import { unavailable } from "../http/access.ts";
import { type Exchange, type Headers, type ResponseBody, rejectWith } from "../http/exchange.ts";
import type { Sessions } from "../http/sessions/sessions.ts";
import { lastEventOf, rejectExpired } from "../http/sessions/streams.ts";
import { MAX_BACKLOG } from "../limits.ts";
import type { Site } from "./site.ts";

const STORE_CHANNEL = "streams";
const FIND_TIMEOUT_MS = 1000;
/** The owner writes a comment every 15 seconds, so one that is silent for this long is gone. */
const SILENCE_MS = 35_000;

type Wanted = { sessionKey: string; streamId: string; lastSeen: number };
type Part = { headers?: Headers; text?: string; end?: true; status?: number };
/** `id` names one client connection. `wanted` and `left` come from its replica, and `part` from the owner. */
type Note = { id: string; wanted?: Wanted; left?: true; part?: Part };

export class StreamRelay {
  readonly #store: Server["store"];
  readonly #site: Site;
  readonly #sessions: Sessions;
  /** For the connections that are here. */
  readonly #onPart = new Map<string, (part: Part) => void>();
  /** For the streams that are here. */
  readonly #onLeft = new Map<string, () => void>();
  readonly close: () => void;

  constructor(store: Server["store"], site: Site, sessions: Sessions) {
    this.#store = store;
    this.#sessions = sessions;
    this.#site = site;
    this.close = store.subscribe(STORE_CHANNEL, (json) => {
      const { id, wanted, left, part }: Note = JSON.parse(json);
      if (wanted) this.#offer(id, wanted);
      if (left) this.#onLeft.get(id)?.();
      if (part) this.#onPart.get(id)?.(part);
    });
  }

  /** Says whether the request was for the stream of a call that this process does not have. */
  takes(exchange: Exchange): boolean {
    if (exchange.method !== "GET") return false;
    const sessions = this.#sessions;
    const { streamId, lastSeen, isOfCall } = lastEventOf(exchange);
    if (!isOfCall || sessions.streams.byId.has(streamId) || !this.#site.serves(exchange)) {
      return false;
    }
    this.#site.gate(exchange, () => {
      sessions.find(exchange, ({ key }, error) => {
        if (!error && key) this.#fetch(exchange, { sessionKey: key, streamId, lastSeen });
        else rejectWith(exchange, error ?? sessionNeeded());
      });
    });
    return true;
  }

  #tell(note: Note, failed: (error: unknown) => void = () => {}): void {
    attempt(
      () => this.#store.publish(STORE_CHANNEL, JSON.stringify(note)),
      () => {},
      failed,
    );
  }

  #fetch(exchange: Exchange, wanted: Wanted): void {
    const id = uniqueId();
    let body: ResponseBody | undefined;
    const finish = (answer: () => void): void => {
      if (!this.#onPart.delete(id)) return;
      stopTimer();
      this.#tell({ id, left: true });
      if (body) body.end();
      else answer();
    };
    const giveUp = (): void => finish(() => rejectExpired(exchange));
    let stopTimer = after(FIND_TIMEOUT_MS, giveUp);
    this.#onPart.set(id, ({ headers, text, end, status }) => {
      stopTimer();
      stopTimer = after(SILENCE_MS, giveUp);
      if (headers) body = exchange.stream(headers);
      body?.write(text ?? "");
      // The owner cannot see a client that does not read. One that is cut off can come back.
      if (end || (body?.backlog() ?? 0) > (exchange.budget.fits(exchange.caller.id, 0) ? 4 * MAX_BACKLOG : NEGLIGIBLE))
        finish(() => exchange.respond(status ?? 204));
    });
    exchange.onDisconnect(giveUp);
    this.#tell({ id, wanted }, (error) => finish(() => rejectWith(exchange, unavailable(this.#site.kernel, error))));
  }

  #offer(id: string, { sessionKey, streamId, lastSeen }: Wanted): void {
    const stream = this.#sessions.streams.byId.get(streamId);
    if (stream?.key !== sessionKey) return;
    // After a lost part, nothing more may be sent, or the client would come back with an id from beyond the gap.
    const send = (part: Part): void => this.#tell({ id, part }, () => this.#onLeft.get(id)?.());
    const end = (status?: number, text?: string, headers?: Headers): void => {
      this.#onLeft.delete(id);
      send({ end: true, status, text, headers });
    };
    const remote: Pick<Exchange, "respond" | "stream" | "onDisconnect"> = {
      respond: end,
      stream(headers) {
        send({ headers });
        return { write: (text) => send({ text }), end: () => end(), backlog: () => 0 };
      },
      onDisconnect: (listener) => {
        this.#onLeft.set(id, () => this.#onLeft.delete(id) && listener());
      },
    };
    stream.attach(remote as Exchange, lastSeen);
  }
}
