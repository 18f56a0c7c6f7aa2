import { cpSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { root } from "../support/paths.ts";
import {
  alive,
  createFile,
  ENDLESS,
  errorText,
  eventually,
  refusal,
  SHOP,
  scratch,
  serve,
  serveLimited,
} from "./support.ts";

describe("a start that cannot work", () => {
  test("names the absolute path and the cause, and creates nothing", () => {
    const cwd = scratch();
    mkdirSync(join(cwd, "folder"));
    writeFileSync(join(cwd, "notes.txt"), "id,customer\n");
    for (const [name, cause] of [
      ["shpo.db", "The database file does not exist."],
      ["folder", "The database path is a folder, not a file."],
      ["notes.txt", "The file is not a SQLite database, or it is encrypted."],
    ])
      expect(refusal([name], { cwd })).toBe(`barewire: Cannot serve ${join(cwd, name)}: ${cause}\n`);
    expect(readdirSync(cwd, { recursive: true })).toEqual(["folder", "notes.txt"]);
  });

  test.each([
    [[], "Give a database file"],
    [["a.db", "--demo"], "The demo cannot be served together with a file"],
    [["--demo", "--timeout", "soon"], "--timeout takes a positive number"],
  ])("explains the arguments %j", (args, message) => {
    expect(refusal(args)).toContain(message);
  });

  test("says how to install the driver, or rebuild it", () => {
    const folder = scratch();
    const program = join(folder, "dist/cli.js");
    const driver = join(folder, "node_modules/better-sqlite3");
    cpSync(`${root}dist`, join(folder, "dist"), { recursive: true, filter: (path) => !path.endsWith("types") });
    cpSync(`${root}package.json`, join(folder, "package.json"));
    mkdirSync(join(folder, "node_modules"));
    for (const name of readdirSync(`${root}node_modules`).filter((name) => name !== "better-sqlite3"))
      symlinkSync(`${root}node_modules/${name}`, join(folder, "node_modules", name));
    const start = () => refusal(["--demo"], { program, env: { ...process.env, NODE_PATH: "" } });
    expect(start()).toMatch(/^barewire: .* is not installed.* Run: npm install better-sqlite3\n$/);
    // As `npm install --ignore-scripts` leaves it.
    for (const part of ["package.json", "lib"])
      cpSync(`${root}node_modules/better-sqlite3/${part}`, join(driver, part), { recursive: true });
    expect(start()).toMatch(/^barewire: .* cannot load its compiled addon.* Run: npm rebuild better-sqlite3\n$/);
  });
});

test("a file name is never read as a URI", async () => {
  const file = createFile(SHOP, "wal", join(scratch(), "50% #1 订单?mode=rwc.db"));
  expect(await (await serve([file])).rows("SELECT count(*) FROM orders")).toEqual([[3]]);
});

test("the demo is the same made-up shop in every process", async () => {
  const server = await serve(["--demo"]);
  const facts = `SELECT count(*), min(created_at) >= '2025', max(created_at) < '2026', group_concat(DISTINCT status ORDER BY status),
    max(customer GLOB '[一-龥]*'), max(customer GLOB '[A-Z]*'), sum(amount) FROM orders`;
  const rows = await server.rows(facts);
  expect(rows).toEqual([[3000, 1, 1, "paid,pending,refunded", 1, 1, expect.any(Number)]]);
  server.startQuery(ENDLESS);
  expect(await server.rows(facts)).toEqual(rows);
  await server.stop();
});

test.each([
  ["SIGKILL", (child) => child.kill("SIGKILL")],
  ["SIGTERM", (child) => child.kill("SIGTERM")],
  ["the end of its input", (child) => child.stdin.end()],
])("no child, busy or idle, outlives a server ended by %s", async (how, end) => {
  const server = await serve(["--demo", "--timeout", how === "SIGKILL" ? "600" : "0.7"]);
  const endless = server.startQuery(ENDLESS);
  await server.rows("SELECT 1");
  await Promise.race([endless.progressed, endless.reply]);
  const pids = server.children().map(({ pid }) => pid);
  expect(pids).not.toEqual([]);
  end(server.child);
  await server.exited;
  await eventually(() => alive(pids)).toEqual([]);
});

test("a killed child costs only its own query", async () => {
  const server = await serveLimited({ processes: 1 });
  await server.rows("SELECT 1");
  const endless = server.startQuery(ENDLESS);
  const next = server.rows("SELECT 2");
  await server.request("ping");
  for (const { pid } of server.children()) process.kill(pid, "SIGKILL");
  expect(errorText((await endless.reply).result)).toMatch(/^Unavailable: .*SIGKILL/);
  expect(await next).toEqual([[2]]);
});

test("a full queue refuses at once, and a cancelled wait frees its place", async () => {
  const server = await serveLimited({ processes: 1, queue: 1, timeoutSeconds: 600 });
  const [running, waiting] = [server.startQuery(ENDLESS), server.startQuery(ENDLESS)];
  expect(errorText(await server.query("SELECT 1"))).toMatch(/^Busy: 2 queries are already/);
  waiting.cancel();
  const next = server.rows("SELECT 2");
  running.cancel();
  expect(await next).toEqual([[2]]);
});
