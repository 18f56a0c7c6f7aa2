// What `--hide` and a second file cost, on a small file and a large one.
//   node bench/sqlite/options.mjs [--rows 3000000]
// Every answer is checked.
import { copyFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import Database from "better-sqlite3";
import { barewire } from "./client.mjs";
import { ordersFile, selectOrders } from "./orders.mjs";
import { inARow, MACHINE, printRow, sixteenAtOnce, time } from "./timing.mjs";

const { values } = parseArgs({ options: { rows: { type: "string", default: "3000000" } } });

const folder = mkdtempSync(join(tmpdir(), "barewire-bench-"));
const [shop, crm] = [join(folder, "shop.db"), join(folder, "crm.db")];
const CASES = {
  "one file": [shop],
  "two files": [shop, crm],
  "a small table hidden": [shop, "--hide", "sessions"],
  "a column of a small table hidden": [shop, "--hide", "sessions.token"],
  "a column of the orders hidden": [shop, "--hide", "orders.customer"],
};

async function measure(args, rows, owner) {
  const spawned = performance.now();
  const server = await barewire(...args);
  const query = async ({ sql, expected }) => {
    const { text } = await server.call("run_query", { sql });
    if (!text.includes(expected)) throw new Error(`Wrong answer to ${sql}: ${text}`);
  };
  const lookUp = (index) => query(selectOrders(rows, index));
  await lookUp(0);
  const figures = [performance.now() - spawned, await inARow(1000, lookUp), await sixteenAtOnce(3000, lookUp)];
  const status = crypto.randomUUID();
  owner.prepare("UPDATE orders SET status = ? WHERE id = 1").run(status);
  figures.push(await time(() => query({ sql: "SELECT status FROM orders WHERE id = 1", expected: status })));
  await server.close();
  return figures;
}

console.log(`${MACHINE}\n`);
const columns = ["Spawn to first result", "Point query", "16 callers, for each", "Point query after a commit"];
printRow(["Orders", "Served with", ...columns.map((column) => `${column}, ms`)], { isHead: true });
try {
  new Database(crm).exec("CREATE TABLE people (id INTEGER PRIMARY KEY, name TEXT)").close();
  for (const rows of [3000, Number(values.rows)]) {
    copyFileSync(ordersFile(rows), shop);
    const owner = new Database(shop).exec(`PRAGMA synchronous = OFF;
      CREATE TABLE sessions (id INTEGER PRIMARY KEY, token TEXT); INSERT INTO sessions VALUES (1, 'secret')`);
    await sleep(50);
    for (const [name, args] of Object.entries(CASES))
      printRow([rows.toLocaleString("en"), name, ...(await measure(args, rows, owner))]);
    owner.close();
  }
} finally {
  rmSync(folder, { recursive: true });
}
