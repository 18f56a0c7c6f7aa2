// The commands, as processes, against a real issuer.
import { existsSync, readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { folderWith } from "../cli/support.ts";
import { browse, clientKey, SECRET, startProvider } from "../guards/provider.ts";
import { launchChromium } from "../outside/browser.js";
import { scratch } from "../support/files.ts";
import { cli } from "../support/paths.ts";
import { startMock } from "./mock.ts";
import { startAll, startShop } from "./sign-in.ts";

const PAST = "2001-01-01T00:00:00Z";
const until = (condition) => vi.waitUntil(condition, { timeout: 50_000 });
vi.spyOn(console, "error").mockImplementation(() => {});

async function signedIn(options = {}, flags = []) {
  const all = await startAll({ scopes: ["orders:read"], ...options });
  const login = await all.user.run(["login", all.url, ...flags]);
  expect(login.status, login.stderr).toBe(0);
  return { ...all, login, call: (name = "whoami", url = all.url) => all.user.run(["call", name, "--url", url]) };
}

test("a user is told to sign in, signs in, calls a tool and signs out", async () => {
  const { url, user, provider } = await startAll({ scopes: ["orders:read"] });
  const call = () => user.run(["call", "orders", "--url", url]);
  expect(await call()).toMatchObject({ status: 2, stderr: expect.stringContaining(`Run: barewire login ${url}\n`) });

  const login = await user.run(["login", url]);
  expect(login.stderr).toContain(`Signed in to ${url} through ${provider.url}, asking for orders:read.`);
  expect(login.status).toBe(0);
  expect(await call()).toMatchObject({ status: 0, stdout: "ann orders:read\n", stderr: "" });
  if (process.platform !== "win32")
    expect([user.folder, user.file()].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);

  const [file, { client, tokens }] = [user.file(), user.stored()];
  expect(await user.run(["logout", url])).toMatchObject({ status: 0, stderr: `Signed out of ${url}.\n` });
  expect(existsSync(file)).toBe(false);
  const body = new URLSearchParams({
    grant_type: "refresh_token",
    refresh_token: tokens.refresh,
    client_id: client.id,
  });
  expect(await (await fetch(`${provider.url}/token`, { method: "POST", body })).json()).toMatchObject({
    error: "invalid_grant",
  });
});

test("eight commands at once renew an expired token once, so the issuer sees no refresh token twice", async () => {
  const { user, provider, call } = await signedIn();
  user.changeTokens({ renewAt: PAST });
  const calls = await Promise.all(Array.from({ length: 8 }, () => call()));
  expect(calls.map(({ stdout, stderr }) => stdout + stderr)).toEqual(Array(8).fill("ann orders:read\n"));
  expect(provider.grants).toEqual(["authorization_code", "refresh_token"]);
  expect(readdirSync(user.folder)).toHaveLength(1);
});

test.each(["http", "ws"])("a token that the server refuses is renewed, over %s", async (scheme) => {
  const { user, url, call } = await signedIn();
  user.changeTokens({ access: "no-longer-good" });
  expect(await call("whoami", url.replace("http", scheme))).toMatchObject({ stdout: "ann orders:read\n", stderr: "" });
});

test("a command that is killed while it renews does not block the next", async () => {
  const { user, url, provider, call } = await signedIn();
  user.changeTokens({ renewAt: PAST });
  const { child, done } = user.start(["call", "whoami", "--url", url]);
  provider.intercept = () => child.kill("SIGKILL");
  await done;
  provider.intercept = undefined;
  // As it will be once nobody has touched it for a while.
  utimesSync(`${user.file()}.lock`, new Date(PAST), new Date(PAST));
  expect(await call()).toMatchObject({ status: 0, stderr: "" });
});

test("an issuer that is slow does not count against the server's time", async () => {
  const { user, url, provider } = await signedIn();
  user.changeTokens({ renewAt: PAST });
  provider.intercept = () => new Promise((resolve) => setTimeout(resolve, 4000));
  expect(await user.run(["call", "whoami", "--url", url, "--timeout", "3"])).toMatchObject({ status: 0, stderr: "" });
});

test("while the issuer is down the old token is used, and the refresh token is kept", async () => {
  const { user, provider, call } = await signedIn();
  user.changeTokens({ renewAt: PAST });
  provider.isDown = true;
  provider.paths.length = 0;
  expect(await call()).toMatchObject({ status: 0, stderr: expect.stringContaining("HTTP 503") });
  expect(provider.paths).toEqual(["/token"]);
  provider.isDown = false;
  expect(await call()).toMatchObject({ status: 0, stderr: "" });
  expect(provider.grants.at(-1)).toBe("refresh_token");
});

test("a sign-in that the issuer has ended says how to sign in again, and opens no browser in a script", async () => {
  const { user, url, call } = await signedIn();
  user.changeTokens({ access: "no-longer-good", refresh: "revoked-long-ago" });
  const { status, stderr, pages } = await call();
  expect(stderr).toContain("invalid_grant");
  expect(stderr).toContain(`Run: barewire login ${url} --scope=orders:read\n`);
  expect([status, pages, user.stored().tokens.refresh]).toEqual([2, [], undefined]);
});

test("a token goes to its own server alone, and --header takes its place", async () => {
  const { user, url, call } = await signedIn();
  const other = await startMock(() => ({}));
  await call("whoami", other.url);
  expect(other.requests).not.toEqual([]);
  expect(other.requests.filter(({ headers }) => headers.authorization)).toEqual([]);
  expect((await user.run(["call", "whoami", "--url", url, "--header", "Authorization: Bearer other"])).status).toBe(2);
});

test("a server that changes its issuer does not get the refresh token sent there", async () => {
  const { user, url, trust, call } = await signedIn();
  const next = await startProvider();
  trust({ issuer: next.url });
  expect((await call()).stderr).toContain("does not accept the sign-in");
  expect(next.paths).toEqual([]);
  await user.run(["login", url]);
  expect([(await call()).status, next.grants]).toEqual([0, ["authorization_code"]]);
});

/** A server that shows every tool to everybody, as many do, and answers a call without its scope with 403. */
async function startSteppingServer(provider) {
  const mock = await startMock((origin) => ({
    "/.well-known/oauth-protected-resource/mcp": {
      resource: `${origin}/mcp`,
      authorization_servers: [provider.url],
      scopes_supported: ["orders:read"],
    },
    "/mcp"({ headers }, response) {
      const { id, method } = JSON.parse(mock.requests.at(-1).body);
      if (!headers.authorization) return response.writeHead(401).end();
      const { scope } = JSON.parse(Buffer.from(headers.authorization.split(".")[1], "base64url"));
      if (method === "tools/call" && !scope.includes("orders:write"))
        return response
          .writeHead(403, { "www-authenticate": 'Bearer error="insufficient_scope", scope="orders:write"' })
          .end();
      const result = {
        "server/discover": { supportedVersions: ["2026-07-28"], capabilities: { tools: {} } },
        "tools/list": { tools: [{ name: "refund", inputSchema: { type: "object" } }] },
        "tools/call": { content: [{ type: "text", text: `Refunded with ${scope}.` }] },
      }[method];
      response
        .writeHead(200, { "content-type": "application/json" })
        .end(JSON.stringify({ jsonrpc: "2.0", id, result }));
    },
  }));
  return mock;
}

test.runIf(process.platform === "linux")(
  "a call that needs another scope prints the command in a script, and opens the browser at a terminal",
  async () => {
    const { user, provider } = await startAll();
    const { url } = await startSteppingServer(provider);
    await user.run(["login", url]);
    const scripted = await user.run(["call", "refund", "--url", url]);
    expect(scripted.stderr).toContain(`Run: barewire login ${url} --scope=orders:read --scope=orders:write\n`);
    // The person takes longer than the call may.
    const onPage = (page) => setTimeout(browse, 4000, page);
    const line = `${process.execPath} ${cli} call refund --url ${url} --timeout 3`;
    const { status, stdout } = await user.run(["-qec", line, "/dev/null"], { onPage }, ["script"]);
    expect(stdout).toContain("Refunded with orders:read orders:write.");
    expect(status).toBe(0);
  },
);

test("check, record and replay use the sign-in, and write no token", async () => {
  const introspection = { clientId: "mcp-server", clientSecret: SECRET };
  const { user, url } = await signedIn({ format: "opaque", introspection });
  const [transcript, tokens] = [scratch(), [user.stored().tokens]];
  const recorder = user.start(["record", transcript, "--url", url]);
  const [, proxy] = await until(() => /client at (\S+),/.exec(recorder.output.stderr));
  user.changeTokens({ access: "no-longer-good" });
  expect((await user.run(["call", "orders", "--url", proxy])).stdout).toBe("ann orders:read\n");
  recorder.child.kill("SIGINT");
  const outputs = [
    await recorder.done,
    await user.run(["replay", transcript, "--url", url]),
    await user.run(["check", "--url", url, "--call", "orders", "--json"]),
    await user.run(["call", "orders", "--url", url, "--wire"]),
  ];
  for (const { status, stdout, stderr } of outputs.slice(1)) expect(status, stdout + stderr).toBe(0);
  const written = JSON.stringify(outputs) + readFileSync(transcript, "utf8");
  expect(written).toContain("ann orders:read");
  for (const { access, refresh } of [...tokens, user.stored().tokens])
    expect([written.includes(access), written.includes(refresh)]).toEqual([false, false]);
});

test("a token that a server echoes is not recorded", async () => {
  const { user, provider } = await startAll({ format: "opaque" });
  const { url } = await startMock((origin) => ({
    "/.well-known/oauth-protected-resource/mcp": {
      resource: `${origin}/mcp`,
      authorization_servers: [provider.url],
      scopes_supported: ["orders:read"],
    },
    "/mcp": ({ headers }, response) =>
      response.end(
        JSON.stringify({ jsonrpc: "2.0", id: 1, result: { seen: `I saw ${headers.authorization?.slice(7)}` } }),
      ),
  }));
  await user.run(["login", url]);
  const transcript = scratch();
  const recorder = user.start(["record", transcript, "--url", url]);
  const [, proxy] = await until(() => /client at (\S+),/.exec(recorder.output.stderr));
  // Another user of the machine can find the port, but not the address.
  expect((await fetch(new URL("/mcp", proxy), { method: "POST", body: "{}" })).status).toBe(403);
  const echo = await (await fetch(proxy, { method: "POST", body: '{"jsonrpc":"2.0","id":1,"method":"ping"}' })).text();
  recorder.child.kill("SIGINT");
  await recorder.done;
  const { access } = user.stored().tokens;
  expect(echo).toContain(access);
  expect(readFileSync(transcript, "utf8")).toContain("I saw");
  expect(readFileSync(transcript, "utf8")).not.toContain(access);
});

test.each([
  ["nightly-job", { BAREWIRE_CLIENT_SECRET: SECRET }],
  ["keyed-job", { BAREWIRE_CLIENT_KEY: clientKey.privateKey.export({ type: "sec1", format: "pem" }) }],
])("CI signs in as %s without a browser, and gets a new token when one expires", async (id, env) => {
  const { user, url, provider } = await startAll({ scopes: ["orders:read"] });
  const login = await user.run(
    ["login", url, "--client-credentials", "--client-id", id, "--issuer", provider.url],
    env,
  );
  expect(login, login.stderr).toMatchObject({ status: 0, pages: [] });
  user.changeTokens({ renewAt: PAST });
  expect((await user.run(["call", "orders", "--url", url])).stdout).toBe(`${id} orders:read\n`);
  expect(provider.grants).toEqual(["client_credentials", "client_credentials"]);
});

test("mistakes in a login are named, and leave the earlier sign-in as it was", async () => {
  const { user, url, provider } = await signedIn();
  const before = user.stored();
  const job = [url, "--client-credentials", "--client-id", "nightly-job", "--issuer", provider.url];
  provider.isDenying = true;
  for (const [args, cause, env] of [
    [[], "Give the URL of one server"],
    [["mcp.example.com"], "starts with http://"],
    [[url, "--scope", '"a"'], "--scope takes a word"],
    [job, "BAREWIRE_CLIENT_SECRET"],
    [job, "refused the client's credentials: invalid_client", { BAREWIRE_CLIENT_SECRET: "not-the-secret" }],
    [job, "must be a private RSA", { BAREWIRE_CLIENT_KEY: "not a key" }],
    [[url, "--redirect-uri", "https://app.example.com/done"], "must be on this machine"],
    [[url, "--redirect-uri", url], "the port is in use"],
    [[url], "refused the sign-in: access_denied"],
  ])
    expect(await user.run(["login", ...args], env)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(cause),
    });
  expect(user.stored()).toEqual(before);
});

test("a registered client and its redirect URI are remembered for the next login", async () => {
  const { user, url, provider } = await signedIn({}, [
    "--client-id",
    "desktop",
    "--redirect-uri",
    "http://localhost/done",
  ]);
  const { status, pages } = await user.run(["login", url, "--scope", "orders:read orders:write"]);
  expect([status, new URL(pages[0]).searchParams.get("client_id")]).toEqual([0, "desktop"]);
  expect(provider.paths).not.toContain("/reg");
  expect((await user.run(["login", "--list"])).stdout).toBe(
    `${url} through ${provider.url}, asking for orders:read orders:write\n`,
  );
});

test("a stray visit to the callback neither ends nor spoils the sign-in", async () => {
  const { user, url } = await startAll({ scopes: ["orders:read"] });
  const statuses = [];
  async function onPage(page) {
    const callback = new URL(page).searchParams.get("redirect_uri");
    for (const stray of [
      `${callback}?code=x&state=guess`,
      `${callback}?error=access_denied`,
      new URL("/favicon.ico", callback),
    ])
      statuses.push((await fetch(stray)).status);
    await browse(page);
  }
  expect([(await user.run(["login", url], { onPage })).status, statuses]).toEqual([0, [400, 400, 400]]);
});

test.skipIf(process.platform === "win32")("the page is opened in the program that BROWSER names", async () => {
  const { user, url } = await startAll({ scopes: ["orders:read"] });
  const folder = folderWith({ browser: '#!/bin/sh\nprintf %s "$1" > "$0.tmp" && mv "$0.tmp" "$0.page"\n' });
  const { done } = user.start(["login", url], { BROWSER: join(folder, "browser"), onPage() {} });
  await until(() => existsSync(join(folder, "browser.page")));
  const page = await browse(readFileSync(join(folder, "browser.page"), "utf8"));
  expect([await page.text(), (await done).status]).toEqual([expect.stringContaining("close this tab"), 0]);
});

test("a real browser finds its way back to localhost, and the command ends while the tab is still open", async () => {
  const { user, url } = await startAll({ scopes: ["orders:read"] });
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const tab = await browser.newPage();
  let visit;
  const flags = ["--client-id", "desktop", "--redirect-uri", "http://localhost/done"];
  const { status } = await user.run(["login", url, ...flags], { onPage: (page) => (visit = tab.goto(page)) });
  await visit;
  expect([status, await tab.textContent("body")]).toEqual([0, expect.stringContaining("close this tab")]);
});

test("login says when the server refuses the token that the issuer gave", async () => {
  const { user, url } = await startAll({ scopes: ["orders:read"], audience: "https://other.example.com" });
  expect(await user.run(["login", url])).toMatchObject({ status: 1, stderr: expect.stringContaining("refuses it") });
});

test("logout deletes the tokens even while the issuer is down, and leaves other servers' alone", async () => {
  const { user, url, provider } = await signedIn();
  const other = await startShop(provider.url, { scopes: ["orders:read"] });
  await user.run(["login", other.url]);
  provider.isDown = true;
  expect((await user.run(["logout", url])).stderr).toContain("a copy would work until it expires");
  expect(user.stored().server).toBe(other.url);
  expect((await user.run(["logout", url])).stderr).toContain("You are not signed in");
});

test("a damaged file is named, and signing in again mends it", async () => {
  const { user, url, call } = await signedIn();
  writeFileSync(user.file(), "{");
  expect(await call()).toMatchObject({ status: 2, stderr: expect.stringContaining(`${user.file()} is damaged`) });
  await user.run(["login", url]);
  expect((await call()).status).toBe(0);
});
