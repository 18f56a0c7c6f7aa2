import { MAX_BACKLOG } from "../limits.ts";
import type { Exchange, ResponseBody } from "./exchange.ts";

const KEEP_ALIVE_MS = 15_000;
// nginx holds a response back unless told not to.
const HEADERS = {
  "content-type": "text/event-stream",
  "cache-control": "no-cache, no-transform",
  "x-accel-buffering": "no",
};

export function eventText(data: string, id?: string): string {
  return `${id ? `id: ${id}\n` : ""}event: message\ndata: ${data}\n\n`;
}

/** Server-sent events on one response. */
export class EventWriter {
  readonly #body: ResponseBody;
  readonly #keepAlive: ReturnType<typeof setInterval>;
  #unsent = "";
  #open = true;

  /** `onLost` is called if the client leaves before `end`. */
  constructor(exchange: Exchange, onLost?: () => void) {
    this.#body = exchange.stream(HEADERS);
    this.#keepAlive = setInterval(() => this.congested() || this.write(":\n\n"), KEEP_ALIVE_MS);
    exchange.onDisconnect(() => {
      if (!this.#open) return;
      this.#stop();
      onLost?.();
    });
  }

  /** Events that are ready together leave in one write. */
  write(text: string): void {
    if (!this.#open) return;
    if (!this.#unsent) queueMicrotask(() => this.#flush());
    this.#unsent += text;
  }

  end(): void {
    if (!this.#open) return;
    this.#flush();
    this.#stop();
    this.#body.end();
  }

  congested(): boolean {
    return this.#body.backlog() + this.#unsent.length > MAX_BACKLOG;
  }

  #flush(): void {
    if (this.#open && this.#unsent) this.#body.write(this.#unsent);
    this.#unsent = "";
  }

  #stop(): void {
    this.#open = false;
    clearInterval(this.#keepAlive);
  }
}
