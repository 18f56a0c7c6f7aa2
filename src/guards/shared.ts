// What more than one guard needs.
import type { Middleware } from "../handlers/api.ts";
import type { Call } from "../handlers/call.ts";
import type { Engine } from "../handlers/engine.ts";
import { RpcError } from "../protocol/errors.ts";
import type { JsonObject, MaybePromise } from "../protocol/types.ts";

export function requirePositive(settings: Record<string, number | undefined>): void {
  for (const [name, value] of Object.entries(settings)) {
    if (value !== undefined && !(Number.isInteger(value) && value >= 1 && value < 2 ** 31)) {
      throw new TypeError(`${name} must be an integer from 1 to 2^31 - 1.`);
    }
  }
}

/** In the message too, since a model sees neither headers nor an error's data. */
export function retryIn(retryAfterMs: number): string {
  return `Retry in ${Math.ceil(retryAfterMs / 1000)} s.`;
}

export function retryLater(status: 429 | 503, why: string, retryAfterMs = 1000): RpcError {
  return new RpcError(status, `${why} ${retryIn(retryAfterMs)}`, { retryAfterMs }, status);
}

export type Guard = (call: Call, next: () => MaybePromise<JsonObject>) => MaybePromise<JsonObject>;

const ORDER = ["audit", "limits"] as const;

/** Guards run before the author's middleware, and the audit before all, whatever order they were added in. */
export function install({ middleware }: Engine, role: (typeof ORDER)[number], guard: Guard): void {
  const rank = (each: object): number => (each as { guardRank?: number }).guardRank ?? ORDER.length;
  middleware.push(Object.assign(guard as Middleware, { guardRank: ORDER.indexOf(role) }));
  middleware.sort((a, b) => rank(a) - rank(b));
}
