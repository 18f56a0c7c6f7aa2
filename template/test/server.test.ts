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

// When an answer changes as you meant it to, update the recording:
//   npx barewire replay test/session.jsonl --update -- barewire run src/server.ts
// That refuses once something that the session uses is gone. Then record a new one, with your own tool and arguments:
//   npx barewire call convert value=5 from=km to=mi -- barewire record test/session.jsonl --force -- barewire run src/server.ts
// Or delete this test and test/session.jsonl.
test("the recorded session still holds", async () => {
  await replay(new URL("session.jsonl", import.meta.url), server);
});
