// Times `barewire sqlite` beside dbhub over stdio, on a generated file.
//   npm run bench -- sqlite [--rows 3000000] [--rounds 5]
// dbhub needs Node 22.5 or later, and runs on $NODE24. barewire runs on this Node, for which its driver was built.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { cpus } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { ordersFile } from "./orders.mjs";

// Clients start servers without it, and Node 20 alone would spend 35 ms reading the certificates.
delete process.env.NODE_EXTRA_CA_CERTS;

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const { values } = parseArgs({
  options: { rows: { type: "string", default: "3000000" }, rounds: { type: "string", default: "5" } },
});
const rows = Number(values.rows);
const file = ordersFile(rows);
const dbhubConfig = join(dirname(file), "dbhub.toml");
writeFileSync(
  dbhubConfig,
  `[[sources]]\nid = "shop"\ndsn = "sqlite://${file}"\n[[tools]]\nname = "execute_sql"\nsource = "shop"\nreadonly = true\n`,
);

const servers = {
  barewire: {
    command: [process.execPath, here("../../dist/cli.js"), "sqlite", file],
    call: (sql) => ({ name: "run_query", arguments: { sql, limit: 200 } }),
  },
  dbhub: {
    command: [
      process.env.NODE24 ?? here("../../.cache/node24/bin/node"),
      here("node_modules/@bytebase/dbhub/dist/index.js"),
      ...["--transport", "stdio", "--config", dbhubConfig],
    ],
    call: (sql) => ({ name: "execute_sql", arguments: { sql } }),
  },
};

const SCAN = `SELECT strftime('%Y-%m', created_at) AS month, round(sum(amount)) AS revenue
  FROM orders WHERE status = 'paid' GROUP BY 1 ORDER BY 1`;

const quantile = (numbers, share) => numbers.toSorted((a, b) => a - b)[Math.floor((numbers.length - 1) * share)];

async function time(work) {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

async function measure({ command: [program, ...args], call }) {
  const spawned = performance.now();
  const child = spawn(program, args, { stdio: ["pipe", "pipe", "ignore"] });
  const waiting = new Map();
  let lastId = 0;
  createInterface(child.stdout).on("line", (line) => {
    const message = JSON.parse(line);
    waiting.get(message.id)?.(message);
    waiting.delete(message.id);
  });
  const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const request = (method, params) =>
    new Promise((resolve) => {
      waiting.set(++lastId, resolve);
      send({ id: lastId, method, params });
    });
  // A fast wrong answer must not count.
  const query = async (sql, expected) => {
    const reply = await request("tools/call", call(sql));
    const text = reply.result?.content.map((part) => part.text).join("");
    if (!text?.includes(expected) || reply.result.isError) throw new Error(`Wrong answer: ${JSON.stringify(reply)}`);
    return text;
  };
  const readOrders = (index, count) => {
    const last = 200 + ((index * 104_729) % (rows - 200));
    const filter = count === 1 ? `= ${last}` : `BETWEEN ${last - count + 1} AND ${last}`;
    return query(`SELECT * FROM orders WHERE id ${filter}`, String(last));
  };
  const median = async (calls, count) => {
    const times = [];
    for (let index = 0; index < calls; index++) times.push(await time(() => readOrders(index, count)));
    return quantile(times.slice(calls / 4), 0.5);
  };

  const clientInfo = { name: "bench", version: "1" };
  await request("initialize", { protocolVersion: "2025-11-25", capabilities: {}, clientInfo });
  send({ method: "notifications/initialized" });
  await request("tools/list");
  const figures = { "spawn to tools/list, ms": performance.now() - spawned };
  await readOrders(0, 1);
  figures["spawn to first result, ms"] = performance.now() - spawned;
  figures["point query, ms"] = await median(2000, 1);
  figures["200 rows, ms"] = await median(600, 200);
  figures["text of 200 rows, kB"] = Buffer.byteLength(await readOrders(7, 200)) / 1000;
  figures["monthly revenue scan, ms"] = await time(() => query(SCAN, "2025-12"));
  let scanning = true;
  const scan = query(SCAN, "2025-12").then(() => {
    scanning = false;
  });
  const pings = [];
  while (scanning) {
    await sleep(10);
    pings.push(await time(() => request("ping")));
  }
  await scan;
  figures["ping during the scan, median, ms"] = quantile(pings, 0.5);
  figures["ping during the scan, worst, ms"] = quantile(pings, 1);
  child.kill();
  await once(child, "exit");
  return figures;
}

const runs = { barewire: [], dbhub: [] };
const bareNode = [];
for (let round = 0; round < Number(values.rounds); round++) {
  bareNode.push(await time(() => once(spawn(process.execPath, ["-e", "0"]), "exit")));
  for (const [name, server] of Object.entries(servers)) runs[name].push(await measure(server));
}

console.log(`${rows} orders; ${cpus().length} × ${cpus()[0].model}; medians of ${values.rounds} rounds`);
console.log(`Node ${process.version} alone starts and ends in ${quantile(bareNode, 0.5).toFixed(0)} ms\n`);
console.log("| | barewire | dbhub | dbhub ÷ barewire |\n|---|---|---|---|");
for (const figure of Object.keys(runs.barewire[0])) {
  const [ours, theirs] = Object.values(runs).map((each) =>
    quantile(
      each.map((run) => run[figure]),
      0.5,
    ),
  );
  const cells = [ours, theirs, theirs / ours].map((number) => Number(number.toPrecision(3)));
  console.log(`| ${figure} | ${cells.join(" | ")} |`);
}
