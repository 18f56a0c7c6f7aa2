import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { cli, root } from "../support/paths.ts";
import { folderWith } from "./support.ts";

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

test("a mistyped command or flag gets a suggestion", () => {
  expect(barewire("instal").stderr).toContain("Did you mean install?");
  expect(barewire("call", "--jsno").stderr).toBe("barewire: Unknown option --jsno. Did you mean --json? See --help.\n");
});

test.each([
  [["--http", "sqlite", "--demo"], "Options come after the command, as in: barewire sqlite --http"],
  [["sqlite", "shop.yaml"], "Name a config with --config shop.yaml."],
  [["check", "--call", "add", "a=1", "--", "node"], "A tool's arguments are JSON here"],
  [["call", "--", `${root}package.json`], "Put the program that runs it first"],
  [
    ["check", "--", "node server.js --token hunter2"],
    "Leave out the quotes around the command that starts with node.\n",
  ],
])("%j says what to type instead", (args, advice) => {
  expect(barewire(...args)).toMatchObject({ status: 2, stderr: expect.stringContaining(advice) });
});

test("a server's command may be barewire when that is not on the PATH", () => {
  const args = [cli, "call", "tools", "--", "barewire", "sqlite", "--demo"];
  const { stdout } = spawnSync(process.execPath, args, { encoding: "utf8", env: { PATH: folderWith() } });
  expect(stdout).toContain("run_query");
});
