// Reading values whose shape cannot be trusted.

import { isObject } from "../../client/message.ts";
import { clip } from "../../support/clip.ts";

export type Fields = Readonly<Record<string, unknown>>;

const nothing: Fields = Object.freeze({});

export function fields(value: unknown): Fields {
  return isObject(value) ? value : nothing;
}

export function items(value: unknown): readonly unknown[] {
  return Array.isArray(value) ? value : [];
}

export function isId(value: unknown): value is string | number {
  return typeof value === "string" || Number.isInteger(value);
}

/** A short form of a value, for a finding. */
export function quote(value: unknown): string {
  if (value === undefined) return "nothing";
  if (typeof value === "object" && value !== null) return Array.isArray(value) ? "an array" : "an object";
  return JSON.stringify(typeof value === "string" ? clip(value, 80) : value);
}

/** A JSON-RPC error in the server's own words, as in `error -32603, "API_KEY is not set"`. */
export function describeError(error: unknown): string {
  const { code, message } = fields(error);
  return `error ${quote(code)}${typeof message === "string" ? `, ${JSON.stringify(clip(message, 300))}` : ""}`;
}

/** What one part of a resource's contents holds. Empty if it holds neither text nor base64. */
export function bytesOf({ text, blob }: Fields): Uint8Array {
  if (typeof text === "string") return new TextEncoder().encode(text);
  return (typeof blob === "string" && fromBase64(blob)) || new Uint8Array();
}

export function fromBase64(text: string): Uint8Array | undefined {
  try {
    return Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  } catch {
    return undefined;
  }
}

/** How a finding names an entry of a list, as in `tool "add"`. Nothing if the entry has no name or URI. */
export function subjectOf(kind: string, entry: unknown): string | undefined {
  const { uri, uriTemplate, name } = fields(entry);
  const label = [uri, uriTemplate, name].find((value) => typeof value === "string");
  return label === undefined ? undefined : `${kind} ${JSON.stringify(clip(label, 200))}`;
}

/** Only the sender can know that a name, URI, cursor, token or origin stands for nothing. This in it says so. */
export const noSuch = "barewire-no-such";

export function namesNothing(value: unknown): boolean {
  return typeof value === "string" && value.includes(noSuch);
}

/** From before the protocol existed, or marked. A later date may be a revision that we do not know. */
export function isImpossibleVersion(version: unknown): boolean {
  return (typeof version === "string" && version < "2024") || namesNothing(version);
}

/** A map that forgets its oldest entries, so that memory does not grow with the length of a session. */
export class Recent<Key, Value> extends Map<Key, Value> {
  /** Whether a missing key may once have been there. */
  forgot = false;
  readonly #limit: number;
  readonly #weigh: (value: Value) => number;
  #weight = 0;

  /** Once the entries weigh more than `limit`, the older half is forgotten. Each weighs 1 unless `weigh` says more. */
  constructor(limit = 20_000, weigh: (value: Value) => number = () => 1) {
    super();
    this.#limit = limit;
    this.#weigh = weigh;
  }

  /** Whether the key is surely absent, and has not just been forgotten. */
  lacks(key: Key): boolean {
    return !this.has(key) && !this.forgot;
  }

  override set(key: Key, value: Value): this {
    this.#weight += this.#weigh(value) - (this.has(key) ? this.#weigh(this.get(key) as Value) : 0);
    super.set(key, value);
    if (this.#weight <= this.#limit) return this;
    // Half are dropped at once, because a Map is slow to find its oldest key after each deletion.
    for (const oldest of this.keys()) {
      if (this.#weight <= this.#limit / 2 || this.size === 1) break;
      this.delete(oldest);
      this.forgot = true;
    }
    return this;
  }

  override delete(key: Key): boolean {
    if (this.has(key)) this.#weight -= this.#weigh(this.get(key) as Value);
    return super.delete(key);
  }

  override clear(): void {
    this.#weight = 0;
    super.clear();
  }
}
