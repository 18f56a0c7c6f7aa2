// Server-sent events: a response that stays open, with one message after another. Each looks like this:
//
//   event: message
//   data: {"jsonrpc":"2.0","method":"notifications/progress","params":{…}}
import { NEGLIGIBLE } from "../../kernel/budget.ts";
import { MAX_BACKLOG } from "../limits.ts";
import type { Exchange, ResponseBody } from "./exchange.ts";

const KEEP_ALIVE_MS = 15_000;
// nginx holds a response back unless told not to.
const HEADERS = {
  "content-type": "text/event-stream",
  "cache-control": "no-cache, no-transform",
  "x-accel-buffering": "no",
};

export interface EventStream {
  send(text: string): void;
  end(): void;
  congested(): boolean;
  /** For a stream that can be resumed: closes its connection, and keeps the rest for the next. */
  disconnect?(): void;
}

export interface EventWriter extends EventStream {
  /** `fields` are further lines of the event, such as its id. */
  send(text: string, fields?: string): void;
  /** Writes text that is in the format of events already. */
  write(events: string): void;
}

/**
 * The response starts after the first write. If it has ended by then, it is sent whole, and needs no stream and no timer.
 * `onLost` is called if the client leaves before `end`.
 */
export function openEvents(exchange: Exchange, onLost?: () => void): EventWriter {
  let body: ResponseBody | undefined;
  let keepAlive: ReturnType<typeof setInterval> | undefined;
  let unsent = "";
  let open = true;

  function flush(): void {
    if (!open) return;
    if (!body) {
      body = exchange.stream(HEADERS);
      keepAlive = setInterval(() => congested() || write(":\n\n"), KEEP_ALIVE_MS);
      exchange.onDisconnect(() => open && stop(onLost));
    }
    body.write(unsent);
    unsent = "";
  }

  /** Events that are ready together leave in one write. A large one goes at once, so that the budget counts it. */
  function write(events: string): void {
    if (!open) return;
    if (!unsent) Promise.resolve().then(flush);
    unsent += events;
    if (unsent.length > 4 * NEGLIGIBLE) flush();
  }

  function congested(): boolean {
    const backlog = body?.backlog() ?? 0;
    return backlog > MAX_BACKLOG || (backlog > NEGLIGIBLE && !exchange.budget.fits(exchange.caller.id, 0));
  }

  function stop(then?: () => void): void {
    open = false;
    clearInterval(keepAlive);
    then?.();
  }

  return {
    write,
    congested,
    send: (text, fields = "") => write(`${fields}event: message\ndata: ${text}\n\n`),
    end() {
      if (!open) return;
      if (body) flush();
      else exchange.respond(200, unsent, HEADERS);
      stop(body?.end);
    },
  };
}
