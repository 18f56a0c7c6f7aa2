// RFC 6750 and basic/authorization: from an Authorization header to a caller, or to a challenge.
import { type Caller, type Kernel, type MaybePromise, RpcError } from "../../index.ts";
import { INVALID_REQUEST } from "../../protocol/errors.ts";
import { andThen } from "../../protocol/maybe.ts";
import { isScope, RESOURCE_METADATA_PATH } from "../../support/oauth.ts";
import type { Authenticator, Exchange } from "../../transport/fetch.ts";
import { refusalLog } from "./refusal-log.ts";

/** Gives the caller whose token this is, or nothing. If it throws, the request gets 503. */
export interface Verifier {
  /** What it tells `explain` is logged if no verifier takes the token. It must not hold the token. */
  (token: string, explain?: (cause: string) => void): MaybePromise<Caller | undefined>;
  /** How the ids of its callers begin. No other verifier beside it may give such an id. */
  idPrefix?: string;
  signIn?: SignInAdvice;
}

/** What an OAuth client is told, in challenges and in the resource's metadata (RFC 9728). */
export interface SignInAdvice {
  resource: string;
  authorizationServer: string;
  /** What to ask for at first. `declared` are the scopes that the server's definitions name. */
  firstScopes(declared: readonly string[]): readonly string[];
  /** What one of this verifier's callers should ask for, to have `required` too. */
  nextScopes(required: readonly string[], caller: Caller, declared: readonly string[]): readonly string[];
}

/** Every scope that a definition or a method of the server names. */
function declaredScopes({ catalogs, methods }: Kernel): string[] {
  const ofDefinitions = [...catalogs.values()].flatMap((catalog) => catalog.scopes());
  return [...new Set([...ofDefinitions, ...[...methods.values()].flatMap(({ scopes }) => scopes ?? [])])];
}

/** basic/authorization, Refresh Tokens: whether to stay signed in is the client's affair, not the server's. */
function advertised(scopes: readonly string[]): string[] {
  return [...new Set(scopes)].filter((scope) => isScope(scope) && scope !== "offline_access");
}

/**
 * The `auth` option of every network transport. The verifiers are tried in order.
 *
 * @example
 * await serveHttp(server, { host: "0.0.0.0", auth: bearerAuth(await keyFile("keys.json")) });
 */
export function bearerAuth(...verifiers: Verifier[]): Authenticator {
  if (verifiers.length === 0 || verifiers.some((verifier) => typeof verifier !== "function")) {
    throw new TypeError("bearerAuth needs a verifier: staticToken(…), apiKeys(…), oauth(…) or a function of your own.");
  }
  const signIns = verifiers.flatMap(({ signIn }) => signIn ?? []);
  const [signIn] = signIns;
  if (signIns.some(({ resource }) => resource !== signIn?.resource))
    throw new Error("Give each issuer the same resource.");
  const resource = signIn && new URL(signIn.resource);
  // RFC 9728 3.1: the well-known part goes between the host and the resource's path.
  const metadataPath = RESOURCE_METADATA_PATH + (resource?.pathname.replace(/\/$/, "") ?? "");
  const logRefusal = refusalLog();

  /** Clients take the first issuer that is listed, so the scopes are that one's. */
  const firstScopes = (kernel: Kernel): string[] => advertised(signIn?.firstScopes(declaredScopes(kernel)) ?? []);

  function challenge(error: string | undefined, scopes: string[]): string {
    const parameters = [
      error && `error="${error}"`,
      scopes.length > 0 && `scope="${scopes.join(" ")}"`,
      resource ? `resource_metadata="${resource.origin}${metadataPath}"` : 'realm="mcp"',
    ];
    return `Bearer ${parameters.filter(Boolean).join(", ")}`;
  }

  function unauthorized(exchange: Exchange, kernel: Kernel, message: string, error?: string): RpcError {
    exchange.setHeader("www-authenticate", challenge(error, firstScopes(kernel)));
    return new RpcError(401, message, undefined, 401);
  }

  function verify(token: string, explain: (cause: string) => void, index = 0): MaybePromise<Caller | undefined> {
    const verifier = verifiers[index];
    if (!verifier) return undefined;
    return andThen(verifier(token, explain), (caller) => {
      if (!caller) return verify(token, explain, index + 1);
      const { id, scopes } = caller;
      // A string of scopes would match by substring.
      if (typeof id !== "string" || !id || (scopes !== "all" && !Array.isArray(scopes))) {
        throw new TypeError('A verifier must give { id, scopes }: a string, and an array or "all".');
      }
      // Sessions, tasks and limits go by the id, so two kinds of credential must never share one.
      if (!verifier.idPrefix && verifiers.some(({ idPrefix }) => idPrefix && id.startsWith(idPrefix))) {
        throw new TypeError(`A verifier gave the id ${id}, which belongs to another. Give its ids a prefix.`);
      }
      return caller;
    });
  }

  function describeResource(exchange: Exchange, kernel: Kernel): undefined {
    const isMetadata = exchange.path === metadataPath || exchange.path === RESOURCE_METADATA_PATH;
    if (!signIn || !isMetadata || exchange.method !== "GET") {
      // To a client that probes for OAuth, only 404 says that there is none.
      exchange.respond(
        404,
        JSON.stringify({ jsonrpc: "2.0", error: { code: INVALID_REQUEST, message: "Not found." } }),
      );
      return;
    }
    const scopes = firstScopes(kernel);
    const metadata = {
      resource: signIn.resource,
      authorization_servers: signIns.map((each) => each.authorizationServer),
      scopes_supported: scopes.length > 0 ? scopes : undefined,
      bearer_methods_supported: ["header"],
    };
    exchange.respond(200, JSON.stringify(metadata));
  }

  return {
    identify(exchange, kernel) {
      if (exchange.path.includes("/.well-known/")) return describeResource(exchange, kernel);
      const header = exchange.header("authorization");
      // RFC 6750 3.1: a request without credentials gets a challenge that names no error.
      if (header?.slice(0, 7).toLowerCase() !== "bearer ") {
        return unauthorized(exchange, kernel, "Send the header Authorization: Bearer TOKEN.");
      }
      const causes: string[] = [];
      const explain = (cause: string): void => void causes.push(cause);
      return andThen(verify(header.slice(7).trim(), explain), (caller) => {
        if (caller && (caller.expiresAt === undefined || caller.expiresAt > Date.now())) return caller;
        const expiry =
          caller && `It is that of ${caller.id}, and expired at ${new Date(caller.expiresAt ?? 0).toJSON()}.`;
        logRefusal(expiry ?? (causes.join(" ") || "It is not one that this server knows."));
        // The cause is for the operator. It would tell a stranger what a token needs.
        return unauthorized(
          exchange,
          kernel,
          "The token is unknown, has expired, or is for another server.",
          "invalid_token",
        );
      });
    },
    challenge(exchange, { status, data }, kernel) {
      const { requiredScopes: required } = Object(data);
      if (status !== 403 || !required) return;
      const { caller } = exchange;
      const origin = verifiers.find(({ signIn, idPrefix }) => signIn && idPrefix && caller.id.startsWith(idPrefix));
      const scopes = origin?.signIn?.nextScopes(required, caller, declaredScopes(kernel));
      exchange.setHeader("www-authenticate", challenge("insufficient_scope", advertised(scopes ?? required)));
    },
  };
}
