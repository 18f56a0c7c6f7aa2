// Times `barewire sqlite` beside dbhub and the floor (floor.mjs), on generated files.
//   npm run bench -- sqlite [--rows 3000000] [--rounds 5] [--http] [--no-scan]
// dbhub needs Node 22.5 or later, and runs on $NODE24. barewire runs on this Node, for which its driver was built.
import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { BAREWIRE, connect, here } from "./client.mjs";
import { ordersFile, selectOrders } from "./orders.mjs";
import { inARow, MACHINE, median, printRow, quantile, sixteenAtOnce, time } from "./timing.mjs";

const { values } = parseArgs({
  options: {
    rows: { type: "string", default: "3000000" },
    rounds: { type: "string", default: "5" },
    http: { type: "boolean", default: false },
    "no-scan": { type: "boolean" },
  },
});
const { http } = values;
const rows = Number(values.rows);
const file = ordersFile(rows);
const dbhubConfig = join(dirname(file), "dbhub.toml");
writeFileSync(
  dbhubConfig,
  `[[sources]]\nid = "shop"\ndsn = "sqlite://${file}"\n[[tools]]\nname = "execute_sql"\nsource = "shop"\nreadonly = true\n`,
);

const ADDRESS = ["--host", "127.0.0.1", "--port", "0"];
const runQuery = (server, sql) => server.call("run_query", { sql, limit: 200 });
const servers = {
  barewire: { command: [...BAREWIRE, file, ...(http ? ["--http", ...ADDRESS] : [])], run: runQuery, scans: true },
  dbhub: {
    command: [
      process.env.NODE24 ?? here("../../.cache/node24/bin/node"),
      here("node_modules/@bytebase/dbhub/dist/index.js"),
      ...["--config", dbhubConfig, "--transport", ...(http ? ["http", ...ADDRESS] : ["stdio"])],
    ],
    run: (server, sql) => server.call("execute_sql", { sql }),
    scans: true,
  },
  ...(!http && { floor: { command: [process.execPath, here("floor.mjs"), file], run: runQuery } }),
};

const SCAN = `SELECT strftime('%Y-%m', created_at) AS month, round(sum(amount)) AS revenue
  FROM orders WHERE status = 'paid' GROUP BY 1 ORDER BY 1`;

async function measureScan(server, scan) {
  const figures = { "monthly revenue scan, ms": await time(scan) };
  let scanning = true;
  const scanned = scan().then(() => {
    scanning = false;
  });
  const pings = [];
  while (scanning) {
    await sleep(10);
    pings.push(await time(() => server.request("ping")));
  }
  await scanned;
  figures["ping during the scan, median, ms"] = median(pings);
  figures["ping during the scan, worst, ms"] = quantile(pings, 1);
  return figures;
}

async function measure({ command, run, scans }) {
  const spawned = performance.now();
  const server = await connect(command, { http });
  // A fast wrong answer must not count.
  const query = async ({ sql, expected }) => {
    const { text } = await run(server, sql);
    if (!text.includes(expected)) throw new Error(`Wrong answer to ${sql}: ${text}`);
    return text;
  };
  const read = (count) => (index) => query(selectOrders(rows, index, count));
  // dbhub takes several times as long on HTTP.
  const calls = http ? 800 : 2000;

  await server.request("tools/list");
  const figures = { "spawn to tools/list, ms": performance.now() - spawned };
  await read(1)(0);
  figures["spawn to first result, ms"] = performance.now() - spawned;
  figures["point query, ms"] = await inARow(calls, read(1));
  figures["200 rows, ms"] = await inARow(calls * 0.3, read(200));
  figures["text of 200 rows, kB"] = Buffer.byteLength(await read(200)(7)) / 1000;
  figures["16 callers with point queries, ms for each"] = await sixteenAtOnce(calls * 3, read(1));
  // The first few thousand calls also pay for compiling the code that they run.
  figures["point query after all those, ms"] = await inARow(calls, read(1));
  // Unlike a lookup by key, this one is also checked for warnings.
  const total = (index) => {
    const customer = `customer ${String(((1 + (index % 200)) * 7919) % 50_021).padStart(5, "0")}`;
    return query({
      sql: `SELECT customer, sum(amount) FROM orders WHERE customer = '${customer}'`,
      expected: customer,
    });
  };
  figures["one customer's total, ms"] = await inARow(calls * 0.2, total);
  if (scans && !values["no-scan"])
    Object.assign(figures, await measureScan(server, () => query({ sql: SCAN, expected: "2025-12" })));
  await server.close();
  return figures;
}

const runs = Object.fromEntries(Object.keys(servers).map((name) => [name, []]));
for (let round = 0; round < Number(values.rounds); round++)
  for (const [name, server] of Object.entries(servers)) runs[name].push(await measure(server));

console.log(`${rows} orders over ${http ? "HTTP" : "stdio"}; ${MACHINE}; medians of ${values.rounds} rounds\n`);
printRow(["", ...Object.keys(runs), "dbhub ÷ barewire"], { isHead: true });
for (const figure of Object.keys(runs.barewire[0])) {
  const cells = Object.values(runs).map((each) => median(each.map((run) => run[figure])));
  printRow([figure, ...cells, cells[1] / cells[0]]);
}
