import fc from "fast-check";
import { expect, test } from "vitest";
import { toJson } from "../../src/protocol/json.ts";
import { NEWEST } from "../../src/protocol/revisions.ts";
import { shapeToolResult } from "../../src/protocol/shape.ts";

test("a tool's result that is written by hand is what serialising it would give", () => {
  const text = fc.string({ unit: fc.constantFrom(...'a"\\\n\u2028\u2029é😀', "\ud83d", "\ude00", "\\ud83d") });
  const block = fc.record(
    { type: fc.constant("text"), text, annotations: fc.constant({ priority: 1 }) },
    { requiredKeys: ["type", "text"] },
  );
  const result = fc.record(
    { content: fc.array(block, { minLength: 1 }), isError: fc.constant(false), structuredContent: fc.record({ text }) },
    { requiredKeys: ["content"] },
  );
  const property = fc.property(result, (given) => {
    const json = `{${shapeToolResult(given, NEWEST)}}`;
    expect(json).not.toMatch(/[\n\u2028\u2029]/);
    expect(JSON.parse(json)).toEqual(JSON.parse(toJson(given)));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
