// The child process: runs one job at a time, with blocking reads and writes, which are the quickest round trip.
import { once } from "node:events";
import { readSync, writeSync } from "node:fs";
import { Worker } from "node:worker_threads";
import { loadDriver } from "../file.ts";
import { type ChildArguments, type Job, type Notice, RELEASE, type ReplyHead, SEPARATOR } from "../messages.ts";
import { classify } from "./classify.ts";
import { removeFolder } from "./file/folder.ts";
import { type Outcome, read, type Task, type Workplace } from "./read.ts";
import { Reader } from "./reader.ts";
import { TASKS } from "./tasks.ts";

const NEWLINE = 10;
/** A quicker job cannot have taken much memory, and measuring has its cost. */
const MEASURE_AFTER_MS = 10;

const settings: ChildArguments = JSON.parse(process.argv[2] ?? "");
/** The number of the job in progress, negative for a write, or 0. Whichever thread clears it may send a reply. */
const working = new Int32Array(new SharedArrayBuffer(4));
let jobCount = 0;
const input = Buffer.allocUnsafe(65_536);

/** The server sends a batch only after the last reply, so a line ends where a read ends. A release may come before it. */
function* readLines(): Generator<string> {
  for (;;) {
    let buffer = input;
    let filled = 0;
    do {
      if (filled === buffer.length) buffer = Buffer.concat([buffer], filled * 2);
      const length = readSync(0, buffer, filled, buffer.length - filled, null);
      if (length === 0) return;
      filled += length;
    } while (buffer[filled - 1] !== NEWLINE);
    yield* buffer.toString("utf8", 0, filled - 1).split("\n");
  }
}

function send(head: ReplyHead, json = ""): void {
  const line = `${JSON.stringify(head)}${SEPARATOR}${json}\n`;
  // A signal can cut a long write short.
  let sent = writeSync(1, line);
  if (sent === Buffer.byteLength(line)) return;
  for (const bytes = Buffer.from(line); sent < bytes.length; ) sent += writeSync(1, bytes, sent);
}

function watch(number: number): void {
  Atomics.store(working, 0, number);
  Atomics.notify(working, 0);
}

function notify(notice: Notice, json?: string): void {
  const number = Atomics.exchange(working, 0, 0);
  if (number === 0) return;
  send({ notice }, json);
  watch(number);
}

const workplace: Workplace = { settings, reader: new Reader(settings, notify), notify };

/** The code for any job but a plain query is loaded on first use, so that a child starts quickly. */
async function loadCodeFor(job: Job): Promise<() => Outcome> {
  if (job.type === "task") {
    const task = (await TASKS[job.name as keyof typeof TASKS]()) as Task;
    return () => read(workplace, job, task);
  }
  if (job.type === "query" || job.type === "prepare" || job.type === "open") return () => read(workplace, job);
  const { write } = await import("./write.ts");
  return () => write(workplace, job);
}

async function runBatch(line: string): Promise<void> {
  const [until, ...jobs] = line.split(SEPARATOR);
  for (const [index, text] of jobs.entries()) {
    const job: Job = JSON.parse(text);
    const started = Date.now();
    jobCount = (jobCount % 2 ** 30) + 1;
    watch(job.type === "write" ? -jobCount : jobCount);
    let outcome: Outcome;
    try {
      outcome = job.type === "query" ? read(workplace, job) : (await loadCodeFor(job))();
    } catch (error) {
      outcome = { head: { failure: classify(error) } };
    }
    // If the watchdog has answered instead, it is about to end the process.
    if (Atomics.exchange(working, 0, 0) === 0) return;
    const { head, json } = outcome;
    const now = Date.now();
    if (now - started > MEASURE_AFTER_MS && process.memoryUsage.rss() > settings.maxMemoryBytes / 2) head.retire = true;
    else if (index < jobs.length - 1 && now <= Number(until)) head.goesOn = true;
    send(head, json);
    if (!head.goesOn) return;
  }
}

// A service manager signals every process, and the server may still want to finish its calls.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => {});

// Given streams of its own, a worker leaves ours in blocking mode.
const watchdog = new Worker(new URL("sqlite-watchdog.js", import.meta.url), {
  workerData: { working, settings },
  stdout: true,
  stderr: true,
});

try {
  loadDriver();
} catch {
  // Each job tries again, and reports why.
}

// Without its watchdog, an endless query would outlive the server. If the thread fails to start, this throws.
await once(watchdog, "message");

try {
  send({});
  for (const line of readLines()) {
    if (line === RELEASE) workplace.reader.release();
    else await runBatch(line);
  }
} finally {
  // The server has gone.
  try {
    workplace.reader.release();
  } finally {
    removeFolder(settings.folder);
    process.kill(process.pid, "SIGKILL");
  }
}
