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
