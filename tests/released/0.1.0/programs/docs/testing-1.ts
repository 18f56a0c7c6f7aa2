import { createServer } from "barewire";
import { connect, replay } from "barewire/testing";
import { expect, test } from "vitest";
import * as z from "zod";

const server = createServer({ name: "demo", version: "1.0.0" });
server.tool("add", { input: z.object({ a: z.number(), b: z.number() }) }, ({ a, b }) => String(a + b));

test.each(["modern", "legacy"])("adds in the %s era", async (revision) => {
  const client = await connect(server, { revision });
  const { content } = await client.callTool("add", { a: 1, b: 2 });
  expect(content).toEqual([{ type: "text", text: "3" }]);
  await client.close();
});

test("still says what it said", () => replay("session.jsonl", server));
