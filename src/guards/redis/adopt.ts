import type { Server } from "../../handlers/api.ts";
import { engineOf } from "../../handlers/engine.ts";
import { connectThrough } from "./store.ts";

/** Moves a server that was made with the default store over to Redis. Whoever has subscribed stays subscribed. */
export async function moveToRedis(server: Server, url: string): Promise<void> {
  const { store, identity } = engineOf(server);
  // Extensions hold on to the store itself, so it is its members that are replaced.
  Object.assign(store, await connectThrough({ ...store }, { url, name: identity.name }));
}
