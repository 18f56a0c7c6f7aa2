// `replay`, `mock` and `explain` on a transcript of 100,000 calls and 100 MB: the time, and the peak of memory.
//
//   node bench/transcripts/run.mjs [--calls N] [--only COMMAND] [--against DIR]
import { spawnSync } from "node:child_process";
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync, statSync, writeFileSync, writeSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { addOtherBuild, cliOf } from "../load/builds.mjs";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const text = { type: "string" };
const { calls, only, against } = parseArgs({
  options: { calls: { ...text, default: "100000" }, only: text, against: text },
}).values;
const folder = mkdtempSync(join(tmpdir(), "barewire-bench-"));
process.on("exit", () => rmSync(folder, { recursive: true }));
const [transcript, requests, probe, usage] = ["session.jsonl", "requests", "probe.cjs", "usage"].map((name) =>
  join(folder, name),
);

function writeSession() {
  const [file, input] = [openSync(transcript, "w"), openSync(requests, "w")];
  const write = (line) => {
    writeSync(file, `${JSON.stringify(line)}\n`);
    if (line.client) writeSync(input, `${JSON.stringify(line.client)}\n`);
  };
  const params = { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "bench", version: "1" } };
  write({ transcript: 1 });
  write({ client: { jsonrpc: "2.0", id: 0, method: "initialize", params } });
  write({ server: { jsonrpc: "2.0", id: 0, result: { protocolVersion: "2025-11-25", "...": "{{...}}" } } });
  write({ client: { jsonrpc: "2.0", method: "notifications/initialized" } });
  for (let id = 1; id <= calls; id++) {
    const said = `${id} `.padEnd(400, "lorem ipsum ");
    write({
      client: { jsonrpc: "2.0", id, method: "tools/call", params: { name: "echo", arguments: { text: said } } },
    });
    write({ server: { jsonrpc: "2.0", id, result: { content: [{ type: "text", text: said }] } } });
  }
  for (const descriptor of [file, input]) closeSync(descriptor);
}

function measure(cli, args) {
  const [input, output] = [openSync(requests), join(folder, "output")];
  const stdio = [input, openSync(output, "w"), "inherit"];
  const start = performance.now();
  const { status } = spawnSync(process.execPath, ["--require", probe, cli, ...args], { stdio });
  const seconds = (performance.now() - start) / 1000;
  const expected = args[0] === "replay" ? "PASS" : `${calls} lorem`;
  if (status !== 0 || !readFileSync(output).includes(expected)) throw new Error(`${args[0]} failed, with ${status}.`);
  const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(readFileSync(usage));
  return { seconds, cpuSeconds: (userCPUTime + systemCPUTime) / 1e6, peakMb: (maxRSS * 1024) / 1e6 };
}

writeSession();
writeFileSync(
  probe,
  `process.on("exit", () => require("fs").writeFileSync(${JSON.stringify(usage)}, JSON.stringify(process.resourceUsage())));`,
);
const commands = { replay: ["--", process.execPath, here("../../fixtures/serve.mjs")], mock: [], explain: [] };
console.log(`${calls} calls, ${Math.round(statSync(transcript).size / 1e6)} MB\n`);
const otherVersion = against && addOtherBuild(against);
const cells = ({ seconds, cpuSeconds, peakMb }) =>
  `${seconds.toFixed(1)} (${cpuSeconds.toFixed(1)}) | ${Math.round(peakMb)}`;
const beside = against ? ` ${otherVersion}, seconds | ${otherVersion}, peak MB |` : "";
console.log(`| Command | Seconds (of CPU) | Peak MB |${beside} Under 400 MB${against ? ", and no slower" : ""} |`);
console.log(`|${"---|".repeat(against ? 6 : 4)}`);
for (const [command, rest] of Object.entries(commands)) {
  if (only && only !== command) continue;
  const builds = against ? ["barewire", "other"] : ["barewire"];
  const figures = builds.map((build) => measure(cliOf(build), [command, transcript, ...rest]));
  const [ours, other = ours] = figures;
  const isMet = ours.peakMb < 400 && ours.seconds <= other.seconds;
  console.log(`| \`${command}\` | ${figures.map(cells).join(" | ")} | ${isMet ? "met" : "**missed**"} |`);
}
