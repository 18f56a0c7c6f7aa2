// Holds what a server has sent until the transcript asks for it, filed so that each look-up takes constant time.
import { clearTimeout, setTimeout } from "node:timers";
import { at, idKey, metaKeys, stringAt } from "../../client/message.ts";
import type { WireEvent } from "../../client/wire.ts";

export interface Arrival {
  readonly event: WireEvent;
  /** Its place among everything sent and received. */
  readonly order: number;
}

export const isLog = (message: unknown): boolean => at(message, "method") === "notifications/message";
/** All log messages are filed together, whichever request or stream they come with. */
export const logKey = "log";

/** Messages with one key keep their order. Those with different keys may overtake each other. */
export function messageKey(message: unknown): string {
  if (Array.isArray(message)) return `batch ${message.map((member) => idKey(at(member, "id"))).sort()}`;
  const method = stringAt(message, "method");
  if (method === undefined) return message === undefined ? "text" : `reply ${idKey(at(message, "id"))}`;
  const stream = at(message, "params", "progressToken") ?? at(message, "params", "_meta", metaKeys.subscriptionId);
  return `message ${method} ${idKey(stream)}`;
}

export class Inbox {
  readonly #queues = new Map<string, { arrivals: Arrival[]; next: number }>();
  #wait: { condition(): boolean; resolve(isMet: boolean): void } | undefined;
  #timer: { ms: number; handle: NodeJS.Timeout } | undefined;

  add(key: string, arrival: Arrival): void {
    const queue = this.#queues.get(key);
    if (queue) queue.arrivals.push(arrival);
    else this.#queues.set(key, { arrivals: [arrival], next: 0 });
  }

  take(key: string): Arrival | undefined {
    const queue = this.#queues.get(key);
    if (!queue) return undefined;
    const arrival = queue.arrivals[queue.next++];
    if (queue.next === queue.arrivals.length) this.#queues.delete(key);
    return arrival;
  }

  has(key: string): boolean {
    return this.#queues.has(key);
  }

  /** Has `until` look at its condition again. */
  wake(): void {
    if (this.#wait?.condition()) this.#finish(true);
  }

  /** Whether the condition came true in time. */
  until(condition: () => boolean, timeoutMs: number): boolean | Promise<boolean> {
    if (condition()) return true;
    // Nearly every wait is as long as the last, and to restart a timer costs much less than to make one.
    if (this.#timer?.ms === timeoutMs) this.#timer.handle.refresh();
    else {
      this.close();
      this.#timer = { ms: timeoutMs, handle: setTimeout(() => this.#finish(false), timeoutMs) };
    }
    return new Promise((resolve) => {
      this.#wait = { condition, resolve };
    });
  }

  #finish(isMet: boolean): void {
    this.#wait?.resolve(isMet);
    this.#wait = undefined;
  }

  close(): void {
    clearTimeout(this.#timer?.handle);
  }

  /** What nothing asked for, oldest first, each with its key. */
  leftovers(): [string, Arrival][] {
    return [...this.#queues]
      .flatMap(([key, { arrivals, next }]) => arrivals.slice(next).map((arrival): [string, Arrival] => [key, arrival]))
      .sort(([, left], [, right]) => left.order - right.order);
  }
}
