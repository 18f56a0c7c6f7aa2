// Runs barewire and its peers side by side, and prints a Markdown table.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { cpus } from "node:os";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { addOtherBuild } from "./load/builds.mjs";
import { RUNTIMES } from "./load/hosts.mjs";
import { stopServers } from "./measures.mjs";
import { measure, PACES } from "./rounds.mjs";
import { commands } from "./rows/commands.mjs";
import { extras } from "./rows/extras.mjs";
import { headline } from "./rows/headline.mjs";
import { runtimes } from "./rows/runtimes.mjs";
import { size } from "./rows/size.mjs";
import { reloads } from "./rows/watch.mjs";
import { wide } from "./rows/wide.mjs";
import { PEERS, resultOf, tableOf } from "./table.mjs";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const GROUPS = {
  headline: { heading: "Headline", rows: headline, layout: "everyPeer", pace: PACES.thorough },
  runtimes: { heading: "Other runtimes", rows: runtimes, layout: "bestPeer", pace: PACES.steady, needs: RUNTIMES },
  wide: { heading: "Every feature", rows: wide, layout: "bestPeer", pace: { ...PACES.brisk, coldRounds: 5 } },
  extras: { heading: "What no peer has", rows: extras, layout: "alone", pace: PACES.brisk },
  commands: { heading: "Commands", rows: [...commands, ...reloads], layout: "alone", pace: PACES.brisk },
  size: { heading: "Size", rows: size, layout: "size", pace: PACES.brisk, needs: RUNTIMES },
};
const SERVERS = ["barewire", "floor", ...Object.keys(PEERS)];
/** These have peers and a table of their own. */
const SUITES = ["sqlite", "guards", "live", "transcripts"];
const USAGE = `npm run bench -- [NAME...] [--against DIR] [--servers A,B] [--quick] [--rounds N] [--warm MS] [--profile] [--list]
npm run bench -- ${SUITES.join("|")} [its own flags]

NAME       A group (${Object.keys(GROUPS).join(", ")}), a row, or a pattern such as "http-*". The default is every row.
--against  Also runs the barewire that is built in DIR, such as an earlier release
--servers  Some of ${SERVERS.join(", ")}
--quick    Fewer and shorter rounds, for rough figures
--warm     How long each server works before it is timed
--profile  Runs barewire alone under --cpu-prof, and prints where its time went
--list     Names the rows`;

function stop(message) {
  console.error(message);
  process.exit(2);
}

function install(folder) {
  if (existsSync(`${folder}/package.json`) && !existsSync(`${folder}/node_modules`)) {
    spawnSync("npm ci", { cwd: folder, shell: true, stdio: ["ignore", 2, 2] });
  }
}

const [first, ...others] = process.argv.slice(2);
if (SUITES.includes(first)) {
  install(here(first));
  process.exit(spawnSync(process.execPath, [here(`${first}/run.mjs`), ...others], { stdio: "inherit" }).status ?? 2);
}

const flag = { type: "boolean" };
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    against: { type: "string" },
    servers: { type: "string" },
    rounds: { type: "string" },
    warm: { type: "string" },
    quick: flag,
    profile: flag,
    list: flag,
    help: flag,
  },
});
if (values.help) stop(USAGE);

const everyRow = Object.values(GROUPS).flatMap(({ rows }) => rows);
const named = (name) => {
  const pattern = new RegExp(`^${name.replace(/[^\w*-]/g, "").replaceAll("*", ".*")}$`);
  const found = GROUPS[name]?.rows ?? everyRow.filter((row) => pattern.test(row.name));
  return found.length ? found : stop(`There is no row named ${name}.\n\n${USAGE}`);
};
const chosenRows = positionals.length ? positionals.flatMap(named) : everyRow;
const chosen = values.servers?.split(",") ?? (values.profile ? ["barewire"] : SERVERS);
for (const server of chosen) if (!SERVERS.includes(server)) stop(`There is no server named ${server}.\n\n${USAGE}`);
for (const name of ["rounds", "warm"])
  if (!/^[1-9]\d*$/.test(values[name] ?? "1")) stop(`--${name} takes a whole number.`);
if (values.against && !existsSync(`${values.against}/dist/cli.js`)) stop(`${values.against} has no built barewire.`);
if (values.against && values.profile) stop("--profile runs one build, so it does not go with --against.");
if (values.list) {
  for (const { name, title } of chosenRows) console.log(`${name.padEnd(32)}${title}`);
  process.exit(0);
}
const otherVersion = values.against && addOtherBuild(values.against);

async function printRow(row, table, pace) {
  const profile = values.profile && (await import("./profile.mjs")).profileOf(row.name);
  const servers = row.servers.filter((server) => chosen.includes(server));
  const isWhole = servers.length === row.servers.length;
  if (otherVersion && !(row.isNew && otherVersion === "0.1.0")) servers.unshift("other");
  const options = {
    keepsEveryPeer: headline.includes(row),
    nodeFlags: profile?.nodeFlags ?? [],
    rounds: values.rounds && Number(values.rounds),
  };
  console.log(table.line(resultOf(row, await measure(row, servers, pace, options), isWhole)));
  if (!profile) return;
  await stopServers();
  profile.print();
}

// Leaving by process.exit stops the servers and removes their copies.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));
install(here("."));
console.log(`Node ${process.version}, ${cpus().length} cores of ${cpus()[0].model}. Medians of interleaved rounds.`);
for (const group of Object.values(GROUPS)) {
  const rows = group.rows.filter((row) => chosenRows.includes(row));
  if (rows.length === 0) continue;
  if (group.needs) install(group.needs);
  const table = tableOf(group.layout, otherVersion);
  const pace = { ...(values.quick ? PACES.quick : group.pace), ...(values.warm && { warmMs: Number(values.warm) }) };
  const start = performance.now();
  console.log(`\n## ${group.heading}\n\n${table.head}`);
  for (const row of rows) {
    await printRow(row, table, pace).catch((error) => {
      console.error(`${row.name} failed:`, error);
      process.exitCode = 1;
      return stopServers();
    });
  }
  await stopServers();
  console.error(`\n${group.heading} took ${Math.round((performance.now() - start) / 1000)} s.`);
}
