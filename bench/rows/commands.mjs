// Each command, from spawn to exit.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { cliOf, fileOf } from "../load/builds.mjs";
import { env, printed } from "../load/hosts.mjs";
import { startIssuer } from "../load/issuer.mjs";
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
const codexSettings = (count) =>
  Array.from({ length: count }, (_, n) => `# Server ${n}\n[mcp_servers.s${n}]\ncommand = "node"\n`).join("\n");
const reportOn = (count) =>
  spawnSync(process.execPath, [cliOf("barewire"), "check", "--json", ...target(count)], { env }).stdout;

/** A server behind OAuth and its issuer, both in this process. */
async function signIn() {
  const [barewire, { createListener }, { bearerAuth, oauth }] = await Promise.all(
    ["barewire", "barewire/node", "barewire/guards"].map((entry) => import(entry)),
  );
  const site = createServer();
  await once(site.listen(0, "127.0.0.1").unref(), "listening");
  const resource = `http://127.0.0.1:${site.address().port}/mcp`;
  const { issuer } = await startIssuer(resource);
  site.on("request", createListener(barewire.createServer(info), { auth: bearerAuth(oauth({ issuer, resource })) }));
  return {
    args: ["login", resource, "--client-credentials", "--client-id", "bench", "--issuer", issuer],
    variables: { BAREWIRE_CLIENT_SECRET: "bench", BAREWIRE_SIGN_IN_DIR: "sign-ins" },
    prints: "Signed in",
  };
}

const CALLS = [1000, 10_000];

// Name, what is counted, the sizes, and the job for a size. Each job must exit with 0, and print `prints`.
// One that goes on serving is timed until it prints `ready`.
const COMMANDS = [
  ["--version", "", [0], () => ({ args: ["--version"], prints: "." })],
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

/** Those that 0.1.0 lacks. */
const NEW_COMMANDS = [
  [
    "check --revision all",
    "tools",
    [10, 100],
    (n) => ({ args: ["check", "--revision", "all", ...target(n)], prints: "2024-11-05" }),
  ],
  [
    "check --baseline",
    "tools",
    [10, 1000],
    (n) => ({
      files: { "report.json": reportOn(n) },
      args: ["check", "--baseline", "report.json", ...target(n)],
      prints: "passed",
    }),
  ],
  ["diff", "tools", [10, 1000], (n) => ({ args: ["diff", ...target(n), ...target(n + 1)], prints: `tool_${n}` })],
  [
    "install codex",
    "other servers",
    [10, 1000],
    (n) => ({
      files: { "config.toml": codexSettings(n) },
      args: ["install", "codex", "--file", "config.toml", "--name", "bench", ...target()],
      prints: "bench",
    }),
  ],
  ["login", "", [0], signIn],
  ["inspect", "tools", [10, 1000], (n) => ({ args: ["inspect", "--no-open", ...target(n)], ready: /Inspect the/ })],
  ["learn", "", [0], () => ({ args: ["learn", "--html", "learn.html"], prints: "learn.html" })],
];

async function time({ args, files = {}, input = "", prints = "", ready, variables }) {
  const cwd = mkdtempSync(join(tmpdir(), "barewire-bench-"));
  try {
    for (const [name, content] of Object.entries(files)) writeFileSync(join(cwd, name), content);
    const start = performance.now();
    const child = spawn(process.execPath, args, { cwd, env: { ...env, ...variables } });
    const closed = once(child, "close");
    child.stdin.end(input);
    if (ready) {
      await printed(child, ready);
      const ms = performance.now() - start;
      child.kill("SIGINT");
      await closed;
      return [ms];
    }
    const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), closed]);
    const ms = performance.now() - start;
    if (status !== 0 || !(stdout + stderr).includes(prints))
      throw new Error(`Status ${status}: ${stdout.slice(-800)}${stderr.slice(-800)}`);
    return [ms];
  } finally {
    rmSync(cwd, { recursive: true });
  }
}

const rowsOf = (table, isNew) =>
  table.flatMap(([command, counted, sizes, jobOf]) =>
    sizes.map((size) => ({
      name: `cli ${command} ${size || ""}`.match(/\w+/g).join("-"),
      title: `\`barewire ${command}\`${size ? `, ${size.toLocaleString("en")} ${counted}` : ""}`,
      unit: "ms",
      servers: ["barewire"],
      cold: true,
      isNew,
      async open(build, { nodeFlags }) {
        const job = await jobOf(size);
        return { sample: () => time({ ...job, args: [...nodeFlags, cliOf(build), ...job.args] }) };
      },
    })),
  );

const nodeAlone = {
  name: "cli-node",
  title: "A Node that does nothing",
  servers: ["barewire"],
  ...repeated("ms", () => time({ args: ["--eval", ""] })),
};

export const commands = [nodeAlone, ...rowsOf(COMMANDS, false), ...rowsOf(NEW_COMMANDS, true)];
