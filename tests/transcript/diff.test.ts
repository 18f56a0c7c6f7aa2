import { createServer } from "barewire";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import * as z from "zod";
import { memoryTarget } from "../../src/client/targets/memory.ts";
import { streamTranscript } from "../../src/transcript/file.ts";
import { pageChanges, sentenceOf } from "../../src/transcript/offer/changes.ts";
import { compareOffers, liveOffer, recordedOffer } from "../../src/transcript/offer/offer.ts";
import { schemaChanges } from "../../src/transcript/offer/schema-changes.ts";
import { root } from "../support/paths.ts";
import { barewire, recordInMemory, request, result, scripted, transcriptFile, unruly } from "./support.ts";

function shop({ isNew = false, ...options } = {}) {
  const server = createServer({ name: "shop", version: isNew ? "2" : "1", ...options });
  const order = z.object({ item: z.string(), ...(isNew && { address: z.string() }) });
  server.tool("order", { input: order }, () => "");
  server.tool(isNew ? "search" : "find", {}, () => "");
  server.tool("stock", { description: isNew ? "New words." : "Old words." }, () => "");
  server.prompt("greet", { input: z.object({ name: isNew ? z.string() : z.string().optional() }) }, () => "");
  server.resource(isNew ? "shop://terms-2" : "shop://terms", { name: "terms" }, () => "");
  return server;
}

const live = (server, like?) => liveOffer(memoryTarget(server), 10_000, like);
const recorded = (file) => recordedOffer(streamTranscript(file));
const sentences = (before, after) => compareOffers(before, after).changes.map(sentenceOf);
const listAll = async (client) => {
  for (const kind of ["tools", "prompts", "resources", "resourceTemplates"]) await client.list(kind);
};

describe.each(["modern", "legacy"])("in the %s era", (revision) => {
  test("a recording, over several pages, offers what its server does", async () => {
    const before = recorded(await recordInMemory(shop({ pageSize: 2 }), listAll, { revision }));
    expect(compareOffers(before, await live(shop(), before))).toEqual({ changes: [], notes: [] });
    expect(sentences(before, await live(shop({ isNew: true }), before))).toEqual([
      "Breaks callers: order's input.address is now required.",
      "Breaks callers: find was removed.",
      "Breaks callers: prompt greet's arguments.name is now required.",
      "Breaks callers: resource shop://terms was removed.",
      "Safe for callers: stock's description changed.",
      "Safe for callers: search was added.",
      "Safe for callers: resource shop://terms-2 was added.",
    ]);
  });
});

test("what a recording does not show is said, and never taken for a removal", async () => {
  const firstPage = (client) => client.request("tools/list");
  const partial = recorded(await recordInMemory(shop({ pageSize: 2 }), firstPage));
  const { changes, notes } = compareOffers(await live(shop()), partial);
  expect(changes).toEqual([{ impact: "may break", text: "stock is not on the pages that were read" }]);
  expect(notes[0]).toMatch(/^prompts\/list was not compared: .*session.jsonl does not show it/);
  const nothing = recorded(await recordInMemory(shop(), () => {}));
  expect(() => compareOffers(nothing, partial)).toThrow("Nothing could be compared.");
});

/** A legacy server with these capabilities, which gives this answer to a list. */
const legacy = (capabilities, answer) =>
  scripted(({ id, method }, send) => {
    if (method === "initialize") send(result(id, { protocolVersion: "2025-11-25", capabilities, serverInfo: {} }));
    else if (method.endsWith("/list")) send({ jsonrpc: "2.0", id, ...answer });
    else if (id) send({ jsonrpc: "2.0", id, error: { code: -32601, message: "No" } });
  });

test("an era or a capability that has gone breaks callers, and a list that fails cannot be compared", async () => {
  const empty = { result: { resources: [] } };
  const before = await live(legacy({ resources: { subscribe: true } }, empty));
  expect(sentences(before, await live(legacy({ resources: {} }, empty), before))).toEqual([
    "Breaks callers: the capability resources.subscribe was removed.",
  ]);
  const modern = await live(shop());
  expect(sentences(modern, await live(legacy({}, empty), modern))[0]).toBe(
    "Breaks callers: the server no longer speaks the modern era.",
  );
  await expect(live(legacy({ tools: {} }, { error: { code: -32603, message: "API_KEY is not set" } }))).rejects.toThrow(
    /tools\/list failed: .*API_KEY is not set/,
  );
});

test("references are followed, also in a circle, and the order of members is nothing", () => {
  const tree = (name, label) => ({
    properties: { root: { $ref: `#/$defs/${name}` } },
    $defs: { [name]: { properties: { label, children: { items: { $ref: `#/$defs/${name}` } } } } },
  });
  const before = tree("node", { type: "string", minLength: 1 });
  expect(schemaChanges(before, tree("renamed", { minLength: 1, type: "string" }), "t")).toEqual([]);
  expect(schemaChanges(before, tree("node", { type: "string", minLength: 2 }), "t")).toEqual([
    ["narrows", "t.root.label has a different minLength: 2, where it had 1"],
  ]);
});

test("two ways to write one bound of an integer are no change", () => {
  const effects = (before, after) => schemaChanges(before, after, "n").map(([effect]) => effect);
  const open = { type: "integer", exclusiveMinimum: 0, exclusiveMaximum: 10 };
  expect(effects(open, { type: "integer", minimum: 1, maximum: 9 })).toEqual([]);
  expect(effects(open, { type: "integer", minimum: 2, maximum: 9 })).toEqual(["narrows"]);
  expect(effects({ type: "number", exclusiveMinimum: 0 }, { type: "number", minimum: 1 })).toContain("narrows");
});

test("what stands beside a union is compared once, however deep", () => {
  const anyOf = [{ type: "object" }, { type: "string" }, { type: "null" }];
  const nested = (depth, type) => (depth ? { anyOf, properties: { a: nested(depth - 1, type) } } : { type });
  expect(schemaChanges(nested(25, "string"), nested(25, "number"), "t")).toHaveLength(1);
});

test("any two values can be compared as schemas, and a value has no change from itself", () => {
  const keys = "type enum const anyOf allOf $ref $defs properties items required minimum toString a".split(" ");
  const { schema } = fc.letrec((tie) => ({
    schema: fc.dictionary(fc.constantFrom(...keys), tie("value"), { maxKeys: 4, noNullPrototype: true }),
    value: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom(null, true, 1, "a", "integer", "#", "#/$defs/a"),
      fc.array(tie("value"), { maxLength: 3 }),
      tie("schema"),
    ),
  }));
  const property = fc.property(schema, schema, (before, after) => {
    for (const [, text] of schemaChanges(before, after, "t")) expect(text).toMatch(/^t/);
    expect(schemaChanges(before, structuredClone(before), "t")).toEqual([]);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test("a hint that changed is named with its values, and a default that is spelt out is no change", () => {
  const before = { name: "t", execution: { taskSupport: "forbidden" }, annotations: { readOnlyHint: true } };
  expect(pageChanges({ tools: [before] }, { tools: [{ name: "t", annotations: { openWorldHint: true } }] })).toEqual([
    "May break callers: t's annotations.readOnlyHint is now false, where it was true.",
  ]);
});

describe("the command", () => {
  const listing = (...tools) =>
    transcriptFile([{ client: request(1, "tools/list") }, { server: result(1, { tools }) }]);

  test("exits with 1 only for a break, or with --strict for what may be one", async () => {
    const [old, hinted] = [
      listing({ name: "a\u001b[2J" }),
      listing({ name: "a\u001b[2J", annotations: { readOnlyHint: true } }),
    ];
    const [gone, mild, strict] = await Promise.all(
      [[listing({ name: "b" })], [hinted], [hinted, "--strict", "--json"]].map((rest) =>
        barewire(["diff", old, ...rest]),
      ),
    );
    expect([gone.status, mild.status, strict.status]).toEqual([1, 0, 1]);
    expect(gone.stdout).toMatch(
      /^Breaks callers: a\\u001b\[2J was removed\.\n[\s\S]*1 breaking, 0 undecided, 1 safe\.\n$/,
    );
    expect(JSON.parse(strict.stdout)).toMatchObject({ diff: 1, passed: false, changes: [{ impact: "may break" }] });
  });

  test("takes two commands, and exits with 2 when it cannot compare", async () => {
    const server = ["--", process.execPath, `${root}fixtures/serve.mjs`];
    const [same, dead, one] = await Promise.all(
      [[...server, ...server], [listing(), "--", ...unruly("dies")], server].map((args) => barewire(["diff", ...args])),
    );
    expect(same).toMatchObject({ status: 0, stdout: "No changes.\n" });
    expect(dead).toMatchObject({ status: 2, stderr: expect.stringContaining("Out of cheese") });
    expect(one).toMatchObject({ status: 2, stderr: expect.stringContaining("Name two servers or recordings") });
  });
});
