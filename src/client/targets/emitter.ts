import { type Listener, parseJson, type Side, type WireEvent, type WireMessage } from "../wire.ts";

type Untimed<Event> = Event extends unknown ? Omit<Event, "ms"> : never;
export type MessageDetails = Pick<WireMessage, "exchange" | "sse" | "flaw">;

/** Stamps one link's events with their time, until it is stopped. */
export class Emitter {
  readonly #start = performance.now();
  #listener: Listener | undefined;

  constructor(listener: Listener) {
    this.#listener = listener;
  }

  emit(event: Untimed<WireEvent>): void {
    const timed = event as WireEvent;
    timed.ms = performance.now() - this.#start;
    this.#listener?.(timed);
  }

  message(from: Side, text: string, details?: MessageDetails): void {
    // A server may keep writing while it is being stopped, and that need not be parsed.
    if (this.#listener) this.emit({ kind: "message", from, text, message: parseJson(text), ...details });
  }

  stop(): void {
    this.#listener = undefined;
  }
}
