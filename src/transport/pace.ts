// A peer on stdio or a WebSocket can send a thousand small requests at once, each for a large result. By the time the
// results exist it is too late to refuse them. So a transport takes new requests only while the budget has room for the
// replies that it expects. It expects large ones at first, and then what it has recently seen.
import { type Budget, LASTING } from "../kernel/budget.ts";

/** So many calls may always run at once. */
const FEW_CALLS = 8;
/** Replies below this size need no pacing. */
const SMALL = 1024;
/** How long a transport waits before it calls `relax`. */
export const PACE_MS = 20;

export class Pace {
  readonly #budget: Budget;
  readonly #callerId: string;
  #expectedBytes = 2 ** 20;
  #hasSent = false;

  constructor(budget: Budget, callerId: string) {
    this.#budget = budget;
    this.#callerId = callerId;
  }

  noteSent(text: string): void {
    // Even a look at the start of a text makes V8 join its pieces, so nothing is done while all is small.
    if (text.length < SMALL && this.#expectedBytes < SMALL) return;
    // Notifications say nothing of the replies, and could keep the reading paused for ever.
    if (text.startsWith('{"jsonrpc":"2.0","method"')) return;
    this.#hasSent = true;
    this.#expectedBytes = Math.max(text.length, this.#expectedBytes * 0.98);
  }

  mustWait(running: number): boolean {
    if (running <= FEW_CALLS || this.#expectedBytes < SMALL) return false;
    return !this.#budget.fits(this.#callerId, running * this.#expectedBytes, LASTING);
  }

  /** Silent calls may be waiting for what the peer has yet to say, such as an answer, so reading must not stop for good. */
  relax(): void {
    if (!this.#hasSent) this.#expectedBytes /= 2;
    this.#hasSent = false;
  }
}
