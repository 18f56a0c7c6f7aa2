import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { connect } from "barewire/testing";
import { onTestFinished } from "vitest";
import { Secrets } from "../../src/support/secrets.ts";
import { createOutput } from "../../src/transcript/record/output.ts";
import { Recorder } from "../../src/transcript/record/recorder.ts";
import { scratch } from "../support/files.ts";
import { cli, root } from "../support/paths.ts";

export const jsonLines = (lines) => lines.map((line) => `${JSON.stringify(line)}\n`).join("");

export function transcriptFile(lines, header = {}) {
  const path = scratch();
  writeFileSync(path, jsonLines([{ transcript: 1, ...header }, ...lines]));
  return path;
}

export const request = (id, method, params?) => ({ jsonrpc: "2.0", id, method, params });
export const result = (id, value = {}) => ({ jsonrpc: "2.0", id, result: value });
export const notification = (method, params?) => ({ jsonrpc: "2.0", method: `notifications/${method}`, params });

/** A server in memory. `answer` gets each parsed message, and sends objects or raw text. */
export const scripted = (answer) => ({
  connect: (send) => ({
    receive: (text) =>
      answer(JSON.parse(text), (reply) => send(typeof reply === "string" ? reply : JSON.stringify(reply))),
    close() {},
  }),
});

/** Runs the command with these variables added. Its output keeps any byte order mark. */
export function barewire(args, { input = "", env = {} } = {}): Promise<{ status; stdout; stderr }> {
  return new Promise((resolve) => {
    const options = { cwd: root, env: { ...process.env, ...env }, maxBuffer: 2 ** 28 };
    const child = execFile(process.execPath, [cli, ...args], options, (_, stdout, stderr) =>
      resolve({ status: child.exitCode, stdout, stderr }),
    );
    child.stdin.on("error", () => {}).end(input);
  });
}

export const unruly = (...mode) => [process.execPath, `${root}tests/transcript/unruly.mjs`, ...mode];

/** Starts a program that prints its URL, and ends it with the test. */
export async function serving(args, env = {}, program = process.execPath) {
  const child = spawn(program, args, { env: { ...process.env, ...env } });
  const exited = once(child, "exit");
  const stop = (signal: NodeJS.Signals = "SIGTERM") => {
    child.kill(signal);
    return exited;
  };
  onTestFinished(async () => void (await stop("SIGKILL")));
  let output = "";
  const url: string = await new Promise((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (chunk) => {
        output += chunk;
        const found = /(http|ws):\/\/127\.0\.0\.1:\d+\/\w*(?=[\s,])/.exec(output);
        if (found) resolve(found[0]);
      });
    }
    exited.then(() => reject(new Error(output)));
  });
  return { url, stop, exited };
}

/** Fills in each of the fixture server's forms. */
export const elicit = ({ requestedSchema: { properties } }) => ({
  action: "accept",
  content: properties.bucket ? { bucket: "cold" } : properties.colour ? { colour: "blue" } : { confirm: true },
});

/** Has `talk` use a client of the server, and gives the path of the recording, as `barewire record` would leave it. */
export async function recordInMemory(server, talk, options = {}) {
  const output = createOutput(scratch(), "refuse");
  const recorder = new Recorder("memory", new Secrets(), (text) => output.write(text));
  const client = await connect(server, { ...options, onEvent: (event) => recorder.see(event) });
  await talk(client);
  await client.close();
  output.captureEchoes(recorder.ids);
  return output.path;
}

export const opening = [
  request(0, "initialize", {
    protocolVersion: "2025-06-18",
    capabilities: {},
    clientInfo: { name: "t", version: "1" },
  }),
  notification("initialized"),
];
export const opened = [{ client: opening[0] }, { server: result(0, "{{any}}") }, { client: opening[1] }];
