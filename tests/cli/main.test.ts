import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { cli } from "../support/paths.ts";

const barewire = (...args) => spawnSync(process.execPath, [cli, ...args], { encoding: "utf8" });

test("--version is the package's version", () => {
  expect(barewire("--version")).toMatchObject({ status: 0, stdout: `${manifest.version}\n` });
});

test("an unknown command is one line and status 2", () => {
  expect(barewire("toString")).toMatchObject({
    status: 2,
    stderr: "barewire: Unknown command toString. See --help.\n",
  });
});

test("an error cannot drive the terminal", () => {
  expect(barewire("\x1b[2J\x1b[H").stderr).toContain("Unknown command \\u001b[2J\\u001b[H.");
});

const commands = [...barewire("--help").stdout.matchAll(/^ {2}(\w+) {2}/gm)].map(([, name]) => name);

test("a mistyped command or flag gets a suggestion", () => {
  expect(commands).toContain("install");
  expect(barewire("instal").stderr).toContain("Did you mean install?");
  expect(barewire("call", "--jsno").stderr).toBe("barewire: Unknown option --jsno. Did you mean --json? See --help.\n");
});

test.each(commands)("%s has help with an example, and answers a mistake with no stack trace", (name) => {
  expect(barewire("help", name)).toMatchObject({
    status: 0,
    stdout: expect.stringContaining(`Example:\n  barewire ${name} `),
  });
  const { status, stderr } = barewire(name, "no/such", "thing");
  expect(status).toBe(2);
  expect(stderr).toMatch(/^barewire: /);
  expect(stderr).not.toMatch(/^\s+at /m);
});
