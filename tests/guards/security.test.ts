// The promises of SECURITY.md that must hold by every route, where other files try one route each.
import { bearerAuth } from "barewire/guards";
import { enableTasks } from "barewire/tasks";
import { expect, test } from "vitest";
import { z } from "zod";
import { markedNames } from "../../src/support/marked-names.ts";
import { ADAPTERS, endpointOf } from "../support/http.ts";
import { peerOf, request, testServer } from "../support/peer.ts";
import { bearer, CAPABILITIES, openSocket, VERSIONS } from "./support.ts";

const SECRET = "hunter2";
const FAILURES = {
  "an error": () => {
    throw new Error(SECRET);
  },
  "a text": () => {
    throw SECRET;
  },
  "what another library's client throws": () => {
    throw Object.assign(new Error(SECRET), { code: -32602, status: 400, data: SECRET });
  },
};

test.each(VERSIONS.flatMap((version) => Object.keys(FAILURES).map((failure) => [version, failure])))(
  "wherever an author's code throws, the client does not read it (%s, %s)",
  async (version, failure) => {
    const fail = FAILURES[failure];
    const server = testServer();
    const input = z.object({ a: z.string().refine(fail) });
    const tools = {
      input: [{ input }],
      laterInput: [{ input: z.object({ a: z.string().refine(async () => fail()) }) }],
      output: [{ output: input }, () => ({ a: "" })],
      ask: [{ ask: fail }],
      confirm: [{ confirm: fail }],
      offered: [{ offered: fail }],
      serialising: [{}, () => ({ content: [], _meta: { toJSON: fail } })],
      middleware: [{}],
    };
    for (const [name, [definition, handler = () => ""]] of Object.entries(tools))
      server.tool(name, definition, handler);
    server.use(({ params }, next) => (params.name === "middleware" ? fail() : next()));
    server.resource("note://{a}", { list: fail }, fail);
    server.prompt("prompt", { input: z.object({ a: z.string() }), complete: { a: fail } }, async () => fail());
    server.extend({ id: "com.example/own", methods: { "own/method": { handle: fail } } });
    const peer = peerOf(server, version, { capabilities: CAPABILITIES });
    for (const [method, params] of [
      ...Object.keys(tools).map((name) => ["tools/call", { name, arguments: { a: "" } }]),
      ["tools/list"],
      ["resources/list"],
      ["resources/read", { uri: "note://1" }],
      ["prompts/get", { name: "prompt", arguments: { a: "" } }],
      ["completion/complete", { ref: { type: "ref/prompt", name: "prompt" }, argument: { name: "a", value: "" } }],
      ["own/method"],
    ]) {
      server.logged.length = 0;
      const reply = JSON.stringify(await peer.ask(method, params));
      expect([server.logged.length > 0, reply.includes(SECRET)], `${method} ${reply}`).toEqual([true, false]);
    }
  },
);

test.each(ADAPTERS)("nor what a verifier or a store throws (%s)", async (adapter) => {
  const fail = FAILURES["an error"];
  const server = testServer({ store: { ...testServer().store, get: fail, set: fail } });
  const tasks = enableTasks(server);
  server.tool("job", {}, (_, context) => tasks.start(context).then(() => ""));
  const auth = bearerAuth((token) => (token === "good" ? { id: "ann", scopes: [] } : fail()));
  const { modern, post, session } = await endpointOf(server, adapter, { auth });
  const _meta = { "io.modelcontextprotocol/clientCapabilities": CAPABILITIES };
  const headers = await session(undefined, {}, bearer("good"));
  for (const send of [
    () => modern("tools/list", {}, bearer("other")),
    () => modern("tools/call", { name: "job", _meta }, bearer("good")),
    () => modern("tasks/get", { taskId: "1", _meta }, { ...bearer("good"), "mcp-name": "1" }),
    () => post(request(1, "logging/setLevel", { level: "debug" }), headers),
  ]) {
    server.logged.length = 0;
    const reply = await (await send()).text();
    expect([server.logged.length > 0, reply.includes(SECRET)], reply).toEqual([true, false]);
  }
});

test("a foreign page gets in by no method and no transport, nor under a name that it points at this machine", async () => {
  const server = testServer();
  let runs = 0;
  server.tool("run", {}, () => `${++runs}`);
  const { url, send } = await endpointOf(server, "node", { websocket: true, ssePath: "/sse" });
  const call = JSON.stringify(request(1, "tools/call", { name: "run" }));
  const origins = ["https://foreign.example", "null", "http://localhost.foreign.example", "http://127.0.0.1.example"];
  for (const headers of [...origins.map((origin) => ({ origin })), { host: "foreign.example" }]) {
    const responses = [
      await send("POST", headers, call),
      // A form may send this without asking first.
      await send("POST", { ...headers, "content-type": "text/plain" }, call),
      await send("GET", headers),
      await send("DELETE", headers),
      await send("OPTIONS", headers),
      await send("GET", headers, undefined, { path: "/sse" }),
      await send("POST", headers, call, { path: "/sse" }),
      await openSocket(url, headers),
    ];
    expect(responses.map(({ status }) => status)).toEqual(responses.map(() => 403));
  }
  await send("POST", {}, call);
  expect(runs).toBe(1);
});

test("no kind of reference in another server's schema costs an argument its mark", () => {
  const links = Array.from({ length: 20_000 }, (_, index) => [index, { $ref: `#/$defs/${index + 1}` }]);
  const $defs = { ...Object.fromEntries(links), 20000: { $anchor: "pin", writeOnly: true }, "a/b c": {} };
  const references = { far: "#/$defs/0", anchored: "#pin", broken: "#/%", harmless: "#/$defs/a~1b%20c" };
  const properties = Object.fromEntries(Object.entries(references).map(([name, $ref]) => [name, { $ref }]));
  expect(Object.keys(references).filter(markedNames({ properties, $defs }))).toEqual(["far", "anchored", "broken"]);
});
