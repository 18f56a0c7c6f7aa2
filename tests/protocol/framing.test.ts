import fc from "fast-check";
import { expect, test } from "vitest";
import { LineReader, OVERSIZED } from "../../src/protocol/framing.ts";

function read(chunks, limit) {
  const reader = new LineReader(limit, Buffer.byteLength);
  const lines = [];
  for (const chunk of chunks) {
    reader.push(chunk);
    for (let line = reader.next(); line !== undefined; line = reader.next()) lines.push(line);
  }
  return lines;
}

test("any chunking gives the lines that splitting the whole text gives", () => {
  const piece = fc.string({
    unit: fc.constantFrom("a", "漢", "😀", "\n", "\r", " ", "\ufeff", "\u2028"),
    maxLength: 12,
  });
  const property = fc.property(fc.array(piece), fc.integer({ min: 1, max: 30 }), (chunks, limit) => {
    const expected = chunks
      .join("")
      .split("\n")
      .map((line) => (Buffer.byteLength(line) > limit ? OVERSIZED : line.trim()))
      .filter(Boolean);
    expect(read([...chunks, "\n"], limit)).toEqual(expected);
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});

test("a long line in small pieces is measured once over", () => {
  let measured = 0;
  const reader = new LineReader(2 ** 24, (text) => {
    measured += text.length;
    return text.length;
  });
  for (let piece = 0; piece < 2304; piece++) {
    reader.push("x".repeat(4096));
    expect(reader.next()).toBeUndefined();
  }
  reader.push("\n");
  expect(reader.next()).toHaveLength(9 * 2 ** 20);
  expect(measured).toBe(9 * 2 ** 20);
});

test("an oversized line is reported before it ends, and only once", () => {
  expect(read(["123456"], 5)).toEqual([OVERSIZED]);
  expect(read(["123456", "789012", "3\nok\n"], 5)).toEqual([OVERSIZED, "ok"]);
});
