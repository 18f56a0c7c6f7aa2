import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { root } from "../support/paths.ts";
import { request, textOf, until } from "../support/peer.ts";

const line = (id, name, args) => `${JSON.stringify(request(id, "tools/call", { name, arguments: args }))}\n`;
const PING = `${JSON.stringify(request("ping", "ping"))}\n`;

function start(env = {}) {
  const child = spawn(process.execPath, [`${root}tests/transport/stdio-server.mjs`], {
    env: { ...process.env, ...env },
  });
  onTestFinished(() => child.kill("SIGKILL"));
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (chunk) => {
      output[name] += chunk;
    });
  }
  const exited = once(child, "close").then(([status]) => {
    const replies = output.stdout
      .split("\n")
      .slice(0, -1)
      .map((text) => JSON.parse(text));
    return { status, replies, ...output };
  });
  const write = (chunk) => new Promise((resolve) => child.stdin.write(chunk, resolve));
  async function feed(...chunks) {
    for (const chunk of chunks) await write(chunk);
    child.stdin.end();
    return exited;
  }
  return { child, output, exited, write, feed };
}

function slices(bytes, size) {
  return Array.from({ length: Math.ceil(bytes.length / size) }, (_, index) =>
    bytes.subarray(index * size, (index + 1) * size),
  );
}

test("whatever a handler prints goes to stderr", async () => {
  const { replies, stderr } = await start().feed(line(1, "noisy"));
  expect(replies.map(textOf)).toEqual(["quiet"]);
  expect(stderr).toBe("from log\nfrom debug\nfrom write\nclosed\n");
});

test("any chunking of the bytes gives the same replies, with a BOM, CRLF, blank lines and no last newline", async () => {
  const bytes = Buffer.from(`\ufeff${JSON.stringify(request("é漢😀", "ping"))}\r\n\r\n \n`);
  const reply = '{"jsonrpc":"2.0","id":"é漢😀","result":{}}\n';
  const { output, write, feed } = start();
  for (const size of [1, ...fc.sample(fc.integer({ min: 2, max: bytes.length }), { seed: 1, numRuns: 15 })]) {
    const before = output.stdout.length;
    for (const piece of slices(bytes, size)) await write(piece).then(() => sleep(1));
    await until(() => output.stdout.length > before);
  }
  expect((await feed(bytes.subarray(0, -6))).stdout).toBe(reply.repeat(17));
});

test("when stdin closes, the call in flight is answered, hooks run, and a timer does not keep the process", async () => {
  const { status, replies, stderr } = await start().feed(line(1, "wait", { ms: 200 }));
  expect([status, replies.map(textOf), stderr]).toEqual([0, ["waited"], "waiting\nclosed\n"]);
});

test("a deadline bounds that wait", async () => {
  expect(await start({ DEADLINE_MS: "50" }).feed(line(1, "wait", { ms: 1e9 }))).toMatchObject({
    status: 0,
    stderr: "waiting\nclosed\n",
  });
});

test("SIGTERM finishes the call in flight", async () => {
  const { child, output, write, exited } = start();
  await write(line(1, "wait", { ms: 300 }));
  await until(() => output.stderr);
  child.kill("SIGTERM");
  const { status, replies } = await exited;
  expect([status, replies.map(textOf)]).toEqual([0, ["waited"]]);
});

test("a client that closes our stdout gets a quiet exit", async () => {
  const { child, write, exited } = start();
  child.stdout.destroy();
  await write(line(1, "wait", { ms: 20 }));
  expect(await exited).toMatchObject({ status: 0, stderr: "waiting\nclosed\n" });
});

test("a line over the limit gets one error, and the next is answered", async () => {
  const { replies } = await start().feed(line(1, "length", { text: "x".repeat(40 * 2 ** 20) }), PING);
  expect(replies).toMatchObject([
    { error: { code: -32600, message: expect.stringContaining("16777216 bytes") } },
    { id: "ping" },
  ]);
});

test("a 9 MiB line in 4 KiB writes arrives whole, and an 11 MiB result is a tool error", async () => {
  const long = Buffer.from(line(1, "length", { text: "x".repeat(9 * 2 ** 20) }));
  const { replies } = await start().feed(...slices(long, 4096), line(2, "big", { size: 11 * 2 ** 20 }));
  expect(replies.map(textOf)).toEqual([`${9 * 2 ** 20}`, expect.stringContaining("8 MiB")]);
});

test("when the client stops reading, so does the server, and nothing is lost", async () => {
  const { child, output, feed } = start();
  child.stdout.pause();
  const done = feed(Array.from({ length: 60 }, (_, id) => line(id, "big", { size: 2 ** 20 })).join(""));
  await until(() => output.stderr.includes("call 4\n"));
  await sleep(200);
  expect(output.stderr).not.toContain("call 8\n");
  child.stdout.resume();
  expect((await done).replies.map(({ id }) => id)).toEqual([...Array(60).keys()]);
});

test("LSP framing gets an error that names the mistake", async () => {
  const { replies } = await start().feed(`Content-Length: 40\r\n\r\n${PING}`);
  expect(replies[0].error).toEqual({ code: -32700, message: expect.stringContaining("Content-Length") });
});
