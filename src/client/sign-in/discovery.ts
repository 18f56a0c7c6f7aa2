// basic/authorization/authorization-server-discovery: from a server's address to the issuer of its tokens.
import type { JsonObject } from "../../protocol/types.ts";
import { isScope, issuerMetadataUrls, RESOURCE_METADATA_PATH } from "../../support/oauth.ts";
import { arrayAt, isObject, stringAt } from "../message.ts";
import { parseJson } from "../wire.ts";
import type { Challenge } from "./challenge.ts";
import { fetchFor, permittedUrl } from "./network.ts";
import type { IssuerMetadata } from "./store.ts";

export interface Discovery {
  /** The server's name for itself, which its tokens are made out to. */
  resource: string;
  /** What the server suggests that a client ask for. */
  scopes: string[];
  issuer: IssuerMetadata;
}

/** The first document that has this member. Many hosts answer an unknown path with a page, or with JSON of their own. */
async function firstDocument(server: string, places: string[], member: string): Promise<JsonObject | undefined> {
  for (const place of new Set(places)) {
    const response = await fetchFor(server, place, { headers: { accept: "application/json" } });
    const document = parseJson(await response.text());
    if (response.ok && isObject(document) && stringAt(document, member)) return document;
  }
  return undefined;
}

/** A bare host is the same address with and without its slash. No other difference is forgiven. */
function isSameIssuer(one: string, other: string): boolean {
  return withSlash(one) === withSlash(other);
}

function withSlash(issuer: string): string {
  return issuer.replace(/^https?:\/\/[^/]+$/, "$&/");
}

/** A server must ask for tokens in its own name. Otherwise it could have us hand it a token for another server. */
function requireOwnResource(server: string, resource: string): void {
  const named = URL.canParse(resource) ? new URL(resource) : undefined;
  const start = named && `${named.origin}${named.pathname.replace(/\/$/, "")}/`;
  if (!start || !`${server}/`.startsWith(start))
    throw new Error(`${server} asks for tokens that are meant for ${resource}. If that is its address, use it.`);
}

async function findIssuer(server: string, issuer: string): Promise<IssuerMetadata | undefined> {
  permittedUrl(server, "issuer", issuer);
  const metadata = (await firstDocument(server, issuerMetadataUrls(issuer), "issuer")) as IssuerMetadata | undefined;
  // RFC 8414 3.3
  if (metadata && !isSameIssuer(metadata.issuer, issuer))
    throw new Error(`The metadata of the issuer ${issuer} is that of another, ${metadata.issuer}.`);
  return metadata;
}

/** Of several issuers it takes `wanted`, or else the first. */
export async function discover(server: string, challenge: Challenge, wanted?: string): Promise<Discovery> {
  const { origin } = new URL(server);
  const wellKnown = [server.slice(origin.length), ""].map((path) => origin + RESOURCE_METADATA_PATH + path);
  const places = challenge.resourceMetadata ? [challenge.resourceMetadata] : wellKnown;
  const document = await firstDocument(server, places, "resource");
  const resource = stringAt(document, "resource") ?? server;
  requireOwnResource(server, resource);

  // In 2025-03-26 there was no such document, and a server's own host was its issuer.
  const issuers = document ? arrayAt(document, "authorization_servers").map(String) : [origin];
  const chosen = issuers.find((issuer) => wanted === undefined || isSameIssuer(issuer, wanted));
  if (chosen === undefined && issuers.length > 0 && document)
    throw new Error(`${server} names the issuer ${issuers.join(" and ")}, not ${wanted}.`);
  const issuer = chosen === undefined ? undefined : await findIssuer(server, chosen);
  if (!issuer && document && chosen) throw new Error(`The issuer ${chosen} publishes no metadata.`);
  if (!issuer)
    throw new Error(`${server} names no OAuth issuer. If it takes a key, use --header 'Authorization: Bearer $KEY'.`);

  const scopes = challenge.scopes.length > 0 ? challenge.scopes : arrayAt(document, "scopes_supported").filter(isScope);
  return { resource, scopes, issuer };
}
