// Each command, from spawn to exit. The floor is a Node that does nothing.
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { cliOf, fileOf } from "../load/builds.mjs";
import { env } from "../load/hosts.mjs";
import { repeated } from "../measures.mjs";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const lines = (values) => values.map((value) => `${JSON.stringify(value)}\n`).join("");
const target = (count) => ["--", process.execPath, fileOf("barewire"), JSON.stringify({ transport: "stdio", count })];

const info = { name: "bench", version: "1.0.0" };
const protocolVersion = "2025-11-25";
const exchange = (id, method, params, result) => [
  { client: { jsonrpc: "2.0", id, method, params } },
  { server: { jsonrpc: "2.0", id, result } },
];

/** A transcript of so many calls, and the client's side of it. */
function session(calls) {
  const steps = [
    ...exchange(
      0,
      "initialize",
      { protocolVersion, capabilities: {}, clientInfo: info },
      { protocolVersion, capabilities: { tools: {}, logging: {} }, serverInfo: info },
    ),
    { client: { jsonrpc: "2.0", method: "notifications/initialized" } },
    ...Array.from({ length: calls }, (_, a) =>
      exchange(
        a + 1,
        "tools/call",
        { name: "add", arguments: { a, b: 1 } },
        { content: [{ type: "text", text: `${a + 1}` }] },
      ),
    ).flat(),
  ];
  return {
    files: { "session.jsonl": lines([{ transcript: 1 }, ...steps]) },
    input: lines(steps.flatMap(({ client }) => client ?? [])),
  };
}

const answers = (calls) => ({ ...session(calls), prints: `"text":"${calls}"` });
const settings = (count) =>
  JSON.stringify(
    { mcpServers: Object.fromEntries(Array.from({ length: count }, (_, n) => [`s${n}`, { command: "node" }])) },
    null,
    2,
  );
const CALLS = [1000, 10_000];

// Name, what is counted, the sizes, and the job for a size. Each job must exit with 0, and print `prints`.
const COMMANDS = [
  ["version", "", [0], () => ({ args: ["--version"], prints: "." })],
  ["init", "", [0], () => ({ args: ["init", "project"], prints: "project" })],
  [
    "run",
    "",
    [0],
    () => ({ ...session(0), args: ["run", here("../../examples/everything/server.ts")], prints: "serverInfo" }),
  ],
  ["sqlite", "", [0], () => ({ ...session(0), args: ["sqlite", "--demo"], prints: "serverInfo" })],
  ["call", "tools", [10, 1000], (n) => ({ args: ["call", "add", "a=2", "b=40", ...target(n)], prints: "42" })],
  ["check", "tools", [10, 100], (n) => ({ args: ["check", ...target(n)], prints: "passed" })],
  [
    "install",
    "other servers",
    [10, 1000],
    (n) => ({
      files: { "mcp.json": settings(n) },
      args: ["install", "cursor", "--file", "mcp.json", "--name", "bench", ...target()],
      prints: "bench",
    }),
  ],
  ["record", "calls", CALLS, (n) => ({ ...answers(n), args: ["record", "out.jsonl", ...target()] })],
  [
    "replay",
    "calls",
    CALLS,
    (n) => ({ files: session(n).files, args: ["replay", "session.jsonl", ...target()], prints: "passed" }),
  ],
  ["mock", "calls", CALLS, (n) => ({ ...answers(n), args: ["mock", "session.jsonl"] })],
  [
    "explain",
    "calls",
    CALLS,
    (n) => ({ files: session(n).files, args: ["explain", "session.jsonl"], prints: "tools/call" }),
  ],
];

function time({ args, files = {}, input = "", prints = "" }) {
  const cwd = mkdtempSync(join(tmpdir(), "barewire-bench-"));
  try {
    for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
    const start = performance.now();
    const { status, stdout, stderr } = spawnSync(process.execPath, args, {
      cwd,
      env,
      input,
      encoding: "utf8",
      maxBuffer: 2 ** 30,
    });
    const ms = performance.now() - start;
    if (status !== 0 || !stdout.includes(prints))
      throw new Error(`Status ${status}: ${stdout.slice(-800)}${stderr.slice(-800)}`);
    return [ms];
  } finally {
    rmSync(cwd, { recursive: true });
  }
}

export const commands = COMMANDS.flatMap(([command, counted, sizes, jobOf]) =>
  sizes.map((size) => ({
    name: `cli-${command}${size ? `-${size}` : ""}`,
    title: `\`barewire ${command === "version" ? "--version" : command}\`${size ? `, ${size} ${counted}` : ""}`,
    servers: command === "version" ? ["barewire", "floor"] : ["barewire"],
    ...repeated("ms", (server, { nodeFlags }) => {
      if (server === "floor") return time({ args: ["--eval", ""] });
      const job = jobOf(size);
      return time({ ...job, args: [...nodeFlags, cliOf(server), ...job.args] });
    }),
  })),
);
