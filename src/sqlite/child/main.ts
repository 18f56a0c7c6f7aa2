// The child process: runs one job at a time, with blocking reads and writes, which are the quickest round trip.
import { readSync, writeSync } from "node:fs";
import { Worker } from "node:worker_threads";
import type Sqlite from "better-sqlite3";
import { type Binding, type ChildSettings, Failure, type Job, type ReplyHead, SEPARATOR } from "../messages.ts";
import { checkOpening, ONLY_READS } from "../sql.ts";
import { classify } from "./classify.ts";
import { encodeRows } from "./rows.ts";
import { Source } from "./source.ts";

const NEWLINE = 10;
/** A quicker job cannot have taken much memory, and measuring has its cost. */
const MEASURE_AFTER_MS = 10;

const settings: ChildSettings = JSON.parse(process.argv[2] ?? "");
const source = new Source(settings);

function decode(binding: Binding): unknown {
  if (binding === null || typeof binding === "string") return binding;
  if ("integer" in binding) return BigInt(binding.integer);
  return "real" in binding ? Number(binding.real) : Buffer.from(binding.hex, "hex");
}

function prepare(connection: Sqlite.Database, sql: string): Sqlite.Statement {
  // EXPLAIN alone does not notice that the schema has changed.
  if (checkOpening(sql).explains) connection.exec("SELECT 1 FROM sqlite_schema LIMIT 1");
  const statement = connection.prepare(sql);
  if (statement.readonly && statement.reader) return statement;
  throw new Failure("not_read_only", "This statement writes, and the database is read-only.", ONLY_READS);
}

function perform(job: Job): { head: ReplyHead; json?: string } {
  const sql = job.type === "probe" ? "SELECT 1 FROM sqlite_schema LIMIT 1" : job.sql;
  return source.read(sql.length, (connection) => {
    try {
      const statement = prepare(connection, sql);
      if (job.type === "probe") statement.get();
      if (job.type !== "query") return { head: {} };
      const values = Object.fromEntries(Object.entries(job.bindings).map(([name, value]) => [name, decode(value)]));
      const { json, losses } = encodeRows(
        statement.raw().safeIntegers().iterate(values),
        () => statement.columns().map(({ name }) => name),
        job.caps,
      );
      return { head: { losses }, json };
    } catch (error) {
      throw classify(error, { connection, sql });
    }
  });
}

function attempt(job: Job): ReturnType<typeof perform> {
  try {
    return perform(job);
  } catch (error) {
    return { head: { failure: classify(error) } };
  }
}

const input = Buffer.allocUnsafe(65_536);

/** The server sends a job only after the last reply, so a line ends where a read ends. */
function readJob(): Job | undefined {
  let buffer = input;
  for (let filled = 0; ; ) {
    if (filled === buffer.length) buffer = Buffer.concat([buffer], filled * 2);
    const length = readSync(0, buffer, filled, buffer.length - filled, null);
    if (length === 0) return undefined;
    filled += length;
    if (buffer[filled - 1] === NEWLINE) return JSON.parse(buffer.toString("utf8", 0, filled));
  }
}

function reply(head: ReplyHead, json = ""): void {
  const bytes = Buffer.from(`${JSON.stringify(head)}${SEPARATOR}${json}\n`);
  for (let sent = 0; sent < bytes.length; ) sent += writeSync(1, bytes, sent);
}

// Ctrl+C and service managers signal the whole group, and the server may still want to finish its calls.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => {});

/** The number of the job in progress, or 0. */
const working = new Int32Array(new SharedArrayBuffer(4));
// Given streams of its own, a worker leaves ours in blocking mode.
new Worker(new URL("sqlite-watchdog.js", import.meta.url), {
  workerData: { working, settings },
  stdout: true,
  stderr: true,
});

try {
  reply({});
  for (let job = readJob(), number = 1; job; job = readJob(), number = (number % 2 ** 30) + 1) {
    const started = Date.now();
    Atomics.store(working, 0, number);
    Atomics.notify(working, 0);
    const { head, json } = attempt(job);
    // If the watchdog has answered instead, it is about to end the process.
    if (Atomics.exchange(working, 0, 0) !== number) continue;
    if (Date.now() - started > MEASURE_AFTER_MS && process.memoryUsage.rss() > settings.maxMemoryBytes / 2)
      head.retire = true;
    reply(head, json);
  }
} finally {
  // The server has gone, and there is nothing to save.
  process.kill(process.pid, "SIGKILL");
}
