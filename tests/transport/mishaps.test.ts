import { once } from "node:events";
import { createServer as createHttpServer } from "node:http";
import { connect as connectHttp2, createServer as createHttp2Server } from "node:http2";
import { connect } from "node:net";
import { json, text } from "node:stream/consumers";
import { createFetchHandler } from "barewire/http";
import { createListener } from "barewire/node";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { findRevision } from "../../src/protocol/revisions.ts";
import { capabilitiesIn, issueSessionId, readSessionId } from "../../src/transport/http/sessions/session-id.ts";
import { ADAPTERS, endpointOf, eventsOf } from "../support/http.ts";
import { deferred, MODERN, modernMeta, request, testServer, turn, until } from "../support/peer.ts";

test("subscriptions that were pipelined on one socket all end with it", async () => {
  const server = testServer({ listChanged: true });
  let open = 0;
  server.use(async (_, next) => {
    open++;
    const result = await next();
    open--;
    return result;
  });
  const { serving } = await endpointOf(server);
  const params = { notifications: { toolsListChanged: true }, _meta: modernMeta() };
  const body = JSON.stringify(request(1, "subscriptions/listen", params));
  const head = [
    "POST /mcp HTTP/1.1",
    "host: localhost",
    "content-type: application/json",
    `mcp-protocol-version: ${MODERN}`,
    "mcp-method: subscriptions/listen",
    `content-length: ${body.length}`,
  ];
  const socket = connect(serving.port, "127.0.0.1").resume();
  socket.write(`${head.join("\r\n")}\r\n\r\n${body}`.repeat(20));
  await until(() => open === 20);
  socket.destroy();
  await until(() => open === 0);
  expect(server.logged).toEqual([]);
});

/** Like a framework, it parses the body and may answer by itself. */
async function mounted(server, meanwhile = () => {}) {
  const listener = createListener(server, { auth: { identify: async () => ({ id: "ada", scopes: [] }) } });
  const http = createHttpServer(async (incoming, response) => {
    listener(incoming, response, JSON.parse(await text(incoming)));
    meanwhile(response);
  });
  await once(http.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => http.close().closeAllConnections());
  const headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };
  const post = (body) => fetch(`http://127.0.0.1:${http.address().port}`, { method: "POST", headers, body });
  return { listener, post };
}

test.each([false, true])("a call outlives a framework's own answer quietly (streaming: %s)", async (streams) => {
  const server = testServer();
  const release = deferred();
  server.tool("slow", {}, async (_, { log }) => {
    await release.promise;
    if (streams) log("error", "late");
    return "late";
  });
  const { listener, post } = await mounted(server, (response) => response.writeHead(503).end());
  expect((await post(JSON.stringify(request(1, "tools/call", { name: "slow" })))).status).toBe(503);
  release.resolve();
  await listener.drain();
  expect(server.logged).toEqual([]);
});

test("a parsed body that is nested too deeply to write out is refused", async () => {
  const { post } = await mounted(testServer());
  expect((await post("[".repeat(50_000) + "]".repeat(50_000))).status).toBe(400);
});

test.each([
  ["paused", (incoming) => incoming.pause()],
  ["gave an encoding", (incoming) => incoming.setEncoding("latin1")],
])("a request that a framework %s is read whole", async (_, meddle) => {
  const listener = createListener(testServer());
  const http = createHttpServer((incoming, response) => listener(meddle(incoming), response));
  await once(http.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => http.close().closeAllConnections());
  const id = "é".repeat(100_000);
  const init = {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(request(id, "ping")),
  };
  expect(await (await fetch(`http://127.0.0.1:${http.address().port}`, init)).json()).toMatchObject({ id, result: {} });
});

test.each([
  ["localhost", undefined],
  ["other.example", expect.stringContaining("other.example is not in allowedHosts")],
])("on HTTP/2, the authority %s is checked as the host", async (authority, refusal) => {
  const http = createHttp2Server(createListener(testServer()));
  await once(http.listen(0, "127.0.0.1"), "listening");
  const client = connectHttp2(`http://127.0.0.1:${http.address().port}`);
  onTestFinished(() => client.close(() => http.close()));
  const stream = client.request({ ":method": "POST", ":authority": authority, "content-type": "application/json" });
  expect((await json(stream.end(JSON.stringify(request(1, "ping"))))).error?.message).toEqual(refusal);
});

test("on HTTP/2, large and small events of many calls at once arrive whole", async () => {
  const server = testServer();
  server.tool("talk", {}, async ({ id }, { log }) => {
    log("info", "é".repeat(70_000));
    if (id % 2) await turn();
    log("info", "more");
    return "r".repeat(id % 3 ? 10 : 200_000);
  });
  const http = createHttp2Server(createListener(server));
  await once(http.listen(0, "127.0.0.1"), "listening");
  const client = connectHttp2(`http://127.0.0.1:${http.address().port}`);
  onTestFinished(() => client.close(() => http.close()));
  const headers = {
    ":method": "POST",
    "content-type": "application/json",
    accept: "application/json, text/event-stream",
  };
  const call = (id) =>
    text(client.request(headers).end(JSON.stringify(request(id, "tools/call", { name: "talk", arguments: { id } }))));
  for (const [id, reply] of (await Promise.all([...Array(20).keys()].map(call))).entries()) {
    const events = reply.split("\n\n").slice(0, -1);
    const [first, , last] = events.map((event) => JSON.parse(event.replace("event: message\ndata: ", "")));
    expect([first.params.data.length, last.id]).toEqual([70_000, id]);
  }
});

test("a session's newest stream survives late news of the one before", async () => {
  const memory = testServer().store;
  const delayed = [];
  const store = { ...memory, publish: (...news) => void delayed.push(news) };
  const flush = () => {
    for (const news of delayed.splice(0)) memory.publish(...news);
  };
  const server = testServer({ store, listChanged: true });
  const { send, session } = await endpointOf(server, "fetch");
  const headers = await session("2025-06-18");
  await send("GET", headers);
  const events = eventsOf(await send("GET", headers));
  flush();
  server.tool("new", {}, () => "");
  await turn();
  flush();
  expect((await events.next())?.message.method).toBe("notifications/tools/list_changed");
  await events.leave();
});

test("any extensions give a session id that reads back, and any forged part gives capabilities", () => {
  const caller = { id: "ada", scopes: [] };
  const revision = findRevision("2025-11-25");
  const deep = { a: JSON.parse("[".repeat(50_000) + "]".repeat(50_000)) };
  expect(capabilitiesIn(issueSessionId(caller, { revision, capabilities: { extensions: deep } }))).toEqual({});
  const property = fc.property(fc.jsonValue(), fc.stringMatching(/^[%7BD_"1a]{0,8}$/), (extensions, forged) => {
    const id = issueSessionId(caller, { revision, capabilities: { extensions } });
    expect(readSessionId(caller, id)).toBe(revision);
    expect(readSessionId({ id: "bob", scopes: [] }, id)).toBeUndefined();
    expect(capabilitiesIn(id.split("_").with(4, forged).join("_")).extensions ?? {}).toBeTypeOf("object");
  });
  fc.assert(property, {
    seed: 1,
    examples: [
      [{}, "%"],
      [{}, "1a"],
    ],
  });
});

test.each(ADAPTERS)("on %s, a finished stream that is kept for resuming does not keep its request", async (adapter) => {
  const server = testServer();
  let params;
  server.tool("steps", {}, async (_, context) => {
    params = new WeakRef(context.params);
    context.progress(1);
    await turn();
    return "done";
  });
  const { post, send, session } = await endpointOf(server, adapter);
  const headers = await session();
  const call = request(1, "tools/call", { name: "steps", _meta: { progressToken: 1 } });
  const [primer] = await eventsOf(await post(call, headers)).rest();
  await until(async () => {
    await turn();
    gc();
    return !params.deref();
  });
  expect(await eventsOf(await send("GET", { ...headers, "last-event-id": primer.id })).rest()).toHaveLength(2);
});

test("a body stays unread while its session is looked up in a slow store", async () => {
  const lookup = deferred();
  const server = testServer({ store: { ...testServer().store, get: () => lookup.promise } });
  const headers = { "content-type": "application/json", ...(await (await endpointOf(server, "fetch")).session()) };
  const ping = new Request("http://localhost", { method: "POST", headers, body: JSON.stringify(request(1, "ping")) });
  const pending = createFetchHandler(server)(ping);
  await turn();
  expect(ping.bodyUsed).toBe(false);
  lookup.resolve();
  expect((await (await pending).json()).result).toEqual({});
});

test("whatever its headers, a request is answered, and never as the server's own fault", async () => {
  const server = testServer();
  const { send, session } = await endpointOf(server, "fetch", { cors: true });
  const good = { ...(await session()), accept: "text/event-stream;q=0.5, */*", "last-event-id": "call-a.1" };
  const changes = fc.dictionary(
    fc.constantFrom(...Object.keys(good), "origin", "content-type", "content-length"),
    fc.tuple(fc.nat(150), fc.nat(3), fc.stringMatching(/^[ ;,=._%*/q0-]{0,4}$/)),
  );
  const property = fc.asyncProperty(fc.constantFrom("POST", "GET", "OPTIONS"), changes, async (method, edits) => {
    const headers = { ...good };
    for (const [name, [at, cut, added]] of Object.entries(edits)) {
      headers[name] = [...(good[name] ?? "")].toSpliced(at, cut, added).join("");
    }
    const response = await send(method, headers, method === "POST" ? JSON.stringify(request(1, "ping")) : undefined);
    expect(response.status).toBeLessThan(500);
    if (response.status >= 400) expect((await response.json()).error.message).toBeTypeOf("string");
  });
  await fc.assert(property, { seed: 1 });
  expect(server.logged).toEqual([]);
});

test("what a call sends after its client has left is not kept", async () => {
  const server = testServer();
  const release = deferred();
  let log;
  server.tool("work", {}, async (_, context) => {
    log = context.log;
    log("info", "start");
    await release.promise;
    return "done";
  });
  const { post } = await endpointOf(server, "fetch");
  await eventsOf(await post(request(1, "tools/call", { name: "work" }))).leave();
  await turn();
  const heap = () => gc() ?? process.memoryUsage().heapUsed;
  const before = heap();
  for (let count = 0; count < 300; count++) log("info", "x".repeat(100_000));
  expect(heap() - before).toBeLessThan(10e6);
  release.resolve();
});
