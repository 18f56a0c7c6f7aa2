import { setTimeout as sleep } from "node:timers/promises";
import { createServer } from "barewire";
import { serveStdio } from "barewire/stdio";
import { z } from "zod";

const server = createServer({ name: "stdio-test", version: "1.0.0" });
let calls = 0;
server.tool("noisy", {}, () => {
  console.log("from log");
  console.debug("from debug");
  process.stdout.write("from write\n");
  return "quiet";
});
server.tool("length", { input: z.object({ text: z.string() }) }, ({ text }) => `${text.length}`);
server.tool("big", { input: z.object({ size: z.number() }) }, ({ size }) => {
  console.error(`call ${++calls}`);
  return "x".repeat(size);
});
server.tool("wait", { input: z.object({ ms: z.number() }) }, async ({ ms }) => {
  console.error("waiting");
  await sleep(ms);
  return "waited";
});
server.onClose(() => console.error("closed"));
setInterval(() => {}, 1000);
serveStdio(server, { shutdownTimeoutMs: Number(process.env.DEADLINE_MS ?? 30_000) });
