import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import { describe, expect, onTestFailed, onTestFinished, test } from "vitest";
import { cli, root } from "../support/paths.ts";
import { startServing } from "../support/serving.ts";
import { execute, folderWith } from "./support.ts";

const barewire = (...args) => spawnSync(process.execPath, [cli, ...args], { encoding: "utf8" });

const commands = [...barewire("--help").stdout.matchAll(/^ {2}(\w+) {2}/gm)].map(([, name]) => name);

test("the help lists the commands", () => expect(commands).toContain("install"));

test.each(commands)("%s has help with an example, and answers a mistake with no stack trace", (name) => {
  expect(barewire("help", name)).toMatchObject({
    status: 0,
    stdout: expect.stringContaining(`Example:\n  barewire ${name}`),
  });
  const { status, stderr } = barewire(name, "no/such", "thing");
  expect(status).toBe(2);
  expect(stderr).toMatch(/^barewire: /);
  expect(stderr).not.toMatch(/^\s+at /m);
});

describe.skipIf(process.platform === "win32")("under npm", () => {
  const serve = `"${process.execPath}" "${cli}" sqlite --demo --http --port 0`;

  test("SIGTERM to npm stops the server, though the shell does not pass it on", async () => {
    // A second command keeps any shell from replacing itself with the first.
    const cwd = folderWith({ "package.json": JSON.stringify({ scripts: { start: `${serve} && echo` } }) });
    const npm = spawn("npm", ["start"], { cwd, detached: true });
    onTestFailed(() => process.kill(-npm.pid, "SIGKILL"));
    const lines = createInterface(npm.stderr);
    const [url] = /http:\S+/.exec((await once(lines, "line"))[0]);
    npm.kill("SIGTERM");
    // The server shares the pipe, so it closes only when the server has gone.
    await once(lines, "close");
    await expect(fetch(url)).rejects.toThrow();
  });

  test("a server that the script puts in the background outlives it", async () => {
    const cwd = folderWith({ "package.json": JSON.stringify({ scripts: { start: `${serve} & read line` } }) });
    const npm = spawn("npm", ["start"], { cwd, detached: true });
    onTestFinished(() => process.kill(-npm.pid, "SIGKILL"));
    const [url] = /http:\S+/.exec((await once(createInterface(npm.stderr), "line"))[0]);
    npm.stdin.end("\n");
    await once(npm, "exit");
    await setTimeout(750);
    expect((await fetch(new URL("/health", url))).status).toBe(200);
  });
});

test.each([
  ["--html", (file) => ["explain", "2026-07-28/tools", "--html", file]],
  // The fixture server lists a prompt that fails on purpose.
  [
    "--junit",
    (file) => [
      "check",
      "--junit",
      file,
      "--skip",
      "listed-served",
      "--",
      process.execPath,
      `${root}fixtures/serve.mjs`,
    ],
  ],
])("%s replaces its earlier output, and no other file", (flag, words) => {
  const folder = folderWith({ "server.js": "serve();\n", out: "<old/>" });
  expect(barewire(...words(`${folder}/server.js`))).toMatchObject({ status: 2, stderr: expect.stringContaining(flag) });
  expect(readFileSync(`${folder}/server.js`, "utf8")).toBe("serve();\n");
  expect(barewire(...words(`${folder}/out`)).status).toBe(0);
  expect(readFileSync(`${folder}/out`, "utf8")).toMatch(/^<(\?xml|!doctype)/i);
});

test("npm run example prints only messages, and ends with npm", async () => {
  const input = '{"jsonrpc":"2.0","id":1,"method":"tools/list"}\n';
  const args = ["run", "-s", "example", "hello"];
  const { stdout } = await execute("npm", args, { cwd: root, input });
  expect(JSON.parse(stdout).result.tools[0].name).toBe("add");
  const serving = await startServing("npm", args, { cwd: root });
  await serving.stop();
  await expect(fetch(serving.url)).rejects.toThrow("fetch failed");
});
