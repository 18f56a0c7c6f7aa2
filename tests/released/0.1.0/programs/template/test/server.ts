import assert from "node:assert/strict";
import { test } from "node:test";
import { connect, replay } from "barewire/testing";
import server from "../src/server.ts";

test("convert gives the length in the other unit", async (t) => {
  const client = await connect(server);
  t.after(() => client.close());
  const result = await client.callTool("convert", { value: 3, from: "ft", to: "in" });
  assert.deepEqual(result.structuredContent, { value: 36, unit: "in" });
});

test("convert refuses a unit that it does not know", async (t) => {
  const client = await connect(server);
  t.after(() => client.close());
  const result = await client.callTool("convert", { value: 3, from: "kg", to: "in" });
  assert.equal(result.isError, true);
});

// After a change that you meant: npx barewire replay test/session.jsonl --update -- barewire run src/server.ts
test("the recorded session still holds", async () => {
  await replay(new URL("session.jsonl", import.meta.url), server);
});
