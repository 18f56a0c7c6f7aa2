// Whether a token that the issuer vouches for is an access token for this server, and what it allows.
import type { JsonObject } from "../../index.ts";
import { clip } from "../../support/clip.ts";
import { isScope } from "../../support/oauth.ts";

/** A claim's value for the log. Anybody can send any value, so it is quoted and cut short. */
export function shown(value: unknown): string {
  // Only the top level is spelt out, as a value that is nested deeply enough would exhaust the stack.
  const shallow = (_: string, each: unknown): unknown =>
    each && each !== value && typeof each === "object" ? "…" : each;
  return value === undefined ? "missing" : clip(JSON.stringify(value, shallow), 200);
}

/** A claim may hold any JSON, and not all of that can be turned into text. */
export function isText(claim: unknown, pattern: RegExp): boolean {
  return typeof claim === "string" && pattern.test(claim);
}

/** RFC 9068 has `client_id`. Entra, Auth0 and Keycloak have `azp`, Entra's version 1 has `appid`, and Okta has `cid`. */
export function clientOf({ client_id, azp, appid, cid }: JsonObject): unknown {
  return client_id ?? azp ?? appid ?? cid;
}

/**
 * An issuer signs its ID tokens with the same keys as its access tokens, but an ID token only tells a client who signed in.
 * This gives what shows that a token is no access token. `type` is the `typ` in a JWT's header, and `ours` are the
 * audiences that this server accepts.
 */
export function signOfOtherUse(
  claims: JsonObject,
  type: string | undefined,
  ours: readonly string[],
): string | undefined {
  const { token_use: use, typ, aud, azp } = claims;
  // Cognito says what a token is for in `token_use`, and Keycloak in a claim named `typ`.
  if (use !== undefined) return isText(use, /^access/) ? undefined : `its token_use is ${shown(use)}`;
  if (isText(typ, /^(id|refresh|offline|logout)$/i)) return `its typ is ${shown(typ)}`;
  if (typ === "Bearer" || isText(type, /^(application\/)?at\+jwt$/i)) return undefined;

  // OpenID Connect Core 2 and 3.3.2.11 define these for ID tokens. Some issuers copy the nonce into access tokens too.
  const hasScope = claims.scope !== undefined || claims.scp !== undefined;
  const telltale = ["at_hash", "c_hash", ...(hasScope ? [] : ["nonce"])].find((name) => claims[name] !== undefined);
  if (telltale) return `it has the claim ${telltale}, as an ID token does`;

  // Entra's and Auth0's ID tokens may have none of those. Their audience is a client id, which is not a URL, and they
  // say nothing of a client that calls: an `azp` only repeats the audience.
  const audiences: unknown[] = [aud ?? []].flat();
  const accepted = ours.filter((each) => audiences.includes(each));
  const mayBeForClient = accepted.length > 0 && !accepted.some((each) => URL.canParse(each));
  const namesCaller =
    ["client_id", "appid", "cid", "azpacr"].some((name) => claims[name] !== undefined) ||
    (azp !== undefined && !audiences.includes(azp));
  return mayBeForClient && !hasScope && !namesCaller
    ? `like an ID token, it has no scope and no client_id, and its aud is ${shown(aud)}`
    : undefined;
}

/** Why the token is not meant for this server, if it is not. */
export function audienceFault(
  claims: JsonObject,
  audiences: readonly string[],
  clients: readonly string[],
): string | undefined {
  const client = clientOf(claims);
  if (clients.length > 0 && !clients.includes(client as string))
    return `Its client is ${shown(client)}, not ${clients.map(shown).join(" or ")}.`;
  // Cognito gives no audience unless the client asked for one. A client that the operator named stands in for it.
  if (claims.aud === undefined && clients.length > 0) return undefined;
  if ([claims.aud].flat().some((each) => audiences.includes(each as string))) return undefined;
  const advice = claims.aud === undefined && client ? ` To take such tokens, name their client, ${shown(client)}.` : "";
  return `Its aud is ${shown(claims.aud)}, not ${audiences.map(shown).join(" or ")}.${advice}`;
}

/** The scopes in a claim, which is a list or a string with spaces. Cognito's still have their prefix; Entra's do not. */
export function scopesIn(claim: unknown, prefix: string): string[] {
  const scopes = [typeof claim === "string" ? claim.split(" ") : claim].flat().filter(isScope);
  return scopes.map((scope) => (scope.startsWith(prefix) ? scope.slice(prefix.length) : scope));
}
