import type { MaybePromise } from "../../protocol/types.ts";

/** How long a legacy HTTP session lasts, and with it what the store keeps for it. */
export const SESSION_LIFE_MS: number = 30 * 24 * 3_600_000;

/** For a store in this process's memory. A store elsewhere may ignore it. */
export interface Ownership {
  /** Whose share of the memory budget the value counts against. */
  callerId?: string;
  /** Never forgets the value before it expires. If there is no room, `set` throws instead. */
  keep?: boolean;
}

/** Whatever outlives a request, and must be shared when there are replicas. */
export interface Store {
  get(key: string): MaybePromise<string | undefined>;
  /** A `ttlMs` of zero deletes. */
  set(key: string, value: string, ttlMs: number, ownership?: Ownership): MaybePromise<void>;
  /**
   * Adds one and returns the count. The first increment starts the expiry. A confirmation's counter comes with the
   * store's `generation`, and a store that has generations must throw if that one has ended.
   */
  increment(key: string, ttlMs: number, generation?: string): MaybePromise<number>;
  /**
   * Sets the value only if it is still `expected`, in one step, and says whether it did. A shared store should have
   * this, so that a write which arrives late cannot undo a task's ending.
   */
  swap?(key: string, expected: string | undefined, value: string, ttlMs: number): MaybePromise<boolean>;
  /** For a store that can lose recent writes: a name for its contents, which changes whenever it may have done so. */
  generation?(): MaybePromise<string>;
  /** Reaches every subscriber, those of this process too. */
  publish(channel: string, message: string): MaybePromise<void>;
  /** Returns the function that unsubscribes. */
  subscribe(channel: string, listener: (message: string) => void): () => void;
}
