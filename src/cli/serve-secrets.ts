import { COUNTERS, type MemoryStore } from "../handlers/store/memory.ts";
import type { Server, Store } from "../index.ts";
import { kernelOf } from "../kernel/server.ts";
import { readSecret } from "./read-secret.ts";

/** Makes again, in the shared store, the writes that the module made while it was loading. */
async function carryOver({ entries }: Partial<MemoryStore>, shared: Store): Promise<void> {
  try {
    for (const [key, { value, expires, callerId }] of entries ?? []) {
      const ttlMs = expires - Date.now();
      if (ttlMs <= 0) continue;
      if (callerId !== COUNTERS) await shared.set(key, value, ttlMs);
      else for (let count = Number(value); count > 0; count--) await shared.increment(key, ttlMs);
    }
  } catch (cause) {
    throw new Error("Redis is unavailable, so what the module put in server.store would be lost.", { cause });
  }
}

/** Gives a server that is already made what its replicas must have in common. */
export async function joinReplicas(server: Server): Promise<void> {
  const { options } = kernelOf(server);
  const secret = await readSecret("BAREWIRE_SECRET");
  const redisUrl = await readSecret("BAREWIRE_REDIS_URL");
  if (secret !== undefined) {
    if (secret.length < 32) throw new Error("BAREWIRE_SECRET needs at least 32 characters. Try: openssl rand -hex 32");
    options.secret = secret;
  }
  if (redisUrl === undefined) return;
  if (options.store) throw new Error("This server has a store of its own. Unset BAREWIRE_REDIS_URL.");
  if (!options.secret && !options.sign) {
    throw new Error("Replicas need a secret in common too. Set BAREWIRE_SECRET, for one to: openssl rand -hex 32");
  }
  const { connectThrough } = await import("../guards/redis/store.ts");
  options.store = await connectThrough({ ...server.store }, { url: redisUrl, name: options.name });
  await carryOver(server.store, options.store);
  // Features and authors hold `server.store` itself, so it stays the same object, and keeps its subscribers.
  Object.assign(server.store, options.store);
}
