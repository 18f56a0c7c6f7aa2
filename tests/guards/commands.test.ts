import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { parseKeyFile } from "../../src/guards/auth/key-file.ts";
import { linesOf, scratch } from "../support/files.ts";
import { request, textOf, until } from "../support/peer.ts";
import { barewire } from "../transcript/support.ts";
import { RESOURCE, startIssuer } from "./issuer.ts";
import { bearer, callTool, openSocket, rpc, serveCommand, TEAM_SERVER } from "./support.ts";

const TOKEN = "a-token-that-is-long-enough";
const run = (args, env?, input?) => barewire(args, { env, input });

test.each([
  [["--http", "--host", "0.0.0.0"], {}, "BAREWIRE_TOKEN, --keys or --oauth-issuer"],
  [["--http"], { BAREWIRE_TOKEN: "" }, "BAREWIRE_TOKEN is empty"],
  [["--http"], { BAREWIRE_SECRET: "short" }, "at least 32"],
  [["--http"], { BAREWIRE_REDIS_URL: "redis://127.0.0.1" }, "Set BAREWIRE_SECRET"],
  [["--http", "--oauth-scope", "read"], {}, "needs both --oauth-issuer"],
  [["--keys", "keys.json"], {}, "--keys is for HTTP"],
  [["--rate-limit", "lots"], {}, "whole number or off"],
])("run %j with %j is refused, with the fix", async (flags, env, fix) => {
  const { status, stderr } = await run(["run", TEAM_SERVER, ...flags], env);
  expect([status, stderr]).toEqual([2, expect.stringContaining(fix)]);
});

test("keys, scopes and a bound claim keep a database's tenants apart, and all of it is audited", async () => {
  const [keys, config, audit] = ["keys.json", "shop.yaml", "audit.jsonl"].map(scratch);
  const makeKey = async (...args) => (await run(["key", ...args, "--keys", keys])).stdout.trim();
  const ann = await makeKey("ann", "--scope", "orders", "--claim", "status=paid");
  writeFileSync(keys, `// Ours\n${readFileSync(keys)}`);
  const bob = await makeKey("bob", "--scope", "orders", "--scope", "sql", "--claim", "status=refunded");
  expect(readFileSync(keys, "utf8")).toContain("// Ours");
  writeFileSync(
    config,
    `database: ":demo:"
open: { scopes: [sql] }
tools:
  mine:
    description: The caller's orders.
    scopes: [orders]
    parameters: { status: { from: caller.claims.status }, me: { from: caller.id } }
    sql: SELECT DISTINCT status, :me FROM orders WHERE status = :status
`,
  );
  const { url, stop, stderr } = await serveCommand(["sqlite", "--config", config, "--keys", keys, "--audit", audit]);
  const rowsFor = async (key) => (await callTool(url, key, "mine")).result.structuredContent.rows;
  expect(await rowsFor(ann)).toEqual([["paid", "key:ann"]]);
  expect(await rowsFor(bob)).toEqual([["refunded", "key:bob"]]);
  expect((await callTool(url, ann, "mine", { status: "refunded" })).result.isError).toBe(true);
  expect((await rpc(url, ann, "tools/list")).result.tools.map(({ name }) => name)).toEqual(["mine"]);
  expect((await callTool(url, ann, "run_query", { sql: "SELECT 1" })).status).toBe(403);
  expect((await callTool(url, bob, "run_query", { sql: "SELECT 1" })).result.isError).toBeUndefined();
  expect((await callTool(url, undefined, "mine")).status).toBe(401);
  expect(await stop()).toBe(0);
  expect(linesOf(audit).map(({ caller, outcome }) => `${caller} ${outcome}`)).toEqual([
    "key:ann ok",
    "key:bob ok",
    "key:ann error",
    "key:ann ok",
    "key:ann refused",
    "key:bob ok",
    "null refused",
  ]);
  for (const key of [ann, bob]) expect(readFileSync(keys) + readFileSync(audit) + stderr()).not.toContain(key);
});

test("keys that are made at the same time are all kept, and a list is not taken for one scope", async () => {
  const file = scratch("keys.json");
  const [listed, ...made] = await Promise.all(
    ["a,b", "a", "b", "c"].map((scope) => run(["key", scope, "--scope", scope, "--keys", file])),
  );
  expect([listed.status, listed.stderr]).toEqual([2, expect.stringContaining("Repeat it")]);
  const verify = await parseKeyFile(readFileSync(file, "utf8"), file);
  expect(made.map(({ stdout }) => verify(stdout.trim()).id)).toEqual(["key:a", "key:b", "key:c"]);
});

test("a token from a file and OAuth work side by side, with a rate limit that nobody asked for", async () => {
  const issuer = await startIssuer();
  onTestFinished(issuer.close);
  const file = scratch("token");
  writeFileSync(file, `\ufeff${TOKEN}\r\n`);
  const flags = ["--oauth-issuer", issuer.url, "--oauth-resource", RESOURCE, "--oauth-implies", "admin=staff"];
  const { url, stderr } = await serveCommand(["run", TEAM_SERVER, "--ws", ...flags], { BAREWIRE_TOKEN_FILE: file });
  expect(stderr()).not.toContain(TOKEN);
  expect(textOf(await callTool(url, await issuer.token({ scope: "admin" }), "staff"))).toBe("staff");
  // Sent in one go, so that they fall in one window.
  const { send, next, leave } = await openSocket(url, bearer(TOKEN));
  for (let id = 1; id <= 601; id++) send(request(id, "tools/call", { name: "whoami" }));
  for (let id = 1; id <= 600; id++) expect(textOf(await next())).toBe("token:shared");
  expect((await next()).error.code).toBe(429);
  leave();
});

test("SIGTERM cancels what outlasts the deadline, records it and exits with 0", async () => {
  const audit = scratch("audit.jsonl");
  const { url, stop, stderr } = await serveCommand(["run", TEAM_SERVER, "--audit", audit, "--shutdown-timeout", "0.1"]);
  const call = callTool(url, undefined, "wait", { ms: 600_000, mark: "call" });
  await callTool(url, undefined, "job", { ms: 600_000 });
  await until(() => stderr().includes("began call"));
  expect([await stop(), await call]).toEqual([0, expect.objectContaining({ status: 503, id: 1 })]);
  expect(linesOf(audit).map(({ name, outcome }) => `${name} ${outcome}`)).toEqual(
    expect.arrayContaining(["wait started", "job started", "wait cancelled", "job cancelled"]),
  );
});

test("/health needs no token, and fails while the audit log does", async () => {
  const audit = scratch("audit.jsonl");
  const { url } = await serveCommand(["run", TEAM_SERVER, "--audit", audit], { BAREWIRE_TOKEN: TOKEN });
  const health = async () => (await (await fetch(new URL("/health", url))).json()).status;
  expect(await health()).toBe("ok");
  rmSync(audit);
  mkdirSync(audit);
  expect((await callTool(url, TOKEN, "whoami")).error.message).toContain("was not run");
  expect(await health()).toBe("failing");
  rmSync(audit, { recursive: true });
  await until(async () => (await health()) === "ok");
  expect(linesOf(audit).map(({ outcome }) => outcome)).toEqual(["started", "refused"]);
});

test("the audit log and the time limit work on stdio", async () => {
  const audit = scratch("audit.jsonl");
  const call = JSON.stringify(request(1, "tools/call", { name: "wait", arguments: { ms: 600_000 } }));
  const { stdout, status } = await run(["run", TEAM_SERVER, "--audit", audit, "--call-timeout", "0.01"], {}, call);
  expect([status, textOf(JSON.parse(stdout))]).toEqual([0, expect.stringContaining("limit of 0.01 s")]);
  expect(linesOf(audit).at(-1)).toMatchObject({ caller: "local", name: "wait", outcome: "timeout" });
});
