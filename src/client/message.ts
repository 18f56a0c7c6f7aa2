// Reading messages that may be anything at all.
import { isObject } from "../protocol/json.ts";
import type { JsonObject } from "../protocol/types.ts";

export const metaKeys = {
  protocolVersion: "io.modelcontextprotocol/protocolVersion",
  clientCapabilities: "io.modelcontextprotocol/clientCapabilities",
  clientInfo: "io.modelcontextprotocol/clientInfo",
  serverInfo: "io.modelcontextprotocol/serverInfo",
  logLevel: "io.modelcontextprotocol/logLevel",
  subscriptionId: "io.modelcontextprotocol/subscriptionId",
} as const;

export { isObject };

/** The member at a path, or `undefined` wherever the path leads nowhere. */
export function at(value: unknown, ...path: string[]): unknown {
  let found = value;
  for (const key of path) found = isObject(found) && Object.hasOwn(found, key) ? found[key] : undefined;
  return found;
}

export function stringAt(value: unknown, ...path: string[]): string | undefined {
  const found = at(value, ...path);
  return typeof found === "string" ? found : undefined;
}

export function arrayAt(value: unknown, ...path: string[]): unknown[] {
  const found = at(value, ...path);
  return Array.isArray(found) ? found : [];
}

/** A value's type, by the names of JSON Schema. */
export function typeOf(value: unknown): string {
  return value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
}

/** The members of a batch, or the one message. */
export function messagesIn(value: unknown): JsonObject[] {
  return (Array.isArray(value) ? value : [value]).filter(isObject);
}

export const isRequest = (message: unknown): boolean =>
  isObject(message) && typeof message.method === "string" && message.id !== undefined;

export const isReply = (message: unknown): boolean =>
  isObject(message) && message.method === undefined && (message.result !== undefined || message.error !== undefined);

/** An id or token as a map key: 1 and "1" differ, and whatever cannot be an id is the same as none. */
export function idKey(id: unknown): string {
  return typeof id === "string" ? `"${id}"` : typeof id === "number" ? String(id) : "null";
}

/** The revision that a modern request declares. */
export const declaredRevision = (message: unknown): string | undefined =>
  stringAt(message, "params", "_meta", metaKeys.protocolVersion);

/** As JSON, with the members of each object in order of name. */
export function canonical(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonical)}]`;
  if (!isObject(value)) return JSON.stringify(value);
  const names = Object.keys(value).filter((name) => value[name] !== undefined);
  return `{${names.sort().map((name) => `${JSON.stringify(name)}:${canonical(value[name])}`)}}`;
}
