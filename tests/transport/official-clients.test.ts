import { describe, expect, onTestFinished, test } from "vitest";
import { CLIENTS, connectOfficial } from "../support/clients.ts";
import { cli, root } from "../support/paths.ts";
import { startServing } from "../support/serving.ts";

const args = [cli, "run", `${root}tests/transport/asking-server.mjs`];

describe.each(["stdio", "HTTP"])("over %s", (transport) => {
  test.each(CLIENTS)("%s answers two questions, and the side effect happens once", async (kind) => {
    const serving = transport === "HTTP" ? await startServing(process.execPath, args) : undefined;
    onTestFinished(() => serving?.stop());
    const asked = [];
    const onElicit = ({ message }) => ({
      action: "accept",
      content: asked.push(message) === 1 ? { city: "Oslo" } : { nights: 2 },
    });
    const client = await connectOfficial(kind, serving ?? { command: process.execPath, args }, { onElicit });
    const { content } = await client.callTool({ name: "book" });
    await client.close();
    expect(asked).toEqual(["Where?", "How long in Oslo?"]);
    expect(content).toEqual([{ type: "text", text: "Booking 1: 2 nights in Oslo" }]);
  });
});
