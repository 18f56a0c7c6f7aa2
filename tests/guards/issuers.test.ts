// Tokens with the claims that each vendor's documentation gives, signed by a local issuer. No vendor is contacted.
import { text } from "node:stream/consumers";
import { apiKeys, bearerAuth, createKey, oauth } from "barewire/guards";
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { endpointOf } from "../support/http.ts";
import { request, testServer, textOf, until } from "../support/peer.ts";
import { RESOURCE, startIssuer } from "./issuer.ts";
import { bearer, openSocket } from "./support.ts";

const log = vi.spyOn(console, "error").mockImplementation(() => {});
const logged = () => log.mock.calls.map(([line]) => line);
beforeEach(() => void log.mockClear());
afterEach(() => vi.useRealTimers());
const skip = (ms) => vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + ms });

async function serve(options = {}, { path = "", before = [] } = {}) {
  const issuer = await startIssuer({ path, metadataAt: `${path.replace(/\/$/, "")}/.well-known/openid-configuration` });
  onTestFinished(issuer.close);
  const server = testServer();
  const whoami = (_, { caller }) => JSON.stringify(caller);
  server.tool("whoami", {}, whoami);
  server.tool("orders", { scopes: ["read"] }, whoami);
  server.tool("refund", { scopes: ["write"] }, whoami);
  const auth = bearerAuth(...before, oauth({ issuer: issuer.url, resource: RESOURCE, ...options }));
  const endpoint = await endpointOf(server, "fetch", { auth });
  const call = (token, name = "whoami") => endpoint.modern("tools/call", { name }, token && bearer(token));
  /** The caller, or else the status. */
  async function whoIs(token) {
    const response = await call(token);
    return response.ok ? JSON.parse(textOf(await response.json())) : response.status;
  }
  return {
    issuer,
    server,
    auth,
    whoIs,
    scopesFor: async (claims, header) => (await whoIs(await issuer.token(claims, header))).scopes ?? logged().at(-1),
    challenged: async (token, name) =>
      /scope="(.*?)"/.exec((await call(token, name)).headers.get("www-authenticate"))?.[1],
    metadata: async () =>
      (await endpoint.send("GET", {}, undefined, { path: "/.well-known/oauth-protected-resource" })).json(),
  };
}

const API = "00001111-aaaa-2222-bbbb-3333cccc4444";
const NO_ACCESS_TOKEN = expect.stringContaining("It is not an access token");

test("Entra: a user's and an application's token get in, and an ID token for the same audience does not", async () => {
  const authorizationServer = "https://login.example.com/tenant/oauth21/2026-08";
  const { issuer, scopesFor, challenged, metadata } = await serve(
    { audience: API, scopePrefix: `${RESOURCE}/`, scopeClaims: ["scp", "roles"], authorizationServer },
    { path: "/tenant/v2.0" },
  );
  const common = { aud: API, ver: "2.0", tid: "tenant", oid: "object" };
  const user = { ...common, azp: "desktop", azpacr: "0", scp: "read" };
  expect(await scopesFor(user)).toEqual(["read"]);
  expect(await scopesFor({ ...common, azp: "job", azpacr: "1", roles: ["write"] })).toEqual(["write"]);
  expect(await scopesFor({ ...common, azp: API, azpacr: "1" })).toEqual([]);
  expect(await scopesFor({ ...common, roles: ["write"], nonce: "n" })).toEqual(NO_ACCESS_TOKEN);
  expect(await scopesFor({ ...common, roles: ["write"] })).toContain("like an ID token");
  expect(await metadata()).toMatchObject({
    authorization_servers: [authorizationServer],
    scopes_supported: [`${RESOURCE}/read`, `${RESOURCE}/write`],
  });
  expect(await challenged(await issuer.token(user), "refund")).toBe(`${RESOURCE}/read ${RESOURCE}/write`);
});

test("Cognito: an access token without an audience gets in only if its client is named, and an ID token never", async () => {
  const access = {
    aud: undefined,
    token_use: "access",
    client_id: "desktop",
    scope: `openid ${RESOURCE}/read other/write`,
  };
  const id = { aud: "desktop", token_use: "id", "cognito:username": "ann" };
  const byAudience = await serve({ audience: "desktop" });
  expect(await byAudience.scopesFor(id)).toContain('its token_use is "id"');
  expect(await byAudience.scopesFor(access)).toContain('name their client, "desktop"');

  const { issuer, scopesFor, challenged } = await serve({ clients: ["desktop", "job"], scopePrefix: `${RESOURCE}/` });
  for (const aud of [undefined, RESOURCE])
    expect(await scopesFor({ ...access, aud })).toEqual(["openid", "read", "other/write"]);
  expect(await scopesFor({ ...access, aud: "https://other.example.com" })).toContain("Its aud is");
  expect(await scopesFor({ ...access, client_id: "other" })).toContain('Its client is "other", not "desktop" or "job"');
  expect(await scopesFor(id)).toEqual(NO_ACCESS_TOKEN);
  expect(await challenged(await issuer.token(access), "refund")).toBe(`${RESOURCE}/read ${RESOURCE}/write`);
});

test("Auth0: both token profiles get in, and an issuer typed without its slash is named in the log", async () => {
  const { scopesFor } = await serve({}, { path: "/" });
  const common = {
    aud: [RESOURCE, "https://tenant.example.com/userinfo"],
    scope: "read",
    permissions: ["read", "write"],
  };
  expect(await scopesFor({ ...common, azp: "desktop" }, { typ: "JWT" })).toEqual(["read"]);
  expect(await scopesFor({ ...common, client_id: "desktop" }, { typ: "at+jwt" })).toEqual(["read"]);
  expect(await (await serve({ scopeClaims: ["permissions"] })).scopesFor(common)).toEqual(["read", "write"]);
  const mistyped = await serve();
  const { url } = mistyped.issuer;
  expect(await mistyped.scopesFor({ ...common, iss: `${url}/` })).toBe(
    `A token was refused. Its iss is "${url}/", not "${url}". They differ only in the last slash.`,
  );
});

test("Keycloak: only a token whose typ is Bearer gets in", async () => {
  const { scopesFor } = await serve({ audience: [RESOURCE, "shop"] }, { path: "/realms/company" });
  const common = { aud: ["shop", "account"], azp: "shop", scope: "profile read", nonce: "n" };
  expect(await scopesFor({ ...common, typ: "Bearer" })).toEqual(["profile", "read"]);
  expect(await scopesFor({ ...common, typ: "Bearer", aud: RESOURCE })).toEqual(["profile", "read"]);
  for (const typ of ["ID", "Refresh", "Offline", "Logout"])
    expect(await scopesFor({ ...common, typ })).toContain(`its typ is "${typ}"`);
});

test("an ID token of any issuer is known by its claims", async () => {
  const { scopesFor } = await serve({ audience: ["desktop", "api://shop"] });
  for (const claims of [
    { at_hash: "h", scope: "read" },
    { c_hash: "h" },
    { nonce: "n", azp: "other" },
    { azp: "desktop" },
  ])
    expect(await scopesFor({ aud: "desktop", ...claims }), JSON.stringify(claims)).toEqual(NO_ACCESS_TOKEN);
  for (const claims of [{ scope: "" }, { client_id: "desktop" }, { azp: "other" }, { aud: "api://shop" }])
    expect(await scopesFor({ aud: "desktop", ...claims }), JSON.stringify(claims)).toEqual([]);
  expect(await scopesFor({ aud: "desktop" }, { typ: "at+jwt" })).toEqual([]);
});

test("clients are told the scopes that the definitions declare, unless the operator chooses", async () => {
  const { server, challenged, metadata } = await serve();
  expect(await challenged()).toBe("read write");
  server.prompt("audit", { scopes: ["audit", "read", "offline_access"] }, () => "Look.");
  expect((await metadata()).scopes_supported.toSorted()).toEqual(["audit", "read", "write"]);
  expect(await (await serve({ scopes: ["read"] })).challenged()).toBe("read");
  expect(await (await serve({ scopes: [] })).metadata()).not.toHaveProperty("scopes_supported");
});

test("a 403 repeats the scopes that the token was granted, but not those that it only implies", async () => {
  const { key, sha256 } = createKey();
  const before = [apiKeys([{ name: "ann", sha256, scopes: ["read"] }])];
  const { issuer, challenged } = await serve({ implies: { viewer: ["read"] } }, { before });
  expect(await challenged(await issuer.token({ scope: "read offline_access email" }), "refund")).toBe("read write");
  expect(await challenged(await issuer.token({ scope: "viewer" }), "refund")).toBe("viewer write");
  expect(await challenged(key, "refund")).toBe("write");
});

test("each refusal is logged with its cause, and never with the token", async () => {
  const { issuer, whoIs, server } = await serve();
  const good = await issuer.token();
  const [header, payload] = good.split(".");
  const encoded = (json) => Buffer.from(json).toString("base64url");
  const withIss = (iss) => `${header}.${encoded(`{"iss":${iss}}`)}.x`;
  for (const [token, cause] of [
    [
      await issuer.token({ aud: "https://other.example.com" }),
      `Its aud is "https://other.example.com", not "${RESOURCE}".`,
    ],
    [await issuer.token({ exp: 1e9 }), "It expired at 2001-09-09T01:46:40.000Z."],
    [await issuer.token({ nbf: 4e9 }), "It is not valid before 2096-10-02T07:06:40.000Z."],
    [await issuer.token({ sub: undefined }), "Its sub is missing."],
    [await issuer.token({}, { kid: "gone" }), 'The issuer has no key with its kid, "gone"'],
    [`${header}.${payload}.${"A".repeat(86)}`, "Its signature does not match"],
    ["an-opaque-token", "It is not a JWT, and introspection is off."],
    [withIss('"a\\nb\\u009b"'), 'Its iss is "a\\nb\\u009b"'],
    [withIss(`${"[".repeat(6000)}${"]".repeat(6000)}`), 'Its iss is ["…"]'],
    [withIss('{"toString":1}'), 'Its iss is {"toString":1}'],
  ]) {
    expect(await whoIs(token)).toBe(401);
    expect(logged().at(-1)).toContain(cause);
    expect(logged().at(-1)).not.toContain(token);
  }
  expect(server.logged).toEqual([]);
});

test("a claim that is not text, where text belongs, is a refusal and not an exception", async () => {
  const { issuer, whoIs } = await serve();
  expect(await whoIs(await issuer.token({ token_use: { toString: 1 } }))).toBe(401);
});

test("a flood of refusals gets ten lines a minute, and a token that another verifier takes gets none", async () => {
  const elsewhere = oauth({ issuer: "http://127.0.0.1/elsewhere", resource: RESOURCE });
  const { issuer, whoIs } = await serve({}, { before: [elsewhere] });
  expect([await whoIs(await issuer.token()), logged()]).toEqual([expect.any(Object), []]);
  for (let count = 0; count < 5; count++) await whoIs(`junk-${count}`);
  expect(logged()).toHaveLength(1);
  for (let count = 0; count < 20; count++) await whoIs(await issuer.token({ aud: `https://${count}.example.com` }));
  expect(logged()).toHaveLength(10);
  skip(60_000);
  await whoIs("junk");
  expect(logged().at(-1)).toContain("not logged since the last line: 11.");
});

async function serveWithIntrospection(answer, options = {}) {
  const all = await serve({ introspection: { clientId: "server", clientSecret: "secret" }, ...options });
  const asked = [];
  all.issuer.metadata.introspection_endpoint = `${all.issuer.url}/introspect`;
  all.issuer.routes["/introspect"] = async (request, response) => {
    const token = new URLSearchParams(await text(request)).get("token");
    asked.push(token);
    const { status = 200, ...body } = await answer(token);
    response.writeHead(status).end(JSON.stringify(body));
  };
  return { ...all, asked };
}

test("an opaque token is asked about once a minute, however many requests bring it", async () => {
  let active = true;
  const { whoIs, asked } = await serveWithIntrospection(() => ({ active, sub: "ann", aud: RESOURCE, scope: "read" }));
  for (const caller of await Promise.all(Array.from({ length: 20 }, () => whoIs("opaque"))))
    expect(caller.scopes).toEqual(["read"]);
  active = false;
  expect([(await whoIs("opaque")).scopes, await whoIs(createKey().key), asked]).toEqual([["read"], 401, ["opaque"]]);
  skip(60_001);
  expect(await whoIs("opaque")).toBe(401);
});

test("a socket ends once its opaque token is revoked, but not because the issuer is down", async () => {
  let answer = { active: true, sub: "ann", aud: RESOURCE };
  const { server, auth, asked } = await serveWithIntrospection(() => answer);
  const { url } = await endpointOf(server, "node", { auth, websocket: true, pingIntervalMs: 2 ** 30 });
  vi.useFakeTimers({ toFake: ["Date", "setInterval", "clearInterval"] });
  const { socket, send, next } = await openSocket(url, bearer("opaque"));
  answer = { status: 500 };
  // A third question shows that the failure of the second has been dealt with.
  await until(() => vi.advanceTimersByTime(10_000) && asked.length > 2);
  send(request(1, "ping"));
  expect(await next()).toMatchObject({ result: {} });
  answer = { active: false };
  await until(() => vi.advanceTimersByTime(10_000) && socket.readyState === socket.CLOSED);
});

test("what the issuer says of an opaque token is held to the same rules as a JWT", async () => {
  const good = { active: true, sub: "ann", client_id: "desktop", token_type: "Bearer" };
  const answers = {
    good,
    foreign: { ...good, aud: "https://other.example.com" },
    refresh: { ...good, token_type: undefined },
    bound: { ...good, token_type: "DPoP" },
    expired: { ...good, exp: 1e9 },
    elsewhere: { ...good, iss: "https://other.example.com" },
    unparsed: { status: 400, error: "invalid_request" },
    vague: { ...good, active: "true" },
    unwelcome: { status: 401, error: "invalid_client" },
    first: { ...good, sub: undefined },
    second: { ...good, sub: undefined },
  };
  const { whoIs, server } = await serveWithIntrospection((token) => answers[token], { clients: ["desktop"] });
  expect((await whoIs("good")).id).toMatch(/#ann$/);
  for (const token of ["foreign", "refresh", "bound", "expired", "elsewhere", "unparsed"])
    expect(await whoIs(token), token).toBe(401);
  for (const token of ["vague", "unwelcome"]) expect(await whoIs(token), token).toBe(503);
  expect(server.logged.at(-1).error.message).toContain("Check the secret");
  expect((await whoIs("first")).id).not.toBe((await whoIs("second")).id);
});

test("while the issuer stalls, at most a hundred tokens wait for it, and known callers are served", async () => {
  let resume;
  const stall = new Promise((resolve) => (resume = resolve));
  const { whoIs } = await serveWithIntrospection((token) =>
    token === "good" ? { active: true, sub: "ann", aud: RESOURCE } : stall,
  );
  await whoIs("good");
  const flood = Array.from({ length: 101 }, (_, count) => whoIs(`junk-${count}`));
  expect([await Promise.race(flood), (await whoIs("good")).scopes]).toEqual([503, []]);
  resume({ active: false });
  expect((await Promise.all(flood)).filter((status) => status === 401)).toHaveLength(100);
});

test.each([
  [{ audiance: "x" }, 'no option "audiance"'],
  [{ audience: ["a", ""] }, "audience of oauth"],
  [{ clients: [undefined] }, "clients of oauth"],
  [{ scopePrefix: 'a"' }, "one word"],
  [{ introspection: { clientId: "a" } }, "clientSecret"],
  [{ introspection: { clientId: "a", clientSecret: "b", url: "http://login.example.com" } }, "must be an https URL"],
])("the options %j are refused", (options, cause) => {
  expect(() => oauth({ issuer: "https://login.example.com", resource: RESOURCE, ...options })).toThrow(cause);
});
