import { readFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import Ajv from "ajv/dist/2020.js";
import { jsonSchema } from "barewire/json-schema";
import { zod3 } from "barewire/zod3";
import fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { z as z3 } from "zod/v3";
import { refusals } from "../../src/schema/refusals.ts";
import { root } from "../support/paths.ts";
import { testServer } from "../support/peer.ts";
import { leaves, toolSchemas } from "./generated.ts";
import { publish, refusedIn, validators } from "./support.ts";

const asJson = (value) => JSON.parse(JSON.stringify(value));
const told = (keywords) => `JSON Schema: ${JSON.stringify(keywords)}`;
const lenient = new Ajv({ strict: false });
const SAFE = Number.MAX_SAFE_INTEGER;

/** Returns how many of the values the schema accepts, having checked that its published forms accept those too. */
async function checkPublished(schema, values) {
  const { inputSchema, outputSchema } = await publish(schema, schema);
  expect([...refusedIn(inputSchema), ...refusedIn(outputSchema)]).toEqual([]);
  const [fitsInput, fitsOutput] = [inputSchema, outputSchema].map(validators);
  const accepted = values.map(asJson).filter((value) => schema.safeParse(value).success);
  for (const value of accepted) {
    const verdicts = [...fitsInput(value), ...fitsOutput(asJson(schema.parse(value)))];
    expect(verdicts, JSON.stringify({ value, inputSchema, outputSchema })).toEqual([true, true, true, true]);
  }
  return accepted.length;
}

test("each of Zod's types and formats is published in a form that all clients take", async () => {
  for (const { name, schema, values } of leaves) {
    const samples = fc.sample(fc.record({ a: values }), { seed: 1, numRuns: 60 });
    expect(await checkPublished(z.object({ a: schema }), samples), name).toBeGreaterThan(0);
  }
}, 60_000);

test("a generated schema's published form accepts all that it accepts, in both dialects, and uses nothing refused", async () => {
  const numRuns = Number(process.env.SCHEMA_RUNS ?? 100);
  let accepted = 0;
  await fc.assert(
    fc.asyncProperty(toolSchemas, fc.noShrink(fc.nat()), async ({ schema, values }, seed) => {
      accepted += await checkPublished(schema, fc.sample(values, { seed, numRuns: 20 }));
    }),
    { seed: 16, numRuns },
  );
  expect(accepted).toBeGreaterThan(numRuns * 5);
}, 600_000);

test.each([
  [z.number().int().positive(), { type: "integer", minimum: 1, maximum: SAFE }],
  [z.int().gt(-1.5).lt(3), { type: "integer", minimum: -1, maximum: 2 }],
  [z.number().positive(), { type: "number", minimum: 0, description: told({ exclusiveMinimum: 0 }) }],
  [z.literal("a"), { type: "string", enum: ["a"] }],
  [z.literal([1, 2]), { type: "number", description: told({ enum: [1, 2] }) }],
  [z.string().nullable(), { anyOf: [{ type: "string" }, { type: "null" }] }],
  [z.url().describe("The page."), { type: "string", description: `The page.\n${told({ format: "uri" })}` }],
  [z.string().regex(/^(?:a|b)\d$/), { type: "string", pattern: "^(?:a|b)\\d$" }],
  [z.string().regex(/^a$/i), { type: "string", description: told({ pattern: "(?i)^a$" }) }],
  [z.record(z.string(), z.boolean()), { type: "object", properties: {}, additionalProperties: { type: "boolean" } }],
  [
    z.tuple([z.number(), z.number()]),
    {
      type: "array",
      items: { type: "number" },
      minItems: 2,
      maxItems: 2,
      description: told({ prefixItems: [{ type: "number" }, { type: "number" }] }),
    },
  ],
])("the plainest form is published (%#)", async (a, expected) => {
  expect((await publish(z.object({ a }))).inputSchema.properties.a).toEqual(expected);
});

test("what is left out of the published form is still enforced", async () => {
  const { call } = await publish(z.object({ url: z.url(), ratio: z.number().positive(), size: z.literal([1, 2]) }));
  expect(await call({ url: "nowhere", ratio: 0, size: 3 })).toMatch(/:\n- url: .*\n- ratio: .*\n- size: .*$/);
});

test("the official client 1.x takes a result with a tuple, a URL and a loosely escaped pattern", async () => {
  const server = testServer();
  const value = { point: [1, 2], url: "https://example.com/é", code: "a_b" };
  const code = leaves.find(({ name }) => name === "loose escape").schema;
  const output = z.object({ point: z.tuple([z.number(), z.number()]), url: z.url(), code });
  server.tool("t", { output }, () => value);
  const connection = server.connect((text) => transport.onmessage(JSON.parse(text)));
  const transport = {
    start: async () => {},
    send: async (message) => connection.receive(JSON.stringify(message)),
    close: async () => connection.close(),
  };
  const client = new Client({ name: "test", version: "1" });
  await client.connect(transport);
  await client.listTools();
  expect((await client.callTool({ name: "t" })).structuredContent).toEqual(value);
  await client.close();
});

const text = { type: "string" };
const named = { type: "object", properties: { name: text }, required: ["name"] };

test.each([
  ["a bare object", { type: "object" }, { type: "object", properties: {} }],
  [
    "a nullable array",
    { type: ["array", "null"], items: text, description: "Tags." },
    { description: "Tags.", anyOf: [{ type: "array", items: text }, { type: "null" }] },
  ],
  [
    "a nullable choice",
    { type: ["string", "null"], enum: ["a", null] },
    { anyOf: [{ type: "string", enum: ["a"] }, { type: "null" }] },
  ],
  ["a wrapped reference", { allOf: [{ $ref: "#/definitions/named" }], title: "Owner" }, { ...named, title: "Owner" }],
  ["a reference by anchor", { $ref: "#word" }, text],
  ["a reference by path", { $ref: "#/definitions/named/properties/name" }, text],
  [
    "an object that extends another",
    { allOf: [{ $ref: "#/definitions/named" }], properties: { nick: text } },
    { ...named, properties: { name: text, nick: text } },
  ],
  ["a union that says it is an object", { type: "object", oneOf: [named, named] }, { anyOf: [named, named] }],
  [
    "a draft-07 tuple",
    { type: "array", items: [text, { type: "number" }], additionalItems: false },
    {
      type: "array",
      maxItems: 2,
      items: { anyOf: [text, { type: "number" }] },
      description: told({ prefixItems: [text, { type: "number" }] }),
    },
  ],
  [
    "properties by pattern",
    { type: "object", patternProperties: { "^x": text }, additionalProperties: false },
    { type: "object", properties: {}, description: told({ patternProperties: { "^x": text } }) },
  ],
])("in hand-written JSON Schema, %s is made plain", async (_, a, expected) => {
  const definitions = { named, word: { $anchor: "word", ...text } };
  const { inputSchema } = await publish(jsonSchema({ type: "object", properties: { a }, definitions }));
  expect(inputSchema).toEqual({ type: "object", properties: { a: expected } });
});

test("a union beside the root's properties is told and enforced", async () => {
  const anyOf = [{ required: ["id"] }, { required: ["name"] }];
  const properties = { id: text, name: text };
  const { inputSchema, call } = await publish(jsonSchema({ type: "object", properties, anyOf }));
  expect(inputSchema).toEqual({ type: "object", properties, description: told({ anyOf }) });
  expect([await call({ id: "1" }), await call({})]).toEqual(['{"id":"1"}', expect.stringContaining("Invalid")]);
});

test("a rule in allOf is told, and the properties beside it stay", async () => {
  const allOf = [{ not: { required: ["id", "name"] } }];
  const properties = { id: text, name: text };
  const { inputSchema } = await publish(jsonSchema({ type: "object", properties, allOf }));
  expect(inputSchema).toEqual({ type: "object", properties, description: told({ allOf }) });
});

test("for generated hand-written schemas too, the published form accepts all that they accept", async () => {
  const type = fc.constantFrom("object", "array", "string", "integer", "number", "null");
  const key = fc.constantFrom("a", "b", "xa");
  const scalar = fc.constantFrom(null, 0, 1, 1.5, "", "a");
  const { part, value } = fc.letrec((tie) => {
    const inner = fc.oneof({ maxDepth: 2 }, fc.record({ type }), fc.constant({ $ref: "#/$defs/named" }), tie("part"));
    const some = fc.array(inner, { minLength: 1, maxLength: 2 });
    const keywords = {
      properties: fc.dictionary(key, inner),
      required: fc.uniqueArray(key, { maxLength: 1 }),
      additionalProperties: fc.oneof(fc.boolean(), inner),
      patternProperties: fc.record({ "^x": inner }),
      items: fc.oneof(fc.boolean(), inner),
      prefixItems: some,
      maxItems: fc.nat(2),
      enum: fc.uniqueArray(scalar, { minLength: 1 }),
      const: scalar,
      exclusiveMinimum: fc.constantFrom(0, 0.5),
      anyOf: some,
      oneOf: some,
      allOf: some,
      not: inner,
      $ref: fc.constant("#/$defs/named"),
    };
    const keyword = fc.oneof(...Object.entries(keywords).map(([name, values]) => fc.record({ [name]: values })));
    const typed = fc.record({ type: fc.oneof(type, fc.uniqueArray(type, { minLength: 1 })) }, { requiredKeys: [] });
    return {
      part: fc
        .tuple(typed, fc.array(keyword, { maxLength: 3 }))
        .map(([first, more]) => Object.assign({}, first, ...more)),
      value: fc.oneof(
        { maxDepth: 2 },
        scalar,
        fc.array(tie("value"), { maxLength: 3 }),
        fc.dictionary(key, tie("value")),
      ),
    };
  });
  const $defs = { named: { type: "object", properties: { a: text } } };
  const values = fc.sample(value, { seed: 1, numRuns: 300 }).map((a) => asJson({ a }));
  const property = fc.asyncProperty(part, async (a) => {
    const schema = asJson({ type: "object", properties: { a }, $defs });
    const { inputSchema } = await publish(jsonSchema(schema));
    expect(refusedIn(inputSchema)).toEqual([]);
    const [meant, fits] = [lenient.compile(schema), validators(inputSchema)];
    expect(values.find((each) => meant(each) && fits(each).includes(false))).toBeUndefined();
  });
  await fc.assert(property, { seed: 16, numRuns: Number(process.env.SCHEMA_RUNS ?? 100) });
});

test("a recursive Zod 3 schema keeps a reference that still leads somewhere", async () => {
  const Pair = z3.lazy(() => z3.object({ pair: z3.tuple([z3.string().regex(/^a$/i), Pair.nullable()]) }));
  const { inputSchema } = await publish(zod3(z3.object({ first: z3.tuple([Pair]) })));
  expect(refusedIn(inputSchema)).toEqual([]);
  const fits = validators(inputSchema);
  const nested = (last) => ({ first: [{ pair: ["A", { pair: ["a", last] }] }] });
  expect([fits(nested(null)), fits(nested(5))].flat()).toEqual([true, true, false, false]);
});

test("a verbatim schema is published as written", async () => {
  const schema = { type: "object", properties: { n: { type: ["integer", "null"], exclusiveMinimum: 0 } } };
  expect((await publish(jsonSchema(schema, { verbatim: true }))).inputSchema).toEqual(schema);
});

const refused = {
  "root-union": { anyOf: [named] },
  "no-properties": { type: "object" },
  "no-items": { type: "array" },
  dialect: { $schema: "https://json-schema.org/draft/2020-12/schema" },
  tuple: { prefixItems: [text], items: false },
  "items-list": { items: [text] },
  "type-list": { type: ["string", "null"] },
  "exclusive-bound": { exclusiveMaximum: 1 },
  const: { const: "a" },
  "enum-not-text": { enum: ["a", 1] },
  "one-of": { properties: { a: { oneOf: [text] } } },
  composition: { not: text },
  "unknown-keyword": { uniqueItems: true },
  format: { type: "string", format: "uri" },
  "pattern-lookaround": { pattern: "^(?<!a)" },
  "pattern-unicode": { pattern: "\\p{L}" },
  "pattern-escape": { pattern: "\\_" },
  "required-unlisted": { type: "object", required: ["a"] },
  reference: { $ref: "#" },
  "property-name": { properties: { "filter[name]": text } },
};

test.each(refusals)("the refusal $id finds its case, and the manual lists it", (refusal) => {
  const { id, summary, client, source, advice, isLeftToAuthor, refuses } = refusal;
  if (isLeftToAuthor) expect(refuses(refused[id], { isRoot: true })).toBe(true);
  else expect(refusedIn(refused[id])).toContain(id);
  expect(refuses(named, { isRoot: true })).toBe(false);
  expect(readFileSync(`${root}docs/reference/schemas.md`, "utf8")).toContain(
    `| ${summary} | [${client}](${source}) | ${advice} |`,
  );
});
