import fc from "fast-check";
import { expect, test } from "vitest";
import { controlFor, initialValue, resolved, templateVariables } from "../../src/explain/page/inspect/schema.ts";
import { Spool } from "../../src/explain/spool.ts";

const root = {
  $defs: { "a/b": { type: "integer" }, either: { anyOf: [{ type: "boolean" }] }, loop: { $ref: "#/$defs/loop" } },
};

test.each([
  [{ $ref: "#/$defs/a~1b" }, "integer"],
  [{ anyOf: [{ type: "string" }, { type: "null" }] }, "text"],
  [{ type: ["number", "null"] }, "number"],
  [{ oneOf: ["a", "b"].map((value) => ({ const: value, title: value })) }, "choice"],
  [{ type: "array", items: { anyOf: [{ const: 1 }, { const: 2 }] } }, "choices"],
  [{ type: "array", items: { type: "string" } }, "list"],
  [{ type: "array", prefixItems: [{}], items: {} }, "json"],
  [{ anyOf: [{ type: "string" }, { type: "number" }] }, "json"],
  [{ anyOf: [{ const: "auto" }, { type: "number" }] }, "json"],
  [{ anyOf: [{ enum: ["a", "b"] }, { const: "c" }, { type: "null" }] }, "choice"],
  [{ $ref: "#/$defs/either/anyOf/0" }, "boolean"],
  [{ $ref: "#/$defs/loop" }, "json"],
  [{ $ref: "https://example.com/schema" }, "json"],
  [true, "json"],
])("%j is edited as %s", (schema, type) => {
  expect(controlFor(resolved(schema, root), root, 1).type).toBe(type);
});

test("any schema has a form, even one that requires itself", () => {
  const keyword = fc.constantFrom("type", "properties", "items", "enum", "anyOf", "required", "$ref", "const", "a");
  const word = fc.constantFrom("#", "#/properties/a", "object", "array", "a", null, 1);
  const { schema } = fc.letrec((tie) => ({
    schema: fc.oneof(
      { maxDepth: 4 },
      word,
      fc.array(tie("schema"), { maxLength: 2 }),
      fc.dictionary(keyword, tie("schema")),
    ),
  }));
  const property = fc.property(schema, (given) => {
    expect(() => JSON.stringify(initialValue(given, given))).not.toThrow();
  });
  fc.assert(property, { seed: 5, numRuns: 200 });
  const endless = { properties: { next: { $ref: "#" } }, required: ["next"] };
  expect(JSON.stringify(initialValue(endless, endless))).toBe('{"next":{"next":{"next":{}}}}');
});

test("a template's variables are required, except in its query", () => {
  expect(templateVariables("x://{+path*}/{id:3}{?a,b}").map(({ name, required }) => [name, required])).toEqual([
    ["path", true],
    ["id", true],
    ["a", false],
    ["b", false],
  ]);
});

test("a spool gives back what it held when it was asked, with no character split", () => {
  const spool = new Spool();
  const text = "é😀.".repeat(10_000);
  for (let count = 0; count < 5; count++) spool.append(text);
  const pieces = spool.read();
  spool.append(text);
  expect([...pieces].join("")).toBe(text.repeat(5));
  spool.close();
});
