// `barewire run --watch`, from a save to the new version's first answer, as a connected client sees it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { cliOf, serversOf } from "../load/builds.mjs";
import { env, printed } from "../load/hosts.mjs";
import { textOf } from "./work.mjs";

const source = (count, version) => `import { createServer } from "barewire";
import { z } from "zod";
const server = createServer({ name: "bench", version: "1.0.0" });
for (let index = 0; index < ${count}; index++)
  server.tool("tool_" + index, { input: z.object({ text: z.string().optional() }) }, (): string => "${version}");
export default server;
`;

async function open(build, transport, count) {
  const { connect, httpTarget, stdioTarget } = await import("barewire/testing");
  const file = `${serversOf(build)}/watched.ts`;
  let version = 0;
  writeFileSync(file, source(count, version));
  const args = [cliOf(build), "run", file, "--watch"];
  const child = transport === "http" && spawn(process.execPath, [...args, "--http", "--port", "0"], { env });
  const client = await connect(
    child ? httpTarget(await printed(child, /http:\S+\/mcp/)) : stdioTarget([process.execPath, ...args], { env }),
  );
  return {
    async sample() {
      const start = performance.now();
      writeFileSync(file, source(count, ++version));
      while (textOf(await client.request("tools/call", { name: "tool_0", arguments: {} })) !== String(version)) {
        if (performance.now() - start > 30_000) throw new Error("The save was not loaded.");
        await sleep(10);
      }
      return [performance.now() - start];
    },
    async close() {
      await client.close();
      if (child?.kill?.()) await once(child, "exit");
    },
  };
}

export const reloads = ["stdio", "http"].flatMap((transport) =>
  [10, 1000].map((count) => ({
    name: `cli-watch-${count}-${transport}`,
    title: `\`barewire run --watch\`, from a save to its first answer, ${count.toLocaleString("en")} tools, ${transport}`,
    unit: "ms",
    servers: ["barewire"],
    cold: true,
    isNew: true,
    open: (build) => open(build, transport, count),
  })),
);
