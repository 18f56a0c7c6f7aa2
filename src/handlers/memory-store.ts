import { OVERLOADED, RpcError } from "../protocol/errors.ts";
import type { Store } from "./store.ts";

const MAX_VALUE_SIZE = 64 * 2 ** 20;
const MAX_COUNTERS = 200_000;
const SWEEP_INTERVAL_MS = 10_000;

type Entry<T> = { value: T; expires: number };

/** The default store. It has no timer: writing sweeps out what has expired. */
export function createMemoryStore(): Store {
  const values = new Map<string, Entry<string>>();
  const counters = new Map<string, Entry<number>>();
  const channels = new Map<string, Set<(message: string) => void>>();
  let size = 0;
  let nextSweep = 0;

  // The constant stands for what the map spends on an entry.
  const sizeOf = (key: string, value: string): number => key.length + value.length + 200;
  const live = <T>(entry: Entry<T> | undefined): Entry<T> | undefined =>
    entry && entry.expires > Date.now() ? entry : undefined;

  function remove(key: string): void {
    const entry = values.get(key);
    if (entry) size -= sizeOf(key, entry.value);
    values.delete(key);
  }

  function sweep(): void {
    if (Date.now() < nextSweep) return;
    nextSweep = Date.now() + SWEEP_INTERVAL_MS;
    for (const [key, entry] of values) if (!live(entry)) remove(key);
    for (const [key, entry] of counters) if (!live(entry)) counters.delete(key);
  }

  /**
   * The oldest of the key's own kind go first, so that a flood of subscriptions costs nobody a task's result. Many go at
   * once, so that a full store stays quick.
   */
  function makeRoom(key: string): void {
    for (const kind of [key.slice(0, key.indexOf(":") + 1), ""]) {
      for (const oldest of values.keys()) if (size > MAX_VALUE_SIZE * 0.9 && oldest.startsWith(kind)) remove(oldest);
    }
  }

  return {
    get: (key) => live(values.get(key))?.value,
    set(key, value, ttlMs) {
      sweep();
      remove(key);
      if (!(ttlMs > 0)) return;
      size += sizeOf(key, value);
      if (size > MAX_VALUE_SIZE) makeRoom(key);
      values.set(key, { value, expires: Date.now() + ttlMs });
    },
    increment(key, ttlMs) {
      sweep();
      const counter = live(counters.get(key));
      if (counter) return ++counter.value;
      // Forgetting a counter would let a confirmation be used twice, so a full store refuses instead.
      if (counters.size >= MAX_COUNTERS) throw new RpcError(OVERLOADED, "The server is busy. Retry in a minute.");
      counters.set(key, { value: 1, expires: Date.now() + ttlMs });
      return 1;
    },
    publish(channel, message) {
      for (const listener of channels.get(channel) ?? []) listener(message);
    },
    subscribe(channel, listener) {
      const listeners = channels.get(channel) ?? new Set();
      channels.set(channel, listeners.add(listener));
      return () => {
        if (listeners.delete(listener) && listeners.size === 0) channels.delete(channel);
      };
    },
  };
}
