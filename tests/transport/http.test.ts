import { createFetchHandler } from "barewire/http";
import { afterEach, describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { ADAPTERS, endpointOf, eventsOf } from "../support/http.ts";
import {
  CAN_ANSWER,
  cancellation,
  deferred,
  handshake,
  MODERN,
  modernMeta,
  request,
  testServer,
  textOf,
  turn,
  until,
} from "../support/peer.ts";

const PING = request(1, "ping");
const callOf = (name, args, id = 1) =>
  request(id, "tools/call", { name, arguments: args, _meta: { progressToken: "p" } });
const errorOf = async (pending) => {
  const response = await pending;
  return [response.status, (await response.json()).error?.code];
};

function demo(options) {
  const server = testServer({ secret: "s".repeat(32), ...options });
  const contexts = [];
  const release = deferred();
  const input = z.object({
    zone: z.string().meta({ "x-mcp-header": "Zone" }).optional(),
    n: z.int().meta({ "x-mcp-header": "N" }).optional(),
  });
  server.tool("route", { input }, () => "routed");
  server.tool("steps", {}, (_, { progress, log }) => {
    progress(1);
    log("debug", "detail");
    return "a\u2028b";
  });
  server.tool("slow", {}, async ({ reply = "done", stream }, context) => {
    contexts.push(context);
    if (stream) context.progress(1);
    await release.promise;
    if (stream) context.progress(2);
    return reply;
  });
  server.tool("risky", { confirm: "Sure?" }, () => "ran");
  server.resource("live://{id}", { subscribe: true }, () => "");
  return { server, contexts, release };
}

afterEach(() => vi.useRealTimers());

describe.each(ADAPTERS)("%s", (adapter) => {
  async function setUp(options, serverOptions) {
    const parts = demo(serverOptions);
    return { ...parts, ...(await endpointOf(parts.server, adapter, options)) };
  }

  test.each([
    ["*/*", 200, "application/json"],
    ["application/json", 200, "application/json"],
    [undefined, 200, "application/json"],
    ["Application/JSON;q=0.5, text/event-stream;q=0", 200, "application/json"],
    ["application/json, text/event-stream", 200, "text/event-stream"],
    ["text/event-stream", 200, "text/event-stream"],
    ["text/html", 406, "application/json"],
    ["*/*;q=0", 406, "application/json"],
  ])("a call with progress and Accept: %s gets %i %s", async (accept, status, type) => {
    const response = await (await setUp()).post(callOf("steps"), { accept });
    expect([response.status, response.headers.get("content-type")]).toEqual([status, type]);
    expect((await response.text()).includes("a\\u2028b")).toBe(status === 200);
  });

  test("a reply with nothing ahead of it is plain JSON, and a notification gets 202", async () => {
    const { post } = await setUp();
    expect(await (await post(`\ufeff${JSON.stringify(PING)}\r\n`)).json()).toEqual({
      jsonrpc: "2.0",
      id: 1,
      result: {},
    });
    const accepted = await post({ jsonrpc: "2.0", method: "notifications/initialized" });
    expect([accepted.status, await accepted.text()]).toEqual([202, ""]);
  });

  test("a bad request gets the status that names its fault", async () => {
    const { post, send, modern } = await setUp({ maxMessageBytes: 1000 });
    expect(await errorOf(post("{"))).toEqual([400, -32700]);
    expect(await errorOf(post(""))).toEqual([400, -32700]);
    expect(await errorOf(post(PING, { "content-type": "text/plain" }))).toEqual([415, -32600]);
    expect(await errorOf(post(PING, { "mcp-protocol-version": "2031-01-01" }))).toEqual([400, -32022]);
    expect(await errorOf(post(callOf("x".repeat(1000))))).toEqual([413, -32600]);
    expect(await errorOf(post(callOf("x".repeat(1000)), { "transfer-encoding": "chunked" }))).toEqual([413, -32600]);
    expect(await errorOf(post(request(1, "nothing")))).toEqual([200, -32601]);
    expect(await errorOf(modern("nothing"))).toEqual([404, -32601]);
    expect(await errorOf(modern("tools/call", { name: "risky" }))).toEqual([400, -32021]);
    expect(await errorOf(post(PING, { "mcp-protocol-version": MODERN }))).toEqual([400, -32602]);
    expect(await errorOf(post(request(1, "logging/setLevel", { level: "info" })))).toEqual([400, -32600]);
    for (const method of ["GET", "PUT"]) expect((await send(method)).status).toBe(405);
    expect((await send("DELETE", { "mcp-protocol-version": MODERN })).status).toBe(405);
    for (const suffix of ["", "/mcp"]) {
      expect(
        (await send("GET", {}, undefined, { path: `/.well-known/oauth-protected-resource${suffix}` })).status,
      ).toBe(404);
    }
  });

  test.each([
    [{ zone: "eu", n: 42 }, { "mcp-param-zone": "eu", "mcp-param-n": "42.0" }, 200],
    [{ zone: " 漢 " }, { "mcp-param-zone": `=?base64?${Buffer.from(" 漢 ").toString("base64")}?=` }, 200],
    [{ zone: null }, {}, 200],
    [{ zone: "eu" }, {}, 400],
    [{ zone: "eu" }, { "mcp-param-zone": "us" }, 400],
    [{ zone: "é" }, { "mcp-param-zone": "é" }, 400],
    [{ zone: "eu" }, { "mcp-param-zone": "=?base64?ZXU?=" }, 400],
    [{}, { "mcp-param-zone": "eu" }, 400],
    [{ n: 16 }, { "mcp-param-n": "0x10" }, 400],
    [{}, { "mcp-name": "other" }, 400],
    [{}, { "mcp-name": undefined }, 400],
    [{}, { "mcp-method": "Tools/Call" }, 400],
    [{}, { "mcp-protocol-version": "2025-11-25" }, 400],
    [{}, { "mcp-protocol-version": undefined }, 400],
    [{}, { "mcp-session-id": "ignored" }, 200],
  ])("the modern arguments %j with the headers %j get %i", async (args, headers, status) => {
    const response = (await setUp()).modern("tools/call", { name: "route", arguments: args }, headers);
    expect(await errorOf(response)).toEqual([status, status === 200 ? undefined : -32020]);
  });

  test("a modern request cannot dodge the header check inside a batch", async () => {
    const { post } = await setUp();
    const replies = await (await post([request(1, "tools/call", { name: "route", _meta: modernMeta() })])).json();
    expect(replies).toMatchObject([{ id: 1, error: { code: -32600 } }]);
  });

  test("a foreign origin or host is refused, naming the option that allows it", async () => {
    const { post } = await setUp({ allowedOrigins: ["https://app.example"], allowedHosts: ["mcp.example"] });
    for (const origin of ["https://evil.example", "http://localhost.evil.example", "null", ""]) {
      const response = await post(PING, { origin });
      expect([response.status, await response.text()]).toEqual([403, expect.stringContaining("allowedOrigins")]);
    }
    expect(await (await post(PING, { host: "evil.example" })).text()).toContain("allowedHosts");
    for (const headers of [
      { origin: "https://app.example" },
      { origin: "http://localhost:5173" },
      { host: "MCP.example:443" },
    ]) {
      const response = await post(PING, headers);
      expect([response.status, response.headers.get("access-control-allow-origin")]).toEqual([200, null]);
    }
  });

  test("a preflight is answered before authentication", async () => {
    const auth = { identify: (exchange) => exchange.respond(401) };
    const { send, post } = await setUp({ cors: true, allowedOrigins: ["https://app.example"], auth });
    const origin = "https://app.example";
    const preflight = await send("OPTIONS", { origin, "access-control-request-headers": "mcp-method,mcp-param-zone" });
    expect([preflight.status, preflight.headers.get("access-control-allow-headers")]).toEqual([
      204,
      "mcp-method,mcp-param-zone",
    ]);
    const refused = await post(PING, { origin });
    expect([refused.status, refused.headers.get("access-control-allow-origin")]).toEqual([401, origin]);
    expect(refused.headers.get("access-control-expose-headers")).toMatch(/mcp-session-id.*www-authenticate/);
  });

  test("in a handshake the body decides, whatever the headers say", async () => {
    const { post } = await setUp();
    for (const version of [undefined, "2031-01-01", MODERN]) {
      const response = await post(handshake("2025-06-18"), {
        "mcp-protocol-version": version,
        "mcp-session-id": "garbled",
      });
      expect((await response.json()).result.protocolVersion).toBe("2025-06-18");
      expect(response.headers.get("mcp-session-id")).toMatch(/^[!-~]+$/);
    }
  });

  test("a session works on a server that never saw it, with its capabilities", async () => {
    const capabilities = {
      sampling: { tools: {} },
      extensions: { "io.modelcontextprotocol/ui": { mime_types: ["text/html"] } },
    };
    const headers = await (await setUp()).session("2025-11-25", capabilities);
    const other = await setUp();
    other.release.resolve();
    await other.post(callOf("slow"), headers);
    expect([other.contexts[0].protocolVersion, other.contexts[0].capabilities]).toEqual(["2025-11-25", capabilities]);
  });

  test("an ended, garbled or expired session gets 404, and its calls are cancelled", async () => {
    const { post, send, session, contexts } = await setUp();
    const [ended, live] = [await session(), await session()];
    const pending = post(callOf("slow"), ended);
    await until(() => contexts[0]);
    expect((await send("DELETE", ended)).status).toBe(204);
    expect([contexts[0].cancelled, await (await pending).text()]).toEqual([true, ""]);
    const id = live["mcp-session-id"];
    for (const bad of [ended["mcp-session-id"], "garbled", `${id}0`, id.replace("2025-11-25", "2025-06-18")]) {
      expect((await post(PING, { "mcp-session-id": bad })).status).toBe(404);
    }
    expect((await post(PING, live)).status).toBe(200);
    vi.setSystemTime(Date.now() + 31 * 24 * 3_600_000);
    expect((await post(PING, live)).status).toBe(404);
  });

  test("a session keeps its own log level", async () => {
    const { post, session } = await setUp();
    const [verbose, other] = [await session(), await session()];
    await post(request(1, "logging/setLevel", { level: "debug" }), verbose);
    expect(await (await post(callOf("steps"), verbose)).text()).toContain("detail");
    expect(await (await post(callOf("steps"), other)).text()).not.toContain("detail");
  });

  test("two calls with one id each get their own reply, and neither is cancelled by it", async () => {
    const { post, session, contexts, release } = await setUp();
    const [headers, stranger] = [await session(), await session()];
    const calls = [post(callOf("slow", { reply: "a" }), headers), post(callOf("slow", { reply: "b" }), headers)];
    const single = post(callOf("slow", { reply: "c" }, 2), headers);
    await until(() => contexts.length === 3);
    await post(cancellation(1), headers);
    await post(cancellation(2), stranger);
    await post(cancellation(2));
    expect(contexts.some(({ cancelled }) => cancelled)).toBe(false);
    await post(cancellation(2), headers);
    release.resolve();
    expect(await Promise.all(calls.map(async (call) => textOf(await (await call).json())))).toEqual(["a", "b"]);
    expect(await (await single).text()).toBe("");
  });

  test.each([true, false])("a modern client that disconnects cancels its call (streaming: %s)", async (stream) => {
    const { modern, contexts } = await setUp();
    const leaving = new AbortController();
    const params = { name: "slow", arguments: { stream }, _meta: { progressToken: 1 } };
    const pending = modern("tools/call", params, {}, { signal: leaving.signal }).catch(() => {});
    await until(() => contexts[0]);
    if (stream) await eventsOf(await pending).leave();
    else leaving.abort();
    expect(await until(() => contexts[0].signal.aborted)).toBe(true);
  });

  test.each([
    ["2025-11-25", true],
    ["2025-06-18", false],
  ])("a %s client that disconnects can resume; primed: %s", async (version, primed) => {
    const { post, send, session, contexts, release } = await setUp();
    const [headers, stranger] = [await session(version), await session(version)];
    const events = eventsOf(await post(callOf("slow", { stream: true }), headers));
    if (primed) expect(await events.next()).toEqual({ id: expect.any(String) });
    const first = await events.next();
    expect(first.message.params.progress).toBe(1);
    await events.leave();
    expect((await send("GET", { ...stranger, "last-event-id": first.id })).status).toBe(400);
    release.resolve();
    const rest = await eventsOf(await send("GET", { ...headers, "last-event-id": first.id })).rest();
    expect(rest.map(({ message }) => message.params?.progress ?? textOf(message))).toEqual([2, "done"]);
    expect(contexts[0].cancelled).toBe(false);
    expect((await send("GET", { ...headers, "last-event-id": rest[1].id })).status).toBe(204);
  });

  test("what is kept for resuming is bounded in size and age, but holds the reply", async () => {
    const { server, post, send, session } = await setUp({}, { listChanged: true });
    server.tool("flood", {}, (_, { progress }) => {
      for (let step = 1; step <= 2000; step++) progress(step, 2000, "x".repeat(1000));
      return "end";
    });
    const headers = await session();
    const [primer] = await eventsOf(await post(callOf("flood"), headers)).rest();
    const kept = await eventsOf(await send("GET", { ...headers, "last-event-id": primer.id })).rest();
    expect([kept.length < 600, textOf(kept.at(-1).message)]).toEqual([true, "end"]);

    const brief = await setUp({ resumeMs: 1 });
    const { id } = (await eventsOf(await brief.post(callOf("steps"), headers)).rest()).at(-1);
    expect(await until(async () => (await brief.send("GET", { ...headers, "last-event-id": id })).status === 400)).toBe(
      true,
    );
  });

  test("a legacy question is answered by POST, from its own session only", async () => {
    const { post, session } = await setUp();
    const [headers, stranger] = [await session("2025-06-18", CAN_ANSWER), await session("2025-06-18", CAN_ANSWER)];
    const events = eventsOf(await post(callOf("risky"), headers));
    const { id } = (await events.next()).message;
    await post({ jsonrpc: "2.0", id, result: { action: "decline" } }, stranger);
    expect(
      (await post({ jsonrpc: "2.0", id, result: { action: "accept", content: { confirm: true } } }, headers)).status,
    ).toBe(202);
    expect((await events.rest()).map(({ message }) => textOf(message))).toEqual(["ran"]);
    const jsonOnly = await post(callOf("risky"), { ...headers, accept: "application/json" });
    expect(textOf(await jsonOnly.json())).toContain("cannot be asked");
  });

  test("a session's newest GET stream gets its notifications, and a quiet one a comment every 15 s", async () => {
    const { server, post, send, session } = await setUp();
    const headers = await session("2025-06-18");
    await post(request(1, "resources/subscribe", { uri: "live://1" }), headers);
    const older = await send("GET", headers);
    vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
    const newer = await send("GET", headers);
    expect(newer.headers.get("x-accel-buffering")).toBe("no");
    const reader = newer.body.pipeThrough(new TextDecoderStream()).getReader();
    vi.advanceTimersByTime(15_000);
    expect((await reader.read()).value).toBe(":\n\n");
    for (const id of [2, 1]) server.resourceUpdated(`live://${id}`);
    expect((await reader.read()).value).toMatch(/^id: .*\nevent: message\ndata: .*live:\/\/1"}}\n\n$/);
    expect(await older.text()).toBe("");
    await reader.cancel();
  });

  test("a server with nothing to announce holds no stream open", async () => {
    const { send, session, modern } = await endpointOf(testServer(), adapter);
    expect((await send("GET", await session())).status).toBe(405);
    const params = { notifications: { toolsListChanged: true } };
    expect(await eventsOf(await modern("subscriptions/listen", params, { accept: "*/*" })).rest()).toHaveLength(2);
    expect((await modern("subscriptions/listen", params, { accept: "application/json" })).status).toBe(406);
  });

  test("without authentication, nobody has a scope", async () => {
    const { server, post } = await setUp();
    server.tool("admin", { scopes: ["admin"] }, () => "");
    expect(await errorOf(post(callOf("admin")))).toEqual([403, 403]);
  });
});

test("on loopback, node:http checks the Host with no option set", async () => {
  expect((await (await endpointOf(testServer())).post(PING, { host: "evil.example" })).status).toBe(403);
});

test("closing finishes calls in flight, and completes subscriptions", async () => {
  const { server, contexts, release } = demo();
  const { serving, post, modern } = await endpointOf(server, "node", { shutdownTimeoutMs: 30_000 });
  const listening = eventsOf(
    await modern("subscriptions/listen", { notifications: { resourceSubscriptions: ["live://1"] } }),
  );
  const pending = post(callOf("slow"));
  await until(() => contexts[0]);
  const closed = serving.close();
  expect((await listening.rest()).at(-1).message.result.resultType).toBe("complete");
  await turn();
  release.resolve();
  expect(textOf(await (await pending).json())).toBe("done");
  await closed;
});

test("a fetch handler that asks needs a secret, and says so at start-up", () => {
  expect(() => createFetchHandler(demo({ secret: undefined }).server)).toThrow(/secret/);
  const server = testServer();
  createFetchHandler(server);
  expect(() => server.tool("late", { confirm: "Sure?" }, () => "")).toThrow(/secret/);
});

test("only the latest 1,000 broken streams are kept for resuming", async () => {
  const { post, send, session } = await endpointOf(demo().server, "fetch");
  const headers = await session();
  const ids = [];
  while (ids.length < 1001) {
    const events = eventsOf(await post(callOf("slow", { stream: true }), headers));
    ids.push((await events.next()).id);
    await events.leave();
  }
  await turn();
  expect((await send("GET", { ...headers, "last-event-id": ids[0] })).status).toBe(400);
  const resumed = eventsOf(await send("GET", { ...headers, "last-event-id": ids[1] }));
  expect((await resumed.next()).message.params.progress).toBe(1);
  await resumed.leave();
});
