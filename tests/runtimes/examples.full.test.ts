// The examples exactly as docs/reference/embedding.md shows them.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { connect, stdioTarget } from "barewire/testing";
import { describe, expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { root } from "../support/paths.ts";
import { targetAt } from "./corpus.ts";
import { bundle, commands, env, examples, networkHosts } from "./hosts.ts";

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

test.each(Object.keys(commands))("stdio.js on %s", (runtime) =>
  expectToAdd(stdioTarget([...commands[runtime], `${examples}stdio.js`], { env })),
);

test("quickjs.js", async () => {
  const guest = `${root}.cache/quickjs-guest.js`;
  mkdirSync(`${root}.cache`, { recursive: true });
  writeFileSync(guest, await bundle(`${examples}quickjs-guest.js`, "iife"));
  await expectToAdd(stdioTarget([process.execPath, `${examples}quickjs.js`, guest]));
});

describe.each(networkHosts)("$host", ({ start, transports }) => {
  test("adds, and turns away a page from another site", async () => {
    const { url, stop } = await start(examples);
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
