// The live view and `explain`, on long sessions. The rows about the page need Chromium, and `npm ci` in tests/outside.
// Peak memory is read from /proc, so this runs on Linux.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { launchBrowser } from "../../tests/outside/browsers.js";
import { median } from "../measures.mjs";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    cli: { type: "string", default: here("../../dist/cli.js") },
    messages: { type: "string", default: "100000" },
  },
});
const folder = mkdtempSync(join(tmpdir(), "barewire-bench-"));
const print = (work, figure) => console.log(`| ${work} | ${figure} |`);
const megabytes = (bytes) => `${Math.round(bytes / 1e6)} MB`;
const peakOf = (pid) => 1024 * Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1] ?? 0);

const _meta = {
  "io.modelcontextprotocol/protocolVersion": "2026-07-28",
  "io.modelcontextprotocol/clientCapabilities": {},
};
const named = { "io.modelcontextprotocol/serverInfo": { name: "bench", version: "1" } };
const request = (id) => ({
  jsonrpc: "2.0",
  id,
  method: "tools/call",
  params: { name: "add", arguments: { a: id, b: 1 }, _meta },
});

/** The lines of so many calls, each with an answer of this length. */
function calls(first, count, length) {
  return Array.from({ length: count }, (_, index) => {
    const id = first + index;
    const result = {
      content: [{ type: "text", text: `${id} `.padEnd(length, "word ") }],
      resultType: "complete",
      _meta: named,
    };
    return `${JSON.stringify({ client: request(id), ms: id })}\n${JSON.stringify({ server: { jsonrpc: "2.0", id, result }, ms: id })}\n`;
  }).join("");
}

function start(args, stdio) {
  return spawn(process.execPath, [values.cli, ...args], { stdio, env: { ...process.env, BROWSER: "none" } });
}

async function addressFrom(stderr) {
  for await (const line of createInterface(stderr)) if (line.includes("#")) return /http:\S+/.exec(line)[0];
  throw new Error("No address was printed.");
}

async function explain() {
  const file = join(folder, "large.jsonl");
  writeFileSync(file, '{"transcript":1}\n');
  for (let first = 0; first < 100_000; first += 1000) appendFileSync(file, calls(first, 1000, 565));
  for (const flags of [[], ["--verbose"], ["--html", join(folder, "page.html")]]) {
    const [began, child] = [performance.now(), start(["explain", file, ...flags], "ignore")];
    const exited = once(child, "exit");
    let peak = 0;
    for (; child.exitCode === null && child.signalCode === null; await sleep(20)) peak = peakOf(child.pid) || peak;
    if ((await exited)[0] !== 0) throw new Error("explain failed.");
    const work = `\`${["explain", ...flags.slice(0, 1)].join(" ")}\`, 100,000 calls in ${megabytes(statSync(file).size)}`;
    print(work, `${((performance.now() - began) / 1000).toFixed(1)} s, ${megabytes(peak)}`);
  }
}

/** One call at a time, so that any delay shows. */
async function traffic(browser) {
  const server = [process.execPath, here("../../fixtures/serve.mjs")];
  for (const mode of ["", " --live`, with no page open", " --live`, with the page open"]) {
    const file = join(folder, "traffic.jsonl");
    const child = start(["record", file, "--force", ...(mode ? ["--live"] : []), "--", ...server], "pipe");
    const url = mode && (await addressFrom(child.stderr));
    const page = mode.includes("the page") ? await browser.newPage() : undefined;
    await page?.goto(url);
    const replies = createInterface(child.stdout)[Symbol.asyncIterator]();
    const times = [];
    for (let id = 0; id < 6000; id++) {
      const began = performance.now();
      child.stdin.write(`${JSON.stringify(request(id))}\n`);
      await replies.next();
      if (id >= 1000) times.push(performance.now() - began);
    }
    child.stdin.end();
    await Promise.all([once(child, "exit"), page?.close()]);
    print(`A call through \`record${mode || "`"}`, `${Math.round(median(times) * 1000)} µs`);
  }
}

/** 5,000 messages a second, into a file that the page follows. */
async function view(browser) {
  const [file, total] = [join(folder, "live.jsonl"), Number(values.messages)];
  writeFileSync(file, '{"transcript":1}\n');
  const child = start(["explain", file, "--live"], ["ignore", "ignore", "pipe"]);
  try {
    const page = await browser.newPage();
    await page.goto(await addressFrom(child.stderr));
    await page.evaluate(() => {
      window.frames_ = [];
      const note = (time) => frames_.push(time) && requestAnimationFrame(note);
      requestAnimationFrame(note);
    });
    for (let first = 0; first < total / 2; first += 250, await sleep(100)) appendFileSync(file, calls(first, 250, 200));
    const written = performance.now();
    await page.waitForSelector(`.row[data-index="${total - 1}"]`, { timeout: 300_000 });
    const lag = performance.now() - written;
    const gaps = await page.evaluate(() => frames_.slice(1).map((time, index) => time - frames_[index]));
    const [usual, slow, worst] = [0.5, 0.95, 1].map((share) =>
      gaps.sort((a, b) => a - b)[Math.floor((gaps.length - 1) * share)].toFixed(0),
    );
    await (await page.createCDPSession()).send("HeapProfiler.collectGarbage");
    const work = `Live view, ${total.toLocaleString("en")} messages at 5,000 a second`;
    print(`${work}: time between frames`, `${usual} ms; 95th percentile ${slow} ms; worst ${worst} ms`);
    print(`${work}: wait for the last one`, `${lag.toFixed(0)} ms`);
    print(
      `${work}: the page's heap; the process's peak`,
      `${megabytes((await page.metrics()).JSHeapUsedSize)}; ${megabytes(peakOf(child.pid))}`,
    );
    await page.close();
  } finally {
    child.kill();
  }
}

const rows = { explain, traffic, view };
const chosen = positionals.length > 0 ? positionals : Object.keys(rows);
if (!chosen.every((name) => Object.hasOwn(rows, name)))
  throw new Error(`The rows are ${Object.keys(rows).join(", ")}.`);
const browser = chosen.some((name) => name !== "explain") ? await launchBrowser("chromium") : undefined;
console.log("| Work | Figure |\n|---|---|");
try {
  for (const name of chosen) await rows[name](browser);
} finally {
  await browser?.close();
  rmSync(folder, { recursive: true });
}
