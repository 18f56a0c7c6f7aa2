import type { MaybePromise } from "../protocol/types.ts";

/** Whatever outlives a request, and must be shared when there are replicas. */
export interface Store {
  get(key: string): MaybePromise<string | undefined>;
  /** A `ttlMs` of zero deletes. */
  set(key: string, value: string, ttlMs: number): MaybePromise<void>;
  /** Adds one and returns the count. The first increment starts the expiry. */
  increment(key: string, ttlMs: number): MaybePromise<number>;
  /** Reaches every subscriber, those of this process too. */
  publish(channel: string, message: string): MaybePromise<void>;
  /** Returns the function that unsubscribes. */
  subscribe(channel: string, listener: (message: string) => void): () => void;
}
