// The examples exactly as docs/reference/embedding.md shows them, and as 0.1.0's manual did.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { connect, stdioTarget } from "barewire/testing";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { root } from "../support/paths.ts";
import { targetAt } from "./corpus.ts";
import { bundle, commands, env, examples, networkHosts, stageCopy } from "./hosts.ts";

async function expectToAdd(target) {
  for (const revision of ["legacy", "modern"]) {
    const client = await connect(target, { revision, timeoutMs: 30_000 });
    onTestFinished(() => client.close());
    const { content } = await client.request("tools/call", { name: "add", arguments: { a: 2, b: 40 } });
    expect(content).toEqual([{ type: "text", text: "42" }]);
  }
}

test("the page's blocks are the example files", () => {
  const page = readFileSync(`${root}docs/reference/embedding.md`, "utf8");
  const blocks = [...page.matchAll(/^```(?:js\n\/\/|capnp\n#) (.*?)^```$/gms)].map(([, code]) => code);
  const files = readdirSync(examples).map((name) => `${name}\n${readFileSync(examples + name, "utf8")}`);
  expect(blocks.sort()).toEqual(files.sort());
});

describe.each([
  ["today's", examples],
  ["0.1.0's", `${root}tests/released/0.1.0/programs/embedding`],
])("%s examples", (_, source) => {
  const { folder, remove } = stageCopy(source);
  afterAll(remove);

  test.each(Object.keys(commands))("stdio.js on %s", (runtime) =>
    expectToAdd(stdioTarget([...commands[runtime], `${folder}stdio.js`], { env })),
  );

  test("quickjs.js", async () => {
    const guest = `${folder}guest.js`;
    writeFileSync(guest, await bundle(`${folder}quickjs-guest.js`, "iife"));
    await expectToAdd(stdioTarget([process.execPath, `${folder}quickjs.js`, guest]));
  });

  describe.each(networkHosts)("$host", ({ start, transports }) => {
    test("adds, and turns away a page from another site", async () => {
      const { url, stop } = await start(folder);
      onTestFinished(stop);
      for (const transport of transports) await expectToAdd(targetAt(url, transport));

      const origin = "https://elsewhere.example";
      expect((await fetch(url, { method: "POST", headers: { origin } })).status).toBe(403);
      if (!transports.includes("ws")) return;
      const socket = new WebSocket(url.replace("http", "ws"), "mcp", { origin });
      const outcome = await new Promise((resolve) => socket.on("error", resolve).on("open", resolve));
      expect(outcome?.message).toBe("Unexpected server response: 403");
    });
  });
});
