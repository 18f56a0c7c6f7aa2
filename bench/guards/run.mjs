// What the guards cost over HTTP: `node bench/guards/run.mjs [SECONDS_A_ROUND]`. Exits with 1 below the goal.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { createKey } from "barewire/guards";
import { startIssuer } from "../load/issuer.mjs";
import { links } from "../load/links.mjs";
import { expect, median } from "../measures.mjs";

const GOAL = 0.7;
const ROUNDS = 9;
const CONNECTIONS = 32;
const roundMs = Number(process.argv[2] ?? 0.5) * 1000;
const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const folder = mkdtempSync(join(tmpdir(), "barewire-bench-"));

async function credentials() {
  const { key, sha256 } = createKey();
  const resource = "https://mcp.example.com/mcp";
  const { issuer, jwt } = await startIssuer(resource);
  const opaque = { token: "opaque-000000000", issuer, resource, introspection: { clientId: "a", clientSecret: "b" } };
  return {
    unguarded: {},
    "API key": { token: key, keys: [{ name: "bench", sha256, scopes: ["sums"] }] },
    JWT: { token: jwt, issuer, resource },
    "opaque token": opaque,
    // The issuer is asked about each of these, so this one is not held to the goal.
    "a new opaque token for each call": { ...opaque, isNewEachTime: true },
  };
}

function callIn(era) {
  const params = { name: "add", arguments: { a: 1, b: 2 } };
  if (era === "legacy") return { params, headers: "mcp-protocol-version: 2025-06-18\r\n" };
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
  };
  const headers = "mcp-protocol-version: 2026-07-28\r\nmcp-method: tools/call\r\nmcp-name: add\r\n";
  return { params: { ...params, _meta }, headers };
}

async function start(era, name, { token, isNewEachTime, ...setup }) {
  const auditFile = join(folder, `${era} ${name}.jsonl`);
  const argv = ["--require", here("../load/probe.cjs"), here("server.mjs"), JSON.stringify({ ...setup, auditFile })];
  const child = spawn(process.execPath, argv, { stdio: ["pipe", "pipe", "inherit", "ipc"] });
  let onReply;
  let total = 0;
  const receive = (json) => {
    expect(JSON.parse(json).result.content[0].text, "3");
    total++;
    onReply();
  };
  const fail = (error) => {
    throw error;
  };
  const link = await links.http({ child, receive, fail });
  const { params, headers } = callIn(era);
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params });
  const text = link.frame(body, token ? `authorization: Bearer ${token}\r\n${headers}` : headers);
  let serial = 100_000_000;
  const write = () => link.write(isNewEachTime ? text.replace("000000000", ++serial) : text);
  async function cpuSeconds() {
    child.send("usage");
    return (await once(child, "message"))[0].cpuSeconds;
  }
  return {
    name,
    isJudged: !isNewEachTime,
    rounds: [],
    async sample() {
      const [cpuBefore, doneBefore, began] = [await cpuSeconds(), total, performance.now()];
      await new Promise((resolve) => {
        let open = CONNECTIONS;
        onReply = () => (performance.now() - began < roundMs ? write() : --open || resolve());
        for (let lane = 0; lane < CONNECTIONS; lane++) write();
      });
      link.rest();
      const done = total - doneBefore;
      return { byClock: (done * 1000) / (performance.now() - began), byCpu: done / ((await cpuSeconds()) - cpuBefore) };
    },
    close() {
      link.close();
      child.kill();
      if (token) expect(readFileSync(auditFile, "latin1").split("\n").length - 1, 2 * total);
    },
  };
}

const setups = Object.entries(await credentials());
console.log(
  "| Era | Guards | Calls a second | Of unguarded | Per CPU second | Of unguarded |\n|---|---|--:|--:|--:|--:|",
);
for (const era of ["legacy", "modern"]) {
  const servers = await Promise.all(setups.map(([name, setup]) => start(era, name, setup)));
  for (const server of [...servers, ...servers, ...servers]) await server.sample();
  // In turns, so that a busy moment of the machine falls on all of them.
  for (let round = 0; round < ROUNDS; round++) for (const server of servers) server.rounds.push(await server.sample());
  for (const { name, isJudged, rounds, close } of servers) {
    const share = (by) => median(rounds.map((round, index) => round[by] / servers[0].rounds[index][by]));
    const cells = (by) => `${Math.round(median(rounds.map((round) => round[by])))} | ${Math.round(share(by) * 100)}%`;
    console.log(`| ${era} | ${name} | ${cells("byClock")} | ${cells("byCpu")} |`);
    if (isJudged && share("byClock") < GOAL) process.exitCode = 1;
    close();
  }
}
rmSync(folder, { recursive: true });
