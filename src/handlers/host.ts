// The few things that the core takes from its host. A bare JavaScript engine has none of them.
import type { Caller } from "./api.ts";

type HostName = "AbortController" | "setTimeout" | "crypto" | "TextEncoder" | "btoa";

export function fromHost<Name extends HostName>(name: Name, purpose: string): (typeof globalThis)[Name] {
  const value = globalThis[name];
  if (!value) throw new Error(`This host has no ${name}, which ${purpose} needs.`);
  return value;
}

/** Calls back later, without keeping the process alive. Returns the function that cancels. */
export function after(delayMs: number, callback: () => void): () => void {
  const timer = fromHost("setTimeout", "waiting for a client")(callback, delayMs);
  timer.unref?.();
  return () => clearTimeout(timer);
}

/** Calls back when a credential expires or is revoked, or when a timer would overflow. Returns the function that cancels. */
export function atExpiry(caller: Caller, callback: () => void): () => void {
  const { expiresAt } = caller;
  const stopTimer = expiresAt ? after(Math.max(0, Math.min(expiresAt - Date.now(), 2 ** 31 - 1)), callback) : undefined;
  const stopWatching = caller.onRevoked?.(callback);
  return () => {
    stopTimer?.();
    stopWatching?.();
  };
}

/** Tells things apart. It is no secret. */
export function uniqueId(): string {
  return Math.random().toString(36).slice(2) + Math.random().toString(36).slice(2);
}

export function toBase64(bytes: Uint8Array): string {
  let binary = "";
  for (let start = 0; start < bytes.length; start += 8192) {
    binary += String.fromCharCode.apply(null, bytes.subarray(start, start + 8192) as unknown as number[]);
  }
  return fromHost("btoa", "a resource given as bytes")(binary);
}

/** HMAC-SHA-256, with a random key if there is no secret. */
export function hmacSigner(secret: string | undefined): (text: string) => string | Promise<string> {
  const purpose = 'asking the client without the "sign" option';
  const crypto = fromHost("crypto", purpose);
  const encoder = new (fromHost("TextEncoder", purpose))();
  const bytes = secret ? encoder.encode(secret) : crypto.getRandomValues(new Uint8Array(32));
  // On Node, Web Crypto signs in the thread pool, which triples the cost of a question.
  const native = globalThis.process?.getBuiltinModule?.("node:crypto");
  if (native) return (text) => native.createHmac("sha256", bytes).update(text).digest("base64");
  const key = crypto.subtle.importKey("raw", bytes, { name: "HMAC", hash: "SHA-256" }, false, ["sign"]);
  return async (text) => toBase64(new Uint8Array(await crypto.subtle.sign("HMAC", await key, encoder.encode(text))));
}
