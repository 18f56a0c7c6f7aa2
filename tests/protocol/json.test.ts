import fc from "fast-check";
import { expect, test } from "vitest";
import { exceedsBytes, toJson } from "../../src/protocol/json.ts";

const awkward = fc.string({
  unit: fc.constantFrom("a", "é", "漢", "\\", "u", "d", "8", "\\ud83e", "\ud83e", "\udd14", "\u2028", "\u2029", "\n"),
});

test("text survives, but for lone surrogates, and holds no line separator", () => {
  const property = fc.property(awkward, (text) => {
    const json = toJson({ [text]: text });
    expect(json).not.toMatch(/[\n\u2028\u2029]/);
    expect(JSON.parse(json)).toEqual({ [text.toWellFormed()]: text.toWellFormed() });
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
});

test("the size check agrees with UTF-8", () => {
  const property = fc.property(awkward, fc.nat(60), (text, limit) => {
    const json = toJson(text);
    expect(exceedsBytes(json, limit)).toBe(Buffer.byteLength(json) > limit);
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
});
