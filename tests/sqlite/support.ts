import { execFileSync, spawn, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import Sqlite from "better-sqlite3";
import { afterAll, expect } from "vitest";
import { cli } from "../support/paths.ts";

export const ENDLESS = "WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n";
/** Holds a read lock for as long as it runs. */
export const ENDLESS_READ = `${ENDLESS}, orders`;
export const SHOP = `
  CREATE TABLE orders (id INTEGER PRIMARY KEY, customer TEXT NOT NULL, amount REAL, status TEXT DEFAULT 'pending');
  INSERT INTO orders VALUES (1, '张伟', 10.5, 'paid'), (2, 'Ann', 20, 'paid'), (3, 'Ann', 5, 'pending');`;

const cleanups = [];
afterAll(async () => {
  for (const cleanup of cleanups.reverse()) await cleanup();
});

export const eventually = (read) => expect.poll(read, { timeout: 30_000, interval: 20 });

export function scratch() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "barewire-sqlite-")));
  cleanups.push(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function createFile(sql = SHOP, journal = "delete", file = join(scratch(), "shop.db")) {
  const database = new Sqlite(file);
  database.unsafeMode().exec(`PRAGMA synchronous = OFF; PRAGMA journal_mode = ${journal}; ${sql}`).close();
  return file;
}

/** The program that owns the file. To the server, this is another process. */
export function owner(file, options = {}) {
  const database = new Sqlite(file, options);
  cleanups.push(() => database.close());
  return database.exec("PRAGMA synchronous = OFF");
}

/** The name and hash of each file in a folder. */
export function contents(folder) {
  const hash = (name) =>
    createHash("sha1")
      .update(readFileSync(join(folder, name)))
      .digest("hex");
  return Object.fromEntries(readdirSync(folder).map((name) => [name, hash(name)]));
}

/** Processes that have not ended, as `{ pid, parent }`. */
export function processes() {
  return execFileSync("ps", ["-A", "-o", "pid=,ppid=,stat="], { encoding: "utf8" })
    .trim()
    .split("\n")
    .map((line) => line.trim().split(/\s+/))
    .filter(([, , state]) => !state.startsWith("Z"))
    .map(([pid, parent]) => ({ pid: Number(pid), parent: Number(parent) }));
}

export const alive = (pids) => processes().filter(({ pid }) => pids.includes(pid));

/** For a start that must fail. */
export function refusal(args, { program = cli, ...options } = {}) {
  const run = spawnSync(process.execPath, [program, "sqlite", ...args], { encoding: "utf8", input: "", ...options });
  expect(run).toMatchObject({ status: 2, stdout: "" });
  return run.stderr;
}

/** The requests of a client, over any way of sending lines. Pass each line that arrives to `receive`. */
export function speak(send) {
  const waiting = new Map();
  let lastId = 0;
  const write = (message) => send(JSON.stringify({ jsonrpc: "2.0", ...message }));
  const start = (method, params) => {
    const id = ++lastId;
    const [reply, progressed] = ["reply", "progress"].map(
      (kind) => new Promise((resolve) => waiting.set(`${kind}${id}`, resolve)),
    );
    write({ id, method, params: method === "tools/call" ? { ...params, _meta: { progressToken: id } } : params });
    return { reply, progressed, cancel: () => write({ method: "notifications/cancelled", params: { requestId: id } }) };
  };
  const request = async (method, params) => {
    const { result, error } = await start(method, params).reply;
    return result ?? { error };
  };
  const call = (name, args = {}) => request("tools/call", { name, arguments: args });
  const clientInfo = { name: "test", version: "1" };
  return {
    receive(line) {
      const message = JSON.parse(line);
      if (message.id !== undefined) waiting.get(`reply${message.id}`)(message);
      else waiting.get(`progress${message.params.progressToken}`)(message.params);
    },
    initialize: () => request("initialize", { protocolVersion: "2025-11-25", capabilities: {}, clientInfo }),
    start,
    request,
    call,
    query: (sql, limit = undefined) => call("run_query", { sql, limit }),
    startQuery: (sql) => start("tools/call", { name: "run_query", arguments: { sql } }),
    async rows(sql) {
      const result = await call("run_query", { sql });
      return result.structuredContent?.rows ?? result;
    },
    read: (uri) => request("resources/read", { uri }),
  };
}

/** A real `barewire sqlite` process. */
export async function serve(args, options = {}) {
  const child = spawn(process.execPath, [cli, "sqlite", ...args], options);
  const exited = once(child, "exit");
  const client = speak((line) => child.stdin.write(`${line}\n`));
  createInterface(child.stdout).on("line", client.receive);
  let log = "";
  child.stderr.on("data", (chunk) => {
    log += chunk;
  });
  const stop = () => {
    child.kill("SIGKILL");
    return exited;
  };
  cleanups.push(stop);
  child.stdin.on("error", () => {});
  if (Array.isArray(await Promise.race([client.initialize(), once(child, "close")]))) throw new Error(log);
  const children = () => processes().filter(({ parent }) => parent === child.pid);
  return { ...client, child, exited, stop, children, log: () => log };
}

export function serveLimited(limits, sql = SHOP) {
  const config = join(scratch(), "limits.json");
  writeFileSync(config, JSON.stringify({ database: createFile(sql), limits }));
  return serve(["--config", config]);
}

export function errorText(result) {
  expect(result).toMatchObject({ isError: true });
  expect(result).not.toHaveProperty("structuredContent");
  return result.content[0].text;
}
