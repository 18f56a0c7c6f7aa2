// basic/authorization: the server as an OAuth 2.1 resource server. A token is checked in two steps: the issuer must vouch
// for it, by its signature (jwt.ts) or when asked (issuer.ts), and its claims must be meant for us (claims.ts).
import { hash } from "node:crypto";
import type { Caller, JsonObject } from "../../index.ts";
import { checkOptions } from "../../protocol/options.ts";
import { isScope, secureUrl } from "../../support/oauth.ts";
import { retryLater } from "../shared.ts";
import { holdRequest } from "../workers.ts";
import type { SignInAdvice, Verifier } from "./bearer.ts";
import { audienceFault, clientOf, isText, scopesIn, shown, signOfOtherUse } from "./claims.ts";
import { type IntrospectionOptions, introspector, issuerKeys } from "./issuer.ts";
import { verifyJwt } from "./jwt.ts";
import { KEY_PREFIX } from "./keys.ts";

export interface OAuthOptions {
  /** Exactly as in the tokens' `iss`. */
  issuer: string;
  /** The URL that clients connect to, such as `https://mcp.example.com/mcp`. */
  resource: string;
  /** What the tokens' `aud` must hold: this, or any of these. Defaults to `resource`. */
  audience?: string | readonly string[];
  /** The ids of the only clients that may call. Their tokens are taken without an `aud` too, as Cognito makes them. */
  clients?: readonly string[];
  /** The scopes that a client is told to ask for at first. Defaults to all that the server's definitions declare. */
  scopes?: readonly string[];
  /** What the issuer wants in front of each scope, such as `https://mcp.example.com/mcp/`. Definitions leave it out. */
  scopePrefix?: string;
  /** The claims that hold a token's scopes, such as `["scp", "roles"]`. Defaults to `scope`, or else `scp`. */
  scopeClaims?: readonly string[];
  /** The narrower scopes that each broad one includes, such as `{ admin: ["read", "write"] }`. */
  implies?: Record<string, readonly string[]>;
  /** Where clients are sent to sign in, if the issuer has another address for that. */
  authorizationServer?: string;
  /** Where the signing keys are. By default, the issuer's metadata says. */
  jwksUri?: string;
  /** Lets the server ask the issuer about tokens that are not JWTs. */
  introspection?: IntrospectionOptions;
}

const OPTIONS =
  "issuer resource audience clients scopes scopePrefix scopeClaims implies authorizationServer jwksUri introspection";
/** Checking a token costs more than serving a call, so a good one is taken on trust for this long. */
const TRUST_MS = 60_000;
/** How often an open stream looks whether that trust has run out. */
const WATCH_MS = 10_000;
const MAX_TRUSTED = 10_000;
/** Anybody can send tokens that need asking about, so the questions that are open at once are limited. */
const MAX_INTROSPECTIONS = 100;
/** A stream ends when its token expires. If the issuer does not say when that is, it ends after this long. */
const UNKNOWN_LIFETIME_MS = 3_600_000;
/** These belong to OpenID Connect itself, so no issuer puts a prefix on them. */
const STANDARD_SCOPES = ["openid", "profile", "email", "offline_access"];

function listOf(name: string, given: string | readonly string[] | undefined): readonly string[] {
  const list = [given ?? []].flat();
  if (list.every((each) => typeof each === "string" && each !== "")) return list;
  throw new TypeError(`The ${name} of oauth must be text, and not empty.`);
}

function signInAdvice({
  issuer,
  resource,
  authorizationServer = issuer,
  scopes,
  scopePrefix = "",
  implies = {},
}: OAuthOptions): SignInAdvice {
  secureUrl("authorizationServer", authorizationServer);
  if (![...(scopes ?? []), `${scopePrefix}.`].every(isScope))
    throw new TypeError("A scope is one word, without spaces or quotes.");
  const prefixed = (scope: string): string =>
    scope.startsWith(scopePrefix) || STANDARD_SCOPES.includes(scope) ? scope : scopePrefix + scope;
  return {
    resource,
    authorizationServer,
    firstScopes: (declared) => (scopes ?? declared).map(prefixed),
    // 2025-11-25 basic/authorization, Scope Challenge Handling: a client of that revision asks for exactly these, and
    // would lose whatever is left out. What a role or `implies` gave it is not something that it can ask for.
    nextScopes(required, { claims }, declared) {
      const ours = new Set([...declared, ...(scopes ?? []), ...Object.keys(implies)].map(prefixed));
      const held = scopesIn(claims?.scope ?? claims?.scp, scopePrefix).map(prefixed);
      return [...held.filter((scope) => ours.has(scope)), ...required.map(prefixed)];
    },
  };
}

/**
 * A verifier for the access tokens of one issuer.
 *
 * @example
 * const auth = bearerAuth(oauth({ issuer: "https://login.example.com", resource: "https://mcp.example.com/mcp" }));
 */
export function oauth(options: OAuthOptions): Verifier {
  checkOptions("oauth", options, OPTIONS);
  const { issuer, resource, scopePrefix = "", introspection } = options;
  secureUrl("issuer", issuer);
  const { href, pathname } = secureUrl("resource", resource);
  // A client passes the resource through a URL parser, which lowers its case and gives a bare host a slash.
  const spellings = [...new Set([resource, href, ...(pathname === "/" ? [href.slice(0, -1)] : [])])];
  const audiences = options.audience?.length ? listOf("audience", options.audience) : spellings;
  const clients = listOf("clients", options.clients);
  const scopeClaims = listOf("scopeClaims", options.scopeClaims);
  const implies = new Map(Object.entries(options.implies ?? {}));
  const keys = issuerKeys(issuer, options.jwksUri);
  if (introspection) checkOptions("introspection", introspection, "clientId clientSecret url");
  const introspect = introspection && introspector(issuer, introspection);
  // The issuer has no "#", so no subject of one can pass for a subject of another.
  const idPrefix = `oauth:${issuer}#`;
  const trusted = new Map<string, { caller: Caller; until: number }>();
  const introspections = new Map<string, Promise<JsonObject | undefined>>();

  function scopesOf(claims: JsonObject): string[] {
    const granted = scopeClaims.length > 0 ? scopeClaims.map((name) => claims[name]) : [claims.scope ?? claims.scp];
    const scopes = new Set(granted.flatMap((claim) => scopesIn(claim, scopePrefix)));
    // A set's iterator also visits what is added meanwhile, so chains are followed.
    for (const broad of scopes) for (const narrow of implies.get(broad) ?? []) scopes.add(narrow);
    return [...scopes];
  }

  /** Each of these gives the caller, or why there is none. */
  function callerOf(claims: JsonObject, subject: unknown, type?: string): Caller | string {
    const otherUse = signOfOtherUse(claims, type, audiences);
    if (otherUse) return `It is not an access token: ${otherUse}.`;
    if (typeof subject !== "string" || !subject) return `Its sub is ${shown(subject)}.`;
    const expiresAt = typeof claims.exp === "number" ? claims.exp * 1000 : Date.now() + UNKNOWN_LIFETIME_MS;
    return (
      audienceFault(claims, audiences, clients) ?? {
        id: idPrefix + subject,
        scopes: scopesOf(claims),
        claims,
        expiresAt,
      }
    );
  }

  async function checkOpaque(token: string, digest: string): Promise<Caller | string> {
    if (!introspect) return "It is not a JWT, and introspection is off.";
    // A mistyped or revoked key of ours is not the issuer's to see.
    if (token === "" || token.startsWith(KEY_PREFIX)) return "It is not an OAuth token.";
    let asking = introspections.get(digest);
    if (!asking) {
      if (introspections.size >= MAX_INTROSPECTIONS) throw retryLater(503, "Too many tokens are being checked.");
      asking = introspect(token).finally(() => introspections.delete(digest));
      introspections.set(digest, asking);
    }
    holdRequest?.(asking);
    const claims = await asking;
    if (!claims) return "The issuer says that it is not active.";
    if (claims.iss !== undefined && claims.iss !== issuer)
      return `Its iss is ${shown(claims.iss)}, not ${shown(issuer)}.`;
    // An issuer calls a refresh token active too. Such a token has no audience here and no type, or a type of its own.
    const type = claims.token_type ?? (claims.aud === undefined ? undefined : "bearer");
    if (!isText(type, /^(bearer|access_token)$/i)) return `It is not a bearer token: its token_type is ${shown(type)}.`;
    // Without a subject, two people who use one client cannot be told apart, so each token is a caller of its own.
    const caller = callerOf(claims, claims.sub ?? `${clientOf(claims) ?? "token"}/${digest.slice(0, 16)}`, "at+jwt");
    return typeof caller === "string" ? caller : { ...caller, onRevoked: (listener) => watch(token, listener) };
  }

  /** An open stream or socket sends its token only once, so the token is checked again for as long as that lasts. */
  function watch(token: string, onRevoked: () => void): () => void {
    let isWatching = true;
    async function recheck(): Promise<void> {
      // An issuer that is down has not revoked anything.
      const isGood = await Promise.resolve(verify(token)).then(Boolean, () => true);
      if (isWatching && !isGood) {
        stop();
        onRevoked();
      }
    }
    const timer = setInterval(recheck, WATCH_MS);
    timer.unref?.();
    function stop(): void {
      isWatching = false;
      clearInterval(timer);
    }
    return stop;
  }

  async function check(token: string, digest: string): Promise<Caller | string> {
    const jwt = await verifyJwt(token, issuer, keys);
    if (jwt === undefined) return checkOpaque(token, digest);
    return typeof jwt === "string" ? jwt : callerOf(jwt.payload, jwt.payload.sub, jwt.protectedHeader.typ);
  }

  const verify: Verifier = (token, explain) => {
    const digest = hash("sha256", token, "base64url");
    const known = trusted.get(digest);
    if (known && known.until > Date.now()) return known.caller;
    return check(token, digest).then((outcome) => {
      if (typeof outcome === "string") return void explain?.(outcome);
      if (trusted.size >= MAX_TRUSTED) trusted.clear();
      trusted.set(digest, { caller: outcome, until: Date.now() + TRUST_MS });
      return outcome;
    });
  };
  return Object.assign(verify, { idPrefix, signIn: signInAdvice(options) });
}
