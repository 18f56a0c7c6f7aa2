import Ajv from "ajv/dist/2020.js";
import { jsonSchema } from "barewire/json-schema";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { z } from "zod";
import { peerOf, testServer, textOf, turn } from "../support/peer.ts";

function serving(input) {
  const server = testServer();
  server.tool("t", { input }, (args) => JSON.stringify(args));
  return Object.assign(peerOf(server), { server });
}
const published = async (peer) => (await peer.ask("tools/list")).result.tools[0].inputSchema;
const compile = (schema) => new Ajv({ strict: false }).compile(schema);

test("schemas that refer to each other are each published once", async () => {
  const nodes = [];
  for (let kind = 0; kind < 10; kind++) {
    nodes.push(
      z.object({
        kind: z.literal(`k${kind}`),
        get child() {
          return z.union(nodes).optional();
        },
      }),
    );
  }
  const schema = await published(serving(z.union(nodes)));
  expect(JSON.stringify(schema).length).toBeLessThan(10_000);
  expect(Object.keys(schema.properties)).toEqual(["kind", "child"]);
  const fits = compile(schema);
  expect(["k9", "k10"].map((kind) => fits({ kind: "k0", child: { kind: "k1", child: { kind } } }))).toEqual([
    true,
    false,
  ]);
});

test("definitions that each use the one before twice do not double the schema each time", async () => {
  const $defs = { d0: { $anchor: "leaf", type: "string" } };
  for (let level = 1; level <= 30; level++) {
    const below = { $ref: `#/$defs/d${level - 1}` };
    $defs[`d${level}`] = { type: "object", properties: { a: below, b: below } };
  }
  const text = JSON.stringify(await published(serving(jsonSchema({ $ref: "#/$defs/d30", $defs }))));
  expect(text.length).toBeLessThan(100_000);
  expect(text).not.toContain("$anchor");
});

test("defaults are filled in at every level of a recursive schema", async () => {
  const node = { type: "object", properties: { n: { default: 1 }, next: { $ref: "#/$defs/node" } } };
  const peer = serving(jsonSchema({ $ref: "#/$defs/node", $defs: { node } }));
  expect(JSON.parse(textOf(await peer.call("t", { next: { next: {} } })))).toEqual({
    n: 1,
    next: { n: 1, next: { n: 1 } },
  });
});

test("half a character in a name is judged like any other name", async () => {
  const peer = serving(jsonSchema({ type: "object", additionalProperties: false }));
  expect(textOf(await peer.call("t", { "\ud83e": 1 }))).toContain("Unknown property");
});

test("arguments that would exhaust a validator are refused before it sees them", async () => {
  const peer = serving(z.object({ a: z.array(z.json()) }));
  const nested = (depth) => JSON.parse("[".repeat(depth) + "]".repeat(depth));
  for (const a of [Array(100_000).fill(1), nested(201)]) {
    expect(textOf(await peer.call("t", { a }))).toContain("at most 100000 values, nested at most 200 deep");
  }
  for (const a of [Array(99_998).fill(1), nested(200)])
    expect((await peer.call("t", { a })).result.isError).toBeUndefined();
});

test.each([
  ["refine", (work) => z.string().refine(work)],
  ["superRefine", (work) => z.string().superRefine(work)],
  ["transform", (work) => z.lazy(() => z.string().transform(work)).optional()],
])("an asynchronous Zod %s runs once, and its rejection is handled", async (_, build) => {
  let runs = 0;
  const peer = serving(z.object({ a: build(() => Promise.reject(new Error(`run ${++runs}`))) }));
  expect(textOf(await peer.call("t", { a: "x" }))).toContain("Internal error");
  await turn();
  expect([runs, peer.server.logged.length]).toEqual([1, 1]);
});

test("a synchronous refinement is still answered at once", () => {
  const peer = serving(z.object({ a: z.string().refine((a) => a === "ok", "Say ok.") }));
  for (const a of ["ok", "no"]) peer.call("t", { a });
  expect(peer.received.map(textOf)).toEqual(['{"a":"ok"}', "Invalid arguments for t:\n- a: Say ok."]);
});

test("a type that JSON lacks is refused with the fix", () => {
  expect(() => serving(z.object({ day: z.coerce.date() }))).toThrow("z.iso.datetime()");
});

test("prompt arguments inside a union are converted and completed", async () => {
  const server = testServer();
  const input = z.object({
    level: z.union([z.literal(1), z.literal(2)]),
    count: z.int().min(1).nullish(),
    tone: z.enum(["dry", "warm"]).nullish(),
  });
  server.prompt("p", { input }, (args) => JSON.stringify(args));
  const peer = peerOf(server);
  const { result } = await peer.ask("prompts/get", { name: "p", arguments: { level: "2", count: "3", tone: "" } });
  expect(result.messages[0].content.text).toBe('{"level":2,"count":3}');
  const ref = { type: "ref/prompt", name: "p" };
  const completed = await peer.ask("completion/complete", { ref, argument: { name: "tone", value: "w" } });
  expect(completed.result.completion.values).toEqual(["warm"]);
});

test("plain JSON Schema names each field and what it expects, however many are wrong", async () => {
  const properties = { n: { type: ["integer", "null"] }, list: { type: "array", items: { type: "string" } } };
  const peer = serving(jsonSchema({ type: "object", properties, required: ["sql"] }));
  expect(textOf(await peer.call("t", { n: "1" }))).toBe(
    "Invalid arguments for t:\n- sql: Required.\n- n: Expected integer or null, got string.",
  );
  const list = Array(99_000).fill(1);
  expect(textOf(await peer.call("t", { sql: "", list }))).toContain("- list.0: Expected string, got number.");
});

test("uniqueItems agrees with Ajv on short and long arrays, wherever it stands", () => {
  const unique = { type: "array", uniqueItems: true };
  const schema = {
    type: "object",
    properties: {
      plain: unique,
      nullable: { anyOf: [unique, { type: "null" }] },
      repeats: { not: unique },
      nested: { type: "array", items: unique },
      free: { type: "array" },
    },
  };
  const [ours, theirs] = [jsonSchema(schema)["~standard"].validate, compile(schema)];
  const item = fc.constantFrom(0, "0", null, [0], { a: 1, b: 2 }, { b: 2, a: 1 }, 1000);
  const array = fc
    .tuple(fc.constantFrom(0, 127, 128, 200), fc.array(item, { maxLength: 3 }))
    .map(([length, more]) => [...Array.from({ length }, (_, index) => 1000 + index), ...more]);
  const members = {
    plain: array,
    nullable: array,
    repeats: array,
    nested: fc.array(array, { maxLength: 2 }),
    free: array,
  };
  const property = fc.property(fc.record(members, { requiredKeys: [] }), (value) => {
    expect(!ours(value).issues).toBe(theirs(JSON.parse(JSON.stringify(value))));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("uniqueItems takes the longest array that a call may hold, and finds a repeat at its end", async () => {
  const peer = serving(jsonSchema({ type: "object", properties: { ids: { type: "array", uniqueItems: true } } }));
  const ids = Array.from({ length: 49_000 }, (_, id) => ({ id }));
  expect(JSON.parse(textOf(await peer.call("t", { ids }))).ids).toHaveLength(ids.length);
  expect(textOf(await peer.call("t", { ids: [...ids, ids.at(-1)] }))).toContain("ids: Duplicate items.");
});

test("an array that may repeat is read once, however many unique ones stand beside it", () => {
  const sets = { type: "array", items: { type: "array", uniqueItems: true } };
  const { validate } = jsonSchema({ type: "object", properties: { sets } })["~standard"];
  const serialised = vi.spyOn(JSON, "stringify");
  const { issues } = validate({ sets: Array(50).fill([...Array(200).keys()]), free: Array(200).fill("again") });
  const quoted = serialised.mock.results.filter(({ value }) => value.includes('"again","again"'));
  serialised.mockRestore();
  expect({ issues, quoted }).toEqual({ issues: undefined, quoted: [] });
});
