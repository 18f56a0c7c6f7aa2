import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { serveSocket } from "barewire/ws";
import { expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { endpointOf } from "../support/http.ts";
import { CAN_ANSWER, handshake, modernMeta, request, testServer, textOf, until } from "../support/peer.ts";

async function setUp(options) {
  const server = testServer();
  const contexts = [];
  server.tool("risky", { confirm: "Sure?" }, () => "ran");
  server.tool("big", {}, (_, context) => "x".repeat(contexts.push(context) && 2 ** 20));
  server.tool("hang", {}, (_, context) => new Promise(() => contexts.push(context)));
  const endpoint = await endpointOf(server, "node", { websocket: true, ssePath: "/sse", ...options });
  async function open(socketOptions, path = "/mcp") {
    const socket = new WebSocket(new URL(path, endpoint.url.replace("http", "ws")), "mcp", socketOptions);
    onTestFinished(() => socket.terminate());
    const received = [];
    socket.on("message", (data) => received.push(JSON.parse(data)));
    await once(socket, "open");
    return { socket, received, send: (message) => socket.send(JSON.stringify(message)) };
  }
  return { ...endpoint, contexts, open };
}

test("a WebSocket speaks both eras, questions included", async () => {
  const { socket, received, send } = await (await setUp()).open();
  expect(socket.protocol).toBe("mcp");
  send(handshake("2025-11-25", CAN_ANSWER));
  send(request(1, "tools/call", { name: "risky" }));
  send({
    jsonrpc: "2.0",
    id: (await until(() => received[1])).id,
    result: { action: "accept", content: { confirm: true } },
  });
  expect(textOf(await until(() => received[2]))).toBe("ran");
  send(request(2, "tools/call", { name: "risky", _meta: modernMeta(CAN_ANSWER) }));
  expect((await until(() => received[3])).result.resultType).toBe("input_required");
});

test("a WebSocket passes the same gate as HTTP", async () => {
  const { open } = await setUp();
  await expect(open({ origin: "https://evil.example" })).rejects.toThrow("403");
  await expect(open({ headers: { host: "evil.example" } })).rejects.toThrow("403");
  await expect(open({}, "/elsewhere")).rejects.toThrow("404");
});

test.each([
  ["x".repeat(2000), 1009],
  [Buffer.from("{}"), 4000],
])("the frame %# closes the socket with %i", async (frame, code) => {
  const { socket } = await (await setUp({ maxMessageBytes: 1000 })).open();
  socket.send(frame);
  expect((await once(socket, "close"))[0]).toBe(code);
});

test("a peer that answers no ping is dropped, and its calls are cancelled", async () => {
  const { open, contexts } = await setUp({ pingIntervalMs: 200 });
  const { socket, send } = await open({ autoPong: false });
  send(request(1, "tools/call", { name: "hang" }));
  await once(socket, "close");
  expect(await until(() => contexts[0].cancelled)).toBe(true);
});

test("a peer that stops reading is not served until it reads again", async () => {
  const { open, contexts } = await setUp();
  const { socket, received, send } = await open();
  socket.pause();
  for (let id = 0; id < 80; id++) send(request(id, "tools/call", { name: "big" }));
  await until(() => contexts.length > 3);
  await sleep(200);
  expect(contexts.length).toBeLessThan(60);
  socket.resume();
  await until(() => received.length === 80);
  expect(received.map(({ id }) => id)).toEqual([...Array(80).keys()]);
});

test("anything shaped like a socket can be served", () => {
  const sent = [];
  const socket = Object.assign(new EventTarget(), { send: (text) => sent.push(JSON.parse(text)), close() {} });
  serveSocket(testServer(), socket, { maxMessageBytes: 100 });
  for (const id of [1, "漢".repeat(30)])
    socket.dispatchEvent(new MessageEvent("message", { data: JSON.stringify(request(id, "ping")) }));
  expect(sent).toMatchObject([{ id: 1, result: {} }, { error: { code: -32600 } }]);
});

test("the official HTTP+SSE client is served, but only when that is turned on", async () => {
  const { url, post } = await setUp();
  const client = new Client({ name: "old", version: "1" }, { capabilities: { elicitation: {} } });
  client.setRequestHandler(ElicitRequestSchema, () => ({ action: "accept", content: { confirm: true } }));
  await client.connect(new SSEClientTransport(new URL("/sse", url)));
  expect((await client.callTool({ name: "risky" })).content).toEqual([{ type: "text", text: "ran" }]);
  await client.close();
  expect((await post(request(1, "ping"), {}, { path: "/sse?session=unknown" })).status).toBe(404);
  expect((await (await setUp({ ssePath: undefined })).send("GET", {}, undefined, { path: "/sse" })).status).toBe(404);
});
