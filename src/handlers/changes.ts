// Carries news of a change, through the store, to whoever listens in any replica.
import type { Kind } from "./api.ts";
import type { Channel } from "./channel.ts";
import type { Engine } from "./engine.ts";
import { after } from "./host.ts";
import { mayUse } from "./registry.ts";

export const KINDS: Kind[] = ["tools", "resources", "prompts"];
/** The topic of every resource update. A single resource's topic is its URI. */
export const ANY_RESOURCE = "updates";
const STORE_CHANNEL = "changes";
const CONGESTION_RETRY_MS = 250;

/** A list changed or, with `uri`, a resource did. */
export interface Change {
  kind: Kind;
  uri?: string;
  scopes?: readonly string[];
}

export type Outlet = Pick<Channel, "caller" | "send" | "congested">;
type Listener = (change: Change) => void;

export function methodOf({ kind, uri }: Change): string {
  return `notifications/${kind}/${uri ? "updated" : "list_changed"}`;
}

export class Changes {
  readonly #engine: Engine;
  readonly #byTopic = new Map<string, Set<Listener>>();
  readonly #unpublished = new Set<string>();

  constructor(engine: Engine) {
    this.#engine = engine;
    engine.store.subscribe(STORE_CHANNEL, (json) => {
      const change: Change = JSON.parse(json);
      for (const topic of change.uri ? [change.uri, ANY_RESOURCE] : [change.kind]) {
        for (const listener of this.#byTopic.get(topic) ?? []) listener(change);
      }
    });
  }

  /** Changes made together are announced once. */
  publish(change: Change): void {
    const first = this.#unpublished.size === 0;
    this.#unpublished.add(JSON.stringify(change));
    if (!first) return;
    Promise.resolve().then(() => {
      const batch = [...this.#unpublished];
      this.#unpublished.clear();
      for (const json of batch) this.#engine.inBackground(() => this.#engine.store.publish(STORE_CHANNEL, json));
    });
  }

  /** `announce` calls `send` with the notification, if the peer is to have one. Returns the function that stops. */
  listen(
    topics: string[],
    outlet: Outlet,
    announce: (change: Change, send: (text: string) => void) => unknown,
  ): () => void {
    // A slow peer hears of each thing once, however often it changed meanwhile.
    let held: Set<string> | undefined;
    let stopped = false;
    const send = (text: string): void => {
      if (stopped) return;
      if (held) held.add(text);
      else if (!outlet.congested()) outlet.send(text);
      else {
        held = new Set([text]);
        after(CONGESTION_RETRY_MS, () => {
          const waiting = held ?? [];
          held = undefined;
          for (const each of waiting) send(each);
        });
      }
    };
    const listener: Listener = (change) => {
      if (mayUse(outlet.caller, change.scopes)) this.#engine.inBackground(() => announce(change, send));
    };
    for (const topic of topics)
      this.#byTopic.set(topic, (this.#byTopic.get(topic) ?? new Set<Listener>()).add(listener));
    return () => {
      stopped = true;
      for (const topic of topics) {
        const listeners = this.#byTopic.get(topic);
        if (listeners?.delete(listener) && listeners.size === 0) this.#byTopic.delete(topic);
      }
    };
  }
}
