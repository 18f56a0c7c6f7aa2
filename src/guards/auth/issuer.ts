// Finds an authorization server's signing keys.

import type { JWTVerifyGetKey } from "jose";
import { isLoopbackName } from "../../support/loopback.ts";
import { holdRequest } from "../workers.ts";

const FETCH_TIMEOUT_MS = 5000;
/** A token signed by an unknown key makes us fetch the keys again, but no more often than this. */
const COOLDOWN_MS = 1000;

/** Keys that were fetched in the clear could be anybody's. */
export function secureUrl(what: string, text: unknown): URL {
  const url = typeof text === "string" && URL.canParse(text) ? new URL(text) : undefined;
  const isLocal = url?.protocol === "http:" && isLoopbackName(url.hostname);
  if (url && (url.protocol === "https:" || isLocal) && !url.href.includes("#")) return url;
  throw new TypeError(`The ${what} must be an https URL without a fragment (or http on this machine), not "${text}".`);
}

/** basic/authorization/authorization-server-discovery: RFC 8414 first, then both forms of OpenID Connect. */
async function discoverKeysUrl(issuer: string): Promise<URL> {
  const { origin, pathname } = new URL(issuer);
  const path = pathname.replace(/\/$/, "");
  const places = new Set([
    `${origin}/.well-known/oauth-authorization-server${path}`,
    `${origin}/.well-known/openid-configuration${path}`,
    `${origin}${path}/.well-known/openid-configuration`,
  ]);
  for (const place of places) {
    const response = await fetch(place, { redirect: "manual", signal: AbortSignal.timeout(FETCH_TIMEOUT_MS) });
    const metadata = Object(await response.json().catch(() => undefined));
    if (!response.ok || !metadata.jwks_uri) continue;
    // RFC 8414 3.3
    if (metadata.issuer !== issuer) throw new Error(`${place} names the issuer ${metadata.issuer}, not ${issuer}.`);
    return secureUrl("issuer's jwks_uri", metadata.jwks_uri);
  }
  throw new Error(`The issuer ${issuer} publishes no metadata with a jwks_uri.`);
}

/** Nothing is fetched before the first token, so a server starts even while its issuer is down. */
export function issuerKeys(issuer: string, keysUrl: URL | undefined): () => Promise<JWTVerifyGetKey> {
  let keys: Promise<JWTVerifyGetKey> | undefined;
  let retryAt = Infinity;

  async function load(): Promise<JWTVerifyGetKey> {
    retryAt = Infinity;
    try {
      const { createRemoteJWKSet } = await import("jose");
      const url = keysUrl ?? (await discoverKeysUrl(issuer));
      return createRemoteJWKSet(url, { cooldownDuration: COOLDOWN_MS, timeoutDuration: FETCH_TIMEOUT_MS });
    } catch (error) {
      retryAt = Date.now() + COOLDOWN_MS;
      throw error;
    }
  }

  return () => {
    if (!keys || Date.now() >= retryAt) keys = load();
    holdRequest?.(keys);
    return keys;
  };
}
