import { expect, test } from "vitest";
import { z } from "zod";
import { MODERN, peerOf, testServer } from "../support/peer.ts";

const server = testServer();
server.resource("note://n/{id}{?a,b}", { name: "note" }, (variables) =>
  variables.id === "none" ? undefined : JSON.stringify(variables),
);
server.resource("note://n/index", { mimeType: "text/plain", cache: { ttlMs: 9, cacheScope: "public" } }, () => "index");
server.resource("note://n/deep/{id}", { list: async () => [{ uri: "note://n/deep/1", name: "one" }] }, () => "deep");
server.resource("bytes://all", {}, () => Uint8Array.from({ length: 70_000 }, (_, index) => index));
server.resource("ui://app", {}, () => ({ contents: [{ uri: "ui://app", text: "<p>", _meta: { ui: { csp: {} } } }] }));
server.resource("file:///docs/{+path}", {}, ({ path }) => path);
server.resource("order://{id}", { input: z.object({ id: z.int() }) }, ({ id }) => `${id + 1}`);
server.prompt(
  "report",
  {
    input: z.object({
      zone: z.enum(["UTC", "Asia/Shanghai"]).describe("Where"),
      days: z.int().optional(),
      city: z.string().optional(),
    }),
    complete: { city: (typed, { zone }) => Array.from({ length: 150 }, (_, index) => `${zone} ${typed}${index}`) },
  },
  (args) => JSON.stringify(args),
);

const read = (uri, version) => peerOf(server, version).ask("resources/read", { uri });

test.each([
  ["note://n/x%20y", '{"id":"x y"}'],
  ["note://n/x?b=2", '{"id":"x","b":"2"}'],
  ["note://n/index", "index"],
  ["note://n/deep/1", "deep"],
  ["file:///docs/a/..b", "a/..b"],
  ["order://41", "42"],
])("%s reads as %s", async (uri, text) => {
  expect((await read(uri)).result.contents).toMatchObject([{ uri, text }]);
});

test.each([
  "note://n/%E0%A4",
  "file:///docs/../x",
  "file:///docs/a%2F%2E%2E",
  "order://x",
  "order://9007199254740993",
  7,
  `note://n/${"x".repeat(70_000)}`,
])("the URI %# is refused", async (uri) => {
  expect((await read(uri, "2025-11-25")).error.code).toBe(-32602);
});

test.each(["other://x", "note://n/none"])("%s is not found, with each era's code", async (uri) => {
  expect((await read(uri, "2025-11-25")).error).toMatchObject({ code: -32002, data: { uri } });
  expect((await read(uri)).error).toMatchObject({ code: -32602, data: { uri } });
});

test("bytes arrive whole, and _meta is passed through", async () => {
  const { blob } = (await read("bytes://all")).result.contents[0];
  expect([...Buffer.from(blob, "base64")]).toEqual(Array.from({ length: 70_000 }, (_, index) => index % 256));
  expect((await read("ui://app")).result.contents[0]._meta).toEqual({ ui: { csp: {} } });
});

test("cache hints are modern only, and private by default", async () => {
  const methods = ["server/discover", "resources/list", "resources/templates/list", "prompts/list", "resources/read"];
  for (const method of methods) {
    const { result } = await peerOf(server, MODERN).ask(method, { uri: "note://n/x" });
    expect(result).toMatchObject({ resultType: "complete", ttlMs: 0, cacheScope: "private" });
  }
  expect((await read("note://n/index")).result).toMatchObject({ ttlMs: 9, cacheScope: "public" });
  expect(Object.keys((await read("note://n/index", "2025-11-25")).result)).toEqual(["contents"]);
});

test("resources and templates have their own lists", async () => {
  const peer = peerOf(server);
  const { resources } = (await peer.ask("resources/list")).result;
  expect(resources.map(({ uri }) => uri)).toEqual(["note://n/index", "note://n/deep/1", "bytes://all", "ui://app"]);
  expect((await peer.ask("resources/templates/list")).result.resourceTemplates[0]).toEqual({
    uriTemplate: "note://n/{id}{?a,b}",
    name: "note",
  });
});

test("a prompt lists its arguments, and reads numbers from text", async () => {
  const peer = peerOf(server);
  expect((await peer.ask("prompts/list")).result.prompts[0].arguments.slice(0, 2)).toEqual([
    { name: "zone", description: "Where", required: true },
    { name: "days", required: false },
  ]);
  const get = (args) => peer.ask("prompts/get", { name: "report", arguments: args });
  const textFor = async (args) => (await get(args)).result.messages[0].content.text;
  expect(await textFor({ zone: "UTC", days: "7", city: "7" })).toBe('{"zone":"UTC","days":7,"city":"7"}');
  expect(await textFor({ zone: "UTC", days: "" })).toBe('{"zone":"UTC"}');
  expect((await get({})).error).toMatchObject({ code: -32602, message: expect.stringContaining("zone") });
});

test("enums complete by themselves, and a completer's values are capped", async () => {
  const complete = async (name, value, context) =>
    (
      await peerOf(server).ask("completion/complete", {
        ref: { type: "ref/prompt", name: "report" },
        argument: { name, value },
        context,
      })
    ).result.completion;
  expect(await complete("zone", "as")).toEqual({ values: ["Asia/Shanghai"], total: 1, hasMore: false });
  expect((await complete("constructor", "")).values).toEqual([]);
  const { values, total, hasMore } = await complete("city", "x", { arguments: { zone: "UTC" } });
  expect([values[0], values.length, total, hasMore]).toEqual(["UTC x0", 100, 150, true]);
});

test("what an author gets wrong never goes out as written", async () => {
  const careless = testServer({ cache: { ttlMs: -1.5 } });
  careless.resource("a://empty", {}, () => ({ contents: [] }));
  careless.prompt("role", {}, () => [{ role: "system", content: { type: "text", text: "" } }]);
  careless.prompt("bare", {}, () => [
    { role: "user", content: { type: "resource", resource: { uri: "a://b", text: "" } } },
  ]);
  const peer = peerOf(careless);
  expect((await peer.ask("prompts/list")).result.ttlMs).toBe(0);
  expect((await peer.ask("resources/read", { uri: "a://empty" })).error.code).toBe(-32602);
  expect((await peer.ask("prompts/get", { name: "role" })).error.code).toBe(-32603);
  expect((await peer.ask("prompts/get", { name: "bare" })).result.messages[0].content.resource.mimeType).toBe(
    "text/plain",
  );
});

test.each([[{ resources: [{ uri: "p://1", name: "one" }] }], [[{ name: "one" }]], [["p://1"]]])(
  "a template's list that returns %j is the author's error, and is not sent",
  async (listed) => {
    const errors = [];
    const server = testServer({ onError: (error) => errors.push(error.message) });
    server.resource("p://{id}", { list: async () => listed }, ({ id }) => id);
    expect((await peerOf(server).ask("resources/list")).error.code).toBe(-32603);
    expect(errors).toEqual(["list must return an array of resources, each with a uri."]);
  },
);
