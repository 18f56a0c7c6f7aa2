import { type Budget, createBudget, LASTING, outOfMemory } from "../../kernel/budget.ts";
import type { Ownership, Store } from "./types.ts";

/** Counters have a share of the memory budget to themselves, under this name, so no caller's values crowd them out. */
export const COUNTERS = "#";
const SWEEP_INTERVAL_MS = 10_000;

type Group = { keys: Set<string>; bytes: number };
type Entry = { value: string; expires: number; bytes: number; callerId: string; group: Group | undefined };

/** `entries` is for moving what it holds to another store. Some may have expired. */
export type MemoryStore = Store & { entries: ReadonlyMap<string, Entry> };

/**
 * The default store. Its values count against the memory budget. It has no timer: writing sweeps out what has expired.
 *
 * @example
 * const store = createMemoryStore();
 * store.set("greeting", "Hello", 60_000);
 */
export function createMemoryStore(budget: Budget = createBudget(undefined)): Store {
  const entries = new Map<string, Entry>();
  /** The keys that may be forgotten, oldest first, grouped by their caller and by their prefix up to the colon. */
  const groups = new Map<string, Group>();
  const channels = new Map<string, Set<(message: string) => void>>();
  let nextSweep = 0;

  function live(key: string): Entry | undefined {
    const entry = entries.get(key);
    return entry && entry.expires > Date.now() ? entry : undefined;
  }

  function remove(key: string): void {
    const entry = entries.get(key);
    if (!entry) return;
    entries.delete(key);
    budget.hold(entry.callerId, -entry.bytes);
    if (entry.group?.keys.delete(key)) entry.group.bytes -= entry.bytes;
  }

  function set(key: string, value: string, ttlMs: number, { callerId = "", keep }: Ownership = {}): void {
    if (Date.now() >= nextSweep) {
      nextSweep = Date.now() + SWEEP_INTERVAL_MS;
      for (const key of entries.keys()) if (!live(key)) remove(key);
      for (const [name, group] of groups) if (!group.bytes) groups.delete(name);
    }
    if (!(ttlMs > 0)) return remove(key);
    // The constant stands for what the maps spend on an entry.
    const bytes = 2 * (key.length + value.length) + 200;
    const before = entries.get(key)?.bytes ?? 0;
    let group: Group | undefined;
    if (!keep) {
      const name = `${key.slice(0, key.indexOf(":") + 1)} ${callerId}`;
      group = groups.get(name) ?? { keys: new Set(), bytes: 0 };
      groups.set(name, group);
    }
    // What is kept can always be updated, so that a task can end. The kernel has checked that its result fits.
    if (bytes > before && !(keep && before) && !budget.fits(callerId, bytes - before, LASTING)) {
      // A caller's flood costs only that caller's values of the same kind, and nothing is forgotten in vain.
      if (!group || !budget.fits(callerId, bytes - group.bytes, LASTING)) throw outOfMemory();
      // Many go at once, so that a full store stays quick.
      for (const oldest of group.keys) {
        if (budget.fits(callerId, bytes, 1.1 * LASTING)) break;
        remove(oldest);
      }
    }
    remove(key);
    if (group?.keys.add(key)) group.bytes += bytes;
    budget.hold(callerId, bytes);
    entries.set(key, { value, expires: Date.now() + ttlMs, bytes, callerId, group });
  }

  const store: MemoryStore = {
    entries,
    get: (key) => live(key)?.value,
    set,
    increment(key, ttlMs) {
      const counter = live(key);
      if (counter) counter.value = `${+counter.value + 1}`;
      // Forgetting a counter would let a confirmation be used twice, so a full store refuses instead.
      else set(key, "1", ttlMs, { callerId: COUNTERS, keep: true });
      return +(counter?.value ?? 1);
    },
    publish(channel, message) {
      for (const listener of channels.get(channel) ?? []) listener(message);
    },
    subscribe(channel, listener) {
      const listeners = channels.get(channel) ?? new Set();
      channels.set(channel, listeners.add(listener));
      return () => {
        if (listeners.delete(listener) && !listeners.size) channels.delete(channel);
      };
    },
  };
  return store;
}
