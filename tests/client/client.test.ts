// Duties of a client that a well-behaved server never brings out, so the servers here are scripted.
import { expect, onTestFinished, test, vi } from "vitest";
import { Client } from "../../src/client/client.ts";
import { httpTarget } from "../../src/client/targets/http.ts";
import { stdioTarget } from "../../src/client/targets/stdio.ts";
import { startMock } from "./mock.ts";

const GREETINGS = {
  "server/discover": { supportedVersions: ["2026-07-28"], capabilities: {} },
  initialize: { protocolVersion: "2025-11-25", capabilities: {} },
};

/** `results` has the result of each method, or null for one that is never answered. */
async function connectTo(results, options, targetOptions = {}) {
  const sent = () => mock.requests.map(({ body }) => JSON.parse(body));
  const mock = await startMock(() => ({
    "/mcp"(_, response) {
      const { id, method } = sent().at(-1);
      const result = { ...GREETINGS, ...results }[method];
      if (result === null) return;
      if (id === undefined) response.writeHead(202).end();
      else response.end(JSON.stringify({ jsonrpc: "2.0", id, result: result ?? {} }));
    },
  }));
  const client = await Client.connect(httpTarget(mock.url, targetOptions), options);
  onTestFinished(() => client.close());
  return { client, sent, requests: mock.requests };
}

test.each([
  ["modern", ["good"], [[expect.stringContaining("The tool bad is left out: x-mcp-header")]]],
  ["legacy", ["good", "bad"], []],
])("in the %s era, of two tools with x-mcp-header, %j are listed", async (revision, names, warnings) => {
  const tool = (name, header) => ({
    name,
    inputSchema: { properties: { a: { type: "string", "x-mcp-header": header } } },
  });
  const onWarning = vi.fn();
  const { client } = await connectTo(
    { "tools/list": { tools: [tool("good", "A"), tool("bad", "A B")] } },
    { revision, onWarning },
  );
  expect([(await client.list("tools")).map(({ name }) => name), onWarning.mock.calls]).toEqual([names, warnings]);
});

test("defaults fill only what an accepted form left out", async () => {
  const elicit = vi
    .fn()
    .mockReturnValueOnce({ action: "accept", content: { count: 0 } })
    .mockReturnValue({ action: "decline" });
  const { client } = await connectTo({}, { elicit });
  const properties = { count: { default: 3 }, gift: { default: false }, constructor: { default: "x" }, note: {} };
  const question = { method: "elicitation/create", params: { requestedSchema: { properties } } };
  expect(Object.entries((await client.answer(question)).content)).toEqual([
    ["count", 0],
    ["gift", false],
    ["constructor", "x"],
  ]);
  expect(await client.answer(question)).toEqual({ action: "decline" });
});

test("a 2025-11-25 task is reported, and is cancelled with its call", async () => {
  const task = { taskId: "t", status: "working" };
  const { client, sent } = await connectTo({ "tools/call": { task }, "tasks/result": null }, { revision: "legacy" });
  const [abort, onTask] = [new AbortController(), vi.fn()];
  const call = client.request("tools/call", { name: "job", task: {} }, { signal: abort.signal, onTask });
  await vi.waitUntil(() => sent().at(-1).method === "tasks/result", { timeout: 50_000 });
  abort.abort();
  await expect(call).rejects.toThrow("aborted");
  expect([onTask.mock.calls, sent().at(-1)]).toMatchObject([
    [[task]],
    { method: "tasks/cancel", params: { taskId: "t" } },
  ]);
});

test("a token is left out for another path, an anonymous request and one with its own, and out of every event", async () => {
  const events = [];
  const authorizer = { authorize: (send) => send("the-token") };
  const { client, requests } = await connectTo({}, { onEvent: (event) => events.push(event) }, { authorizer });
  for (const http of [{ path: "/other" }, { anonymous: true }, { headers: { Authorization: "Bearer own" } }])
    await client.send("ping", {}, { http });
  expect(requests.map(({ headers }) => headers.authorization)).toEqual([
    "Bearer the-token",
    undefined,
    undefined,
    "Bearer own",
  ]);
  expect(JSON.stringify(events)).not.toContain("the-token");
});

test("a request that is cancelled while it waits for its token is never sent", async () => {
  let turn = Promise.resolve();
  const authorizer = { authorize: (send) => turn.then(() => send("the-token")) };
  const { client, sent } = await connectTo({}, {}, { authorizer });
  const abort = new AbortController();
  turn = new Promise((resolve) => abort.signal.addEventListener("abort", () => setImmediate(resolve)));
  const call = client.request("tools/call", { name: "refund" }, { signal: abort.signal });
  abort.abort();
  await expect(call).rejects.toThrow("aborted");
  await client.request("ping");
  expect(sent().map(({ method }) => method)).toEqual(["server/discover", "ping"]);
});

test("a server that prints its usage and exits with 0 is quoted", async () => {
  const target = stdioTarget([process.execPath, "-e", "console.error('Usage: serve FOLDER')"]);
  await expect(Client.connect(target, { revision: "legacy" })).rejects.toThrow("status 0: Usage: serve FOLDER");
});

test.each([
  [401, { error: "invalid_token" }, "The server answered HTTP 401: invalid_token"],
  [200, { id: 2, error: { code: "E_BUSY", message: "Later." } }, "an error that has no integer code: Later."],
  [200, { id: 2, error: { code: 1.5 } }, "The error has no message."],
])("HTTP %i with %j is quoted, though it is no JSON-RPC error", async (status, body, message) => {
  const { url } = await startMock(() => ({
    "/mcp": (_, response) => response.writeHead(status).end(JSON.stringify(body)),
  }));
  await expect(Client.connect(httpTarget(url))).rejects.toThrow(message);
});
