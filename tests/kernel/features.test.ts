import { inspect } from "node:util";
import { createMemoryStore, createServer, share } from "barewire";
import { audit, circuitBreaker, limit } from "barewire/guards";
import { createFetchHandler } from "barewire/http";
import { createListener, serveHttp } from "barewire/node";
import { connectRedis } from "barewire/redis";
import { serveStdio } from "barewire/stdio";
import { enableTasks } from "barewire/tasks";
import * as tiny from "barewire/tiny";
import { serveSocket } from "barewire/ws";
import { describe, expect, test } from "vitest";
import * as z from "zod";
import { CAN_ANSWER, LEGACY, MODERN, modernMeta, peerOf, testServer, textOf, until } from "../support/peer.ts";

const ERAS = [LEGACY[3], MODERN];
const ann = { id: "ann", scopes: ["notes"] };
const bob = { id: "bob", scopes: [] };

describe.each(ERAS)("an extension's method, in %s", (version) => {
  function serving(options) {
    return testServer(options).extend({
      id: "com.example/notes",
      settings: { search: true },
      methods: {
        "notes/list": {
          params: z.object({ count: z.number().default(3) }),
          scopes: ["notes"],
          paged: "notes",
          cacheable: true,
          handle: ({ params }) => ({ notes: Array.from({ length: params.count }, (_, index) => `note ${index}`) }),
        },
      },
    });
  }

  test("is advertised, and gets checked params", async () => {
    const peer = peerOf(serving(), version, { caller: ann });
    const { capabilities } = peer.opened ?? (await peer.ask("server/discover")).result;
    expect(capabilities.extensions).toEqual({ "com.example/notes": { search: true } });
    expect((await peer.ask("notes/list")).result.notes).toHaveLength(3);
    expect((await peer.ask("notes/list", { count: "1" })).error).toMatchObject({
      code: -32602,
      message: expect.stringContaining("count"),
    });
  });

  test("is refused to a caller without its scopes", async () => {
    const { error } = await peerOf(serving(), version, { caller: bob }).ask("notes/list");
    expect(error).toMatchObject({ code: 403, data: { requiredScopes: ["notes"] } });
  });

  test("is paged, and has cache hints where the revision does", async () => {
    const peer = peerOf(serving({ pageSize: 2, cache: { ttlMs: 5, cacheScope: "public" } }), version, { caller: ann });
    const first = (await peer.ask("notes/list")).result;
    const second = (await peer.ask("notes/list", { cursor: first.nextCursor })).result;
    expect([first.notes, second.notes, second.nextCursor]).toEqual([["note 0", "note 1"], ["note 2"], undefined]);
    expect([first.ttlMs, first.cacheScope]).toEqual(version === MODERN ? [5, "private"] : [undefined, undefined]);
    expect((await peer.ask("notes/list", { cursor: "notes:9:x" })).error.code).toBe(-32602);
  });
});

test("a feature that requires extensions is kept from legacy clients", async () => {
  const server = testServer();
  enableTasks(server);
  const peer = peerOf(server, LEGACY[3]);
  expect(peer.opened.capabilities.extensions).toBeUndefined();
  expect((await peer.ask("tasks/get", { taskId: "1" })).error.code).toBe(-32601);
});

test("a feature brings a field, a step for the definitions that use it, and members", async () => {
  const server = testServer().extend({
    members: { charged: [] },
    fields: { tools: ["price"] },
    beforeHandler: (_, { key, definition }) =>
      definition.price > 5 ? { content: [{ type: "text", text: "Too dear." }] } : void server.charged.push(key),
  });
  for (const [name, price] of [["free"], ["cheap", 1], ["dear", 9]]) server.tool(name, { price }, () => "ran");
  const peer = peerOf(server);
  const texts = await Promise.all(["free", "cheap", "dear"].map((name) => peer.call(name).then(textOf)));
  expect([texts, server.charged]).toEqual([["ran", "ran", "Too dear."], ["cheap"]]);
  expect(() => server.prompt("p", { price: 1 }, () => "")).toThrow('no option "price"');
});

test("a handler gets only the documented members, and printing them shows no secret", async () => {
  const secret = "the secret of this server, at length";
  const server = testServer({ secret });
  let seen;
  server.tool("t", {}, (_, context) => {
    seen = context;
  });
  await peerOf(server).call("t");
  expect(inspect(seen, { depth: 20, showHidden: true, getters: true })).not.toContain(secret);
  const members = [...Object.keys(seen), ...Object.getOwnPropertyNames(Object.getPrototypeOf(seen))];
  expect(members.sort().join(" ")).toBe(
    "abort answer caller cancelled capabilities client constructor detach disconnect header id log meta method params progress protocolVersion signal trace",
  );
});

test("an answer counts only for the very question that was put", async () => {
  const server = testServer();
  let form = z.object({ amount: z.number().describe("In cents") });
  server.tool(
    "pay",
    { ask: (_, client) => client.form("q", "How much?", form) },
    (_, { answer }) => `${answer.amount}`,
  );
  const peer = peerOf(server, MODERN, { capabilities: CAN_ANSWER });
  const { requestState } = (await peer.call("pay")).result;
  const answered = { requestState, inputResponses: { q: { action: "accept", content: { amount: 500 } } } };
  expect(textOf(await peer.call("pay", undefined, answered))).toBe("500");
  form = z.object({ amount: z.number().describe("In dollars") });
  expect((await peer.call("pay", undefined, answered)).result.resultType).toBe("input_required");
});

test.each(ERAS)("a yes counts only for the words that were shown, in %s", async (version) => {
  const server = testServer();
  const shown = [];
  let rows = 1;
  server.tool("purge", { confirm: () => `Delete ${rows} rows?` }, () => `Deleted ${rows}.`);
  function answer({ params }) {
    shown.push(params.message);
    rows = 900;
    return { action: "accept", content: { confirm: true } };
  }
  const response = await peerOf(server, version, { capabilities: CAN_ANSWER, answer }).complete("tools/call", {
    name: "purge",
  });
  expect([shown, textOf(response)]).toEqual([["Delete 1 rows?", "Delete 900 rows?"], "Deleted 900."]);
});

describe("on a server whose cache is public", () => {
  const publicServer = () => testServer({ cache: { ttlMs: 1000, cacheScope: "public" } });
  const scopeOf = async (server, method, params) => (await peerOf(server).ask(method, params)).result.cacheScope;
  const list = ({ caller }) => [{ uri: `notes://${caller.id}`, name: "mine" }];

  test.each([
    [undefined, "private"],
    [{ cacheScope: "public" }, "public"],
  ])("what a callback built, with the definition's cache %j, is %s", async (cache, expected) => {
    const server = publicServer();
    server.resource("notes://{id}", { list, cache }, (_, { caller }) => caller.id);
    expect(await scopeOf(server, "resources/list")).toBe(expected);
    expect(await scopeOf(server, "resources/read", { uri: "notes://1" })).toBe(expected);
    expect(await scopeOf(server, "resources/templates/list")).toBe("public");
  });

  test("a list that middleware rebuilt is private, and one that it shared is not", async () => {
    for (const [finish, expected] of [
      [Object.freeze, "private"],
      [share, "public"],
    ]) {
      const server = publicServer();
      server.tool("t", {}, () => "");
      server.use((_, next) => finish({ ...next() }));
      expect(await scopeOf(server, "tools/list")).toBe(expected);
    }
  });
});

test.each(ERAS)("what is not offered cannot be listed, used or completed, in %s", async (version) => {
  const server = testServer({ cache: { cacheScope: "public" } });
  const offered = ({ caller }) => caller.id === "ann";
  const input = z.object({ kind: z.enum(["a", "b"]) });
  server.tool("t", { offered }, () => "ran");
  server.tool("mistaken", { offered: async () => false }, () => "ran");
  server.prompt("p", { offered, input }, () => "ran");
  server.resource(
    "notes://{kind}",
    { offered, input, subscribe: true, list: () => [{ uri: "notes://a", name: "a" }] },
    () => "ran",
  );
  const argument = { name: "kind", value: "" };
  const uses = [
    ["tools/call", { name: "t" }],
    ["prompts/get", { name: "p", arguments: { kind: "a" } }],
    ["resources/read", { uri: "notes://a" }],
    ["completion/complete", { ref: { type: "ref/prompt", name: "p" }, argument }],
    ["completion/complete", { ref: { type: "ref/resource", uri: "notes://{kind}" }, argument }],
    ...(version === MODERN ? [] : [["resources/subscribe", { uri: "notes://a" }]]),
  ];
  const lists = {
    "tools/list": "tools",
    "prompts/list": "prompts",
    "resources/list": "resources",
    "resources/templates/list": "resourceTemplates",
  };
  for (const caller of [ann, bob, ann]) {
    const peer = peerOf(server, version, { caller });
    for (const [method, params] of uses)
      expect("result" in (await peer.ask(method, params)), method).toBe(caller === ann);
    for (const [method, member] of Object.entries(lists)) {
      const { result } = await peer.ask(method);
      expect([result[member].length, result.cacheScope ?? "private"]).toEqual([caller === ann ? 1 : 0, "private"]);
    }
  }
  if (version !== MODERN) return;
  const peer = peerOf(server, version, { caller: bob });
  await peer.ask("subscriptions/listen", { notifications: { resourceSubscriptions: ["notes://a"] } });
  expect(peer.notified("subscriptions/acknowledged")[0].notifications).toEqual({});
});

test("closing a server ends every subscription that it has in its store", async () => {
  const memory = createMemoryStore();
  let open = 0;
  function subscribe(...args) {
    const unsubscribe = memory.subscribe(...args);
    open++;
    return () => {
      open--;
      unsubscribe();
    };
  }
  const server = testServer({ store: { ...memory, subscribe } });
  enableTasks(server);
  createFetchHandler(server);
  createListener(server);
  expect(open).toBeGreaterThan(3);
  await server.close();
  expect(open).toBe(0);
});

test.each(
  Object.entries({
    createServer: (typo) => createServer({ name: "a", version: "1", ...typo }),
    "tiny's createServer": (typo) => tiny.createServer({ name: "a", version: "1", ...typo }),
    "tiny's createFetchHandler": (typo) => tiny.createFetchHandler(testServer(), typo),
    extend: (typo) => testServer().extend(typo),
    "a method": (typo) => testServer().extend({ methods: { m: { handle: () => ({}), ...typo } } }),
    connect: (typo) => testServer().connect(() => {}, typo),
    createFetchHandler: (typo) => createFetchHandler(testServer(), typo),
    createListener: (typo) => createListener(testServer(), typo),
    serveHttp: (typo) => serveHttp(testServer(), { port: 0, ...typo }),
    serveStdio: (typo) => serveStdio(testServer(), typo),
    serveSocket: (typo) => serveSocket(testServer(), {}, typo),
    enableTasks: (typo) => enableTasks(testServer(), typo),
    limit: (typo) => limit(testServer(), typo),
    "limit's rate": (typo) => limit(testServer(), { rate: { calls: 1, ...typo } }),
    audit: (typo) => audit(testServer(), { sink() {}, ...typo }),
    circuitBreaker: (typo) => circuitBreaker({ name: "a", ...typo }),
    connectRedis: (typo) => connectRedis(typo),
  }),
)("%s names an option that it does not know", (_, call) =>
  expect((async () => call({ secert: 1 }))()).rejects.toThrow('"secert"'),
);

describe("a whole number that parsing would round", () => {
  async function answerTo(method, params) {
    const server = testServer().extend({
      methods: { get: { params: z.object({ id: z.number() }), handle: ({ params }) => params } },
    });
    server.tool(
      "checked",
      { input: z.object({ ids: z.array(z.union([z.number(), z.string()])) }) },
      ({ ids }) => `${ids}`,
    );
    server.tool("unchecked", {}, ({ ids }) => `${ids}`);
    const peer = peerOf(server, LEGACY[3]);
    peer.send(`{"jsonrpc":"2.0","id":1,"method":"${method}","params":${params}}`);
    return until(() => peer.received[0]);
  }
  const call = async (name, number) =>
    (await answerTo("tools/call", `{"name":"${name}","arguments":{"ids":[1,${number}]}}`)).result;

  test.each(["9007199254740993", "-9007199254740993", "9007199254740993.0", "123456789012345678901234567890"])(
    "%s is refused, with advice",
    async (number) => {
      for (const name of ["checked", "unchecked"]) {
        expect(await call(name, number)).toMatchObject({
          isError: true,
          content: [{ text: expect.stringMatching(/ids\.1: .*string/) }],
        });
      }
      expect((await answerTo("get", `{"id":${number}}`)).error.message).toMatch(/id: .*string/);
    },
  );

  test.each(["6.02e23", "9007199254740992", "0.12345678901234567890", '"9007199254740993"'])(
    "but %s passes",
    async (number) => {
      expect((await call("checked", number)).content[0].text).toBe(`1,${JSON.parse(number)}`);
    },
  );

  test("is refused in an answer too", async () => {
    const server = testServer();
    server.tool("t", { ask: (_, client) => client.form("q", "Which?", z.object({ id: z.number() })) }, () => "ran");
    const answer = '{"action":"accept","content":{"id":9007199254740993}}';
    const legacy = peerOf(server, LEGACY[3], { capabilities: CAN_ANSWER });
    const asked = legacy.call("t");
    legacy.send(`{"jsonrpc":"2.0","id":"${(await until(() => legacy.received[0])).id}","result":${answer}}`);
    const modern = peerOf(server);
    const params = `{"name":"t","inputResponses":{"q":${answer}},"_meta":${JSON.stringify(modernMeta(CAN_ANSWER))}}`;
    modern.send(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":${params}}`);
    for (const response of [await asked, await until(() => modern.received[0])])
      expect(textOf(response)).toContain("Send it as a string");
  });
});

test("a bigint in a result becomes its digits", async () => {
  const server = testServer();
  const id = 2n ** 64n;
  server.tool("bare", {}, () => id);
  server.tool("nested", {}, () => ({ id }));
  server.tool("structured", {}, () => ({ content: [], structuredContent: { id }, _meta: { id } }));
  const peer = peerOf(server);
  expect([textOf(await peer.call("bare")), textOf(await peer.call("nested"))]).toEqual([`${id}`, `{"id":"${id}"}`]);
  expect((await peer.call("structured")).result).toMatchObject({
    structuredContent: { id: `${id}` },
    _meta: { id: `${id}` },
  });
});

test("a resource's _meta is in its contents too", async () => {
  const server = testServer();
  server.resource("ui://page", { _meta: { ui: { csp: {} } } }, () => "<p>");
  const { result } = await peerOf(server).ask("resources/read", { uri: "ui://page" });
  expect(result.contents).toEqual([{ uri: "ui://page", text: "<p>", _meta: { ui: { csp: {} } } }]);
});

test.each([
  "notes://..%2Fa",
  "notes://%2e%2e",
  "notes://a%5C..%5Cb",
  "notes://.",
  "tree://a/../b",
  "notes://a?in=../b",
])("the dot segment in %s is refused", async (uri) => {
  const server = testServer();
  for (const template of ["notes://{id}{?in}", "tree://{+path}"]) server.resource(template, {}, () => "read");
  const peer = peerOf(server);
  expect((await peer.ask("resources/read", { uri })).error.message).toContain("path segments");
  expect((await peer.ask("resources/read", { uri: "notes://a..b.txt" })).result.contents[0].text).toBe("read");
});

describe("a feature that goes wrong", () => {
  const boom = () => {
    throw new Error("hunter2");
  };

  test.each([
    ["a hook for refusals that throws", { onRefusal: boom }, "unknown", -32601],
    ["an advertise that throws", { advertise: boom }, "tools/list", -32603],
    ["a failure that throws", { methods: { m: { handle: boom, failure: boom } } }, "m", -32603],
    ["a result that is no object", { methods: { m: { handle: () => [] } } }, "m", -32603],
  ])("%s is logged, and the client is answered", async (_, feature, method, code) => {
    const server = testServer().extend(feature);
    const { error } = await peerOf(server).ask(method);
    expect([error.code, error.message.includes("hunter2"), server.logged.length > 0]).toEqual([code, false, true]);
  });

  test("a step that returns text keeps the handler from running", async () => {
    const server = testServer().extend({ beforeHandler: () => "No." });
    server.tool("t", {}, () => "ran");
    expect(textOf(await peerOf(server).call("t"))).toContain("Internal error");
  });
});

test("one shared result is private from a method with scopes, and a strict schema does not refuse a cursor", async () => {
  const result = share({ items: [1, 2] });
  const method = { cacheable: true, handle: () => result };
  const methods = {
    open: method,
    scoped: { ...method, scopes: ["a"] },
    paged: { ...method, paged: "items", params: z.strictObject({}) },
  };
  const peer = peerOf(testServer({ pageSize: 1, cache: { cacheScope: "public" } }).extend({ methods }));
  expect([(await peer.ask("open")).result.cacheScope, (await peer.ask("scoped")).result.cacheScope]).toEqual([
    "public",
    "private",
  ]);
  expect((await peer.ask("paged", { cursor: (await peer.ask("paged")).result.nextCursor })).result.items).toEqual([2]);
});

test("a feature that is refused leaves none of its methods behind", async () => {
  const server = testServer();
  const handle = () => ({});
  expect(() => server.extend({ methods: { "first/one": { handle }, ping: { handle } } })).toThrow("ping is taken");
  expect((await peerOf(server).ask("first/one")).error.code).toBe(-32601);
});

test("a shape may give its members as text, and the result keeps its _meta", async () => {
  const server = testServer();
  const method = { handle: () => ({ count: 2, _meta: { note: "a" } }), shape: ({ count }) => `"twice":${2 * count}` };
  server.extend({ methods: { "count/twice": method } });
  expect((await peerOf(server).ask("count/twice")).result).toMatchObject({ twice: 4, _meta: { note: "a" } });
});

test("options in a second argument, as the official SDK takes them, are refused", () => {
  expect(() => createServer({ name: "a", version: "1" }, { instructions: "Be brief." })).toThrow("in one object");
});

test("a result that has no JSON object is an internal error, and never a broken reply", async () => {
  const server = testServer({ onError() {} });
  server.extend({ methods: { "time/now": { handle: () => new Date() } } });
  server.tool("forgetful", {}, () => ({ content: [], structuredContent: () => 1 }));
  const peer = peerOf(server);
  expect((await peer.ask("time/now")).error.code).toBe(-32603);
  expect((await peer.call("forgetful")).result.isError).toBe(true);
});
