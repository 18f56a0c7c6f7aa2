// What it costs never to lock: queries on a closed file, a live WAL file and a busy rollback file.
//   node bench/sqlite/live.mjs [--rows 3000000] [--cli path/to/another/cli.js] [-- flags for the server]
// The writer has no busy timeout. Every answer is checked.
import { fork } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import Database from "better-sqlite3";
import { connect, here } from "./client.mjs";
import { ordersFile } from "./orders.mjs";
import { MACHINE, median, printRow } from "./timing.mjs";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    rows: { type: "string", default: "3000000" },
    cli: { type: "string", default: here("../../dist/cli.js") },
    write: { type: "string" },
    every: { type: "string" },
  },
});
const rows = Number(values.rows);

const CASES = [
  { name: "closed", journal: "delete" },
  { name: "live WAL, 50 commits a second", journal: "wal", every: 20 },
  { name: "live WAL, 1,000 commits a second", journal: "wal", every: 1 },
  { name: "rollback, a commit a second", journal: "delete", every: 1000 },
  { name: "rollback, 50 commits a second", journal: "delete", every: 20 },
];
const SCAN = "SELECT count(*), sum(amount) FROM orders WHERE status <> ''";

function write(file) {
  const database = new Database(file, { timeout: 0 });
  const update = database.prepare("UPDATE orders SET amount = amount + 1 WHERE id = ?");
  const counts = { writes: 0, failed: 0 };
  const commit = () => {
    try {
      update.run(1 + ((++counts.writes * 104_729) % rows));
    } catch {
      counts.failed++;
    }
  };
  commit();
  setInterval(commit, Number(values.every));
  process.on("message", () => process.send(counts, () => process.exit()));
  process.send("ready");
}

async function measure({ journal, every }, folder) {
  const file = join(folder, "orders.db");
  copyFileSync(ordersFile(rows), file);
  new Database(file).exec(`PRAGMA journal_mode = ${journal}; PRAGMA user_version = 1`).close();
  const writer = every && fork(fileURLToPath(import.meta.url), ["--write", file, "--every", every, "--rows", rows]);
  if (writer) await once(writer, "message");
  const server = await connect([process.execPath, values.cli, "sqlite", file, ...positionals]);
  /** Milliseconds, or the kind of error. */
  const time = async (sql, expected) => {
    const started = performance.now();
    const { isError, content, structuredContent } = await server.request("tools/call", {
      name: "run_query",
      arguments: { sql },
    });
    if (isError) return content[0].text.split(":")[0];
    if (structuredContent.rows[0][0] !== expected) throw new Error(`Wrong answer: ${content[0].text}`);
    return performance.now() - started;
  };
  const lookUp = async (calls, pause) => {
    const times = [];
    for (let index = 0; index < calls; index++) {
      if (pause) await sleep(pause);
      const id = 1 + ((index * 7919) % rows);
      times.push(await time(`SELECT * FROM orders WHERE id = ${id}`, id));
    }
    return times.find((each) => typeof each === "string") ?? median(times);
  };
  await sleep(500);
  const figures = [await lookUp(1), await lookUp(3000), await lookUp(5, 1100), await time(SCAN, rows)];
  await server.close();
  if (!writer) return [...figures, ""];
  writer.send("stop");
  const [{ writes, failed }] = await once(writer, "message");
  return [...figures, `${failed} of ${writes}`];
}

if (values.write) write(values.write);
else {
  console.log(`${Math.round(statSync(ordersFile(rows)).size / 1e6)} MB; ${MACHINE}\n`);
  const columns = ["First lookup, ms", "Lookups in a row, ms", "A lookup a second, ms", "Scan, ms", "Failed writes"];
  printRow(["File", ...columns], { isHead: true });
  for (const each of CASES) {
    const folder = mkdtempSync(join(tmpdir(), "barewire-bench-"));
    try {
      printRow([each.name, ...(await measure(each, folder))]);
    } finally {
      rmSync(folder, { recursive: true });
    }
  }
}
