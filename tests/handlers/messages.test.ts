import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import {
  cancellation,
  deferred,
  handshake,
  LEGACY,
  MODERN,
  modernMeta,
  peerOf,
  request,
  testServer,
  textOf,
  turn,
} from "../support/peer.ts";

function demo(options) {
  const server = testServer(options);
  server.tool("echo", { input: z.object({ text: z.string() }) }, ({ text }) => text);
  return server;
}

function repliesTo(text, server = demo()) {
  const peer = peerOf(server);
  peer.send(text);
  return peer;
}

describe("a malformed message", () => {
  test.each([
    ["{", -32700, undefined],
    ['{"id":4,"method":"ping"}', -32600, 4],
    ['{"jsonrpc":"2.0","id":null,"method":"ping"}', -32600, undefined],
    ['{"jsonrpc":"2.0","id":1.5,"method":"ping"}', -32600, undefined],
    ['{"jsonrpc":"2.0","id":{},"method":"ping"}', -32600, undefined],
    ['{"jsonrpc":"2.0","id":5,"method":"ping","params":"oops"}', -32600, 5],
    ['{"jsonrpc":"2.0","id":5,"method":"ping","params":[]}', -32600, 5],
    ['{"jsonrpc":"2.0","id":5,"method":"ping","params":{"_meta":1}}', -32602, 5],
    ['{"jsonrpc":"2.0","id":"","method":7}', -32600, ""],
    ['{"jsonrpc":"2.0","id":6}', -32600, 6],
    ['{"jsonrpc":"2.0","id":6,"method":"constructor"}', -32601, 6],
    ['{"jsonrpc":"2.0","id":6,"method":"text"}', -32601, 6],
    ['{"jsonrpc":"2.0","id":6,"method":"tools/call","params":{"name":"__proto__"}}', -32602, 6],
    ["null", -32600, undefined],
    ["[]", -32600, undefined],
  ])("%s gets %i", (text, code, id) => {
    expect(repliesTo(text).received).toEqual([{ jsonrpc: "2.0", id, error: { code, message: expect.any(String) } }]);
  });

  test("gets a null id in the revisions that have one", () => {
    const peer = peerOf(demo(), "2025-06-18");
    peer.send("{");
    expect(peer.received[0].id).toBeNull();
  });

  test("that nests a million deep is answered", async () => {
    const server = demo();
    server.tool("any", {}, (args) => args);
    const deep = `${"[".repeat(1e6)}${"]".repeat(1e6)}`;
    const peer = repliesTo(
      `{"jsonrpc":"2.0","id":"d","method":"tools/call","params":{"name":"any","arguments":{"a":${deep}}}}`,
      server,
    );
    expect(peer.received).toMatchObject([{ id: "d", result: { isError: true } }]);
    expect(textOf(await peer.call("echo", { text: "fine" }))).toBe("fine");
  });

  test("is not repeated at length", async () => {
    const peer = peerOf(demo());
    await peer.ask("x".repeat(1e6));
    await peer.call("x".repeat(1e6));
    expect(peer.texts.map((text) => text.length < 500)).toEqual([true, true]);
  });
});

test.each(["9007199254740993", "-12345678901234567890", '"x\\ud83e"', '"é\\u2028"', "0", '""'])(
  "the id %s comes back exactly",
  (id) => {
    const { texts } = repliesTo(`{"params":{"id":1,"s":"\\" 12 \\\\"},"jsonrpc":"2.0","id":${id},"method":"ping"}`);
    expect(texts).toEqual([`{"jsonrpc":"2.0","id":${id},"result":{}}`]);
  },
);

test("any JSON value gets one valid reply or, as a notification or a response, none", async () => {
  const server = demo({ listChanged: true, pageSize: 1 });
  server.resource("a://{b}{?c}", { subscribe: true, complete: { b: () => [] } }, () => "text");
  server.prompt("echo", { input: z.object({ text: z.enum(["a"]) }) }, () => "text");
  const methods = ["initialize", "ping", "server/discover", "logging/setLevel", "completion/complete", "prompts/get"];
  methods.push("tools/call", "tools/list", "resources/read", "resources/subscribe", "resources/unsubscribe");
  const anything = fc.jsonValue({ maxDepth: 2 });
  const maybe = (...likely) => fc.oneof({ arbitrary: fc.constantFrom(...likely), weight: 4 }, anything);
  const params = fc.record(
    {
      name: maybe("echo"),
      uri: maybe("a://b", "a://%", "a://b?c=%zz"),
      arguments: maybe({ text: "a" }, { text: { toString: 1 } }),
      protocolVersion: maybe(...LEGACY),
      capabilities: anything,
      cursor: anything,
      level: maybe("info"),
      ref: maybe({ type: "ref/prompt", name: "echo" }, { type: "ref/resource", uri: "a://{b}{?c}" }),
      argument: maybe({ name: "text", value: "" }),
      context: anything,
      _meta: maybe(modernMeta(), {}),
    },
    { requiredKeys: [] },
  );
  const message = fc.record(
    { jsonrpc: maybe("2.0"), id: maybe(0, "a"), method: maybe(...methods), params: fc.oneof(params, anything) },
    { requiredKeys: ["jsonrpc", "method"] },
  );
  const Id = z.union([z.string(), z.number().refine(Number.isInteger)]);
  const Reply = z.union([
    z.strictObject({ jsonrpc: z.literal("2.0"), id: Id, result: z.looseObject({}) }),
    z.strictObject({
      jsonrpc: z.literal("2.0"),
      id: Id.optional(),
      error: z.object({ code: z.int(), message: z.string() }),
    }),
  ]);
  const property = fc.property(fc.oneof({ arbitrary: message, weight: 9 }, anything), (value) => {
    const { received, connection } = repliesTo(JSON.stringify(value), server);
    connection.close();
    const isNotification = value?.jsonrpc === "2.0" && typeof value.method === "string" && !("id" in value);
    expect(received.map((reply) => Reply.safeParse(reply).success)).toEqual(isNotification ? [] : [true]);
    if (Id.safeParse(value?.id).success) expect(JSON.stringify(received[0].id)).toBe(JSON.stringify(value.id));
  });
  fc.assert(property, { seed: 1, numRuns: 5000 });
  expect(server.logged).toEqual([]);
  expect(repliesTo('{"jsonrpc":"2.0","id":1,"result":{}}').received).toEqual([]);
});

describe("the opening", () => {
  test.each([...LEGACY.map((version) => [version, version]), ["2031-01-01", "2025-11-25"], [MODERN, "2025-11-25"]])(
    "initialize with %s settles on %s",
    (asked, settled) => {
      const { received } = repliesTo(handshake(asked, { experimental: { "acme/x": {} }, tools: true }));
      expect(received[0].result).toEqual({
        protocolVersion: settled,
        capabilities: { tools: {}, logging: {} },
        serverInfo: { name: "test", version: "1.0.0" },
      });
    },
  );

  test("both eras work on one connection, with no notifications/initialized", async () => {
    const peer = peerOf(demo());
    expect((await peer.ask("server/discover")).result.supportedVersions).toEqual([MODERN, ...LEGACY.toReversed()]);
    peer.send(handshake("2025-06-18"));
    peer.send(request("old", "tools/call", { name: "echo", arguments: { text: "old" } }));
    expect(peer.received.at(-1).result).toEqual({ content: [{ type: "text", text: "old" }] });
    expect((await peer.call("echo", { text: "new" })).result).toEqual({
      content: [{ type: "text", text: "new" }],
      resultType: "complete",
      _meta: { "io.modelcontextprotocol/serverInfo": { name: "test", version: "1.0.0" } },
    });
  });

  test.each([
    [{}, -32602],
    [{ "io.modelcontextprotocol/protocolVersion": MODERN }, -32602],
    [modernMeta({}, { "io.modelcontextprotocol/protocolVersion": "2031-01-01" }), -32022],
    [modernMeta({}, { "io.modelcontextprotocol/logLevel": "loud" }), -32602],
  ])("server/discover with the _meta %j gets %i", (_meta, code) => {
    expect(repliesTo(request(1, "server/discover", { _meta })).received[0].error.code).toBe(code);
  });

  test("each era has only its own methods, and a legacy list is empty rather than missing", async () => {
    const [old, modern] = [peerOf(demo(), "2025-11-25"), peerOf(demo())];
    expect((await old.ask("resources/templates/list")).result).toEqual({ resourceTemplates: [] });
    expect((await old.ask("subscriptions/listen")).error.code).toBe(-32601);
    for (const method of [
      "resources/templates/list",
      "ping",
      "initialize",
      "logging/setLevel",
      "completion/complete",
    ]) {
      expect((await modern.ask(method)).error.code).toBe(-32601);
    }
  });
});

describe("a batch", () => {
  const batch = [
    request(1, "ping"),
    { jsonrpc: "2.0", method: "notifications/initialized" },
    7,
    handshake("2025-03-26"),
  ];

  test("is answered member by member under 2025-03-26", async () => {
    const server = demo();
    server.tool("later", {}, async () => "late");
    const peer = peerOf(server, "2025-03-26");
    peer.send([request(0, "tools/call", { name: "later" }), ...batch]);
    await turn();
    expect(peer.received).toHaveLength(1);
    expect(peer.received[0].map(({ id, error }) => [id, error?.code])).toEqual([
      [1, undefined],
      [null, -32600],
      ["init", -32600],
      [0, undefined],
    ]);
  });

  test("of notifications has no reply", () => {
    const peer = peerOf(demo(), "2025-03-26");
    peer.send([cancellation(1)]);
    expect(peer.received).toEqual([]);
  });

  test("stays under the result limit as a whole", () => {
    const peer = peerOf(demo({ maxResultBytes: 5000 }), "2025-03-26");
    peer.send([1, 2].map((id) => request(id, "tools/call", { name: "echo", arguments: { text: "漢".repeat(1000) } })));
    expect(peer.received[0].map((reply) => "result" in reply)).toEqual([true, false]);
  });

  test.each(["2024-11-05", "2025-06-18", "2025-11-25"])("is refused under %s", (version) => {
    const peer = peerOf(demo(), version);
    peer.send(batch);
    expect(peer.received).toMatchObject([{ error: { code: -32600 } }]);
  });
});

describe("a call in flight", () => {
  function slowServer() {
    const server = demo();
    const contexts = [];
    const release = deferred();
    server.tool("slow", {}, async (_, context) => {
      contexts.push(context);
      await release.promise;
      context.signal.throwIfAborted();
      return "done";
    });
    return { server, contexts, release };
  }

  test.each([0, ""])("with the id and token %j delays no other, and can be cancelled", async (id) => {
    const { server, contexts, release } = slowServer();
    const peer = peerOf(server);
    peer.ask("tools/call", { name: "slow", _meta: { progressToken: id } }, id);
    expect(textOf(await peer.call("echo", { text: "first" }))).toBe("first");
    const { progress, signal } = contexts[0];
    progress(1);
    peer.send(cancellation(id === 0 ? "0" : 0));
    expect(signal.aborted).toBe(false);
    peer.send(cancellation(id));
    expect(signal.aborted).toBe(true);
    progress(2);
    release.resolve();
    await turn();
    expect(peer.received.slice(1)).toMatchObject([{ params: { progressToken: id, progress: 1 } }]);
    expect(server.logged).toEqual([]);
  });

  test("reports only growing progress, only with a token, and only until its reply", async () => {
    const { server, contexts, release } = slowServer();
    const peer = peerOf(server, "2024-11-05");
    const calls = [peer.call("slow", {}, { _meta: { progressToken: "t" } }), peer.call("slow")];
    for (const { progress } of contexts) for (const value of [0, 0, Number.NaN, -1, 2]) progress(value, 2, "words");
    release.resolve();
    await Promise.all(calls);
    contexts[0].progress(3);
    expect(peer.notified("progress")).toEqual([0, 2].map((progress) => ({ progressToken: "t", progress, total: 2 })));
  });

  test("is waited for by drain, and aborted by close", async () => {
    const { server, contexts, release } = slowServer();
    const [drained, closed] = [peerOf(server), peerOf(server)];
    drained.call("slow");
    closed.call("slow");
    closed.connection.close();
    setImmediate(release.resolve);
    await drained.connection.drain();
    expect([drained.received.length, closed.received.length]).toEqual([1, 0]);
    expect(contexts.map(({ cancelled }) => cancelled)).toEqual([false, true]);
  });
});

test("logging follows each era's rule", async () => {
  const server = testServer();
  server.tool("chatty", {}, (_, { log }) => {
    for (const level of ["debug", "info", "error"]) log(level, { level }, "db");
    return "";
  });
  const levels = (peer) => peer.notified("message").map(({ level }) => level);
  const [modern, old] = [peerOf(server), peerOf(server, "2025-06-18")];
  await modern.call("chatty");
  await modern.call("chatty", {}, { _meta: { "io.modelcontextprotocol/logLevel": "error" } });
  expect(modern.notified("message")).toEqual([{ level: "error", logger: "db", data: { level: "error" } }]);
  await old.call("chatty");
  await old.ask("logging/setLevel", { level: "debug" });
  await old.call("chatty");
  expect(levels(old)).toEqual(["info", "error", "debug", "info", "error"]);
});
