import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { root } from "../support/paths.ts";

test("the published types take ordinary handlers, and refuse wrong ones", () => {
  const compiler = join(root, "node_modules/typescript/bin/tsc");
  const flags = "--ignoreConfig --noEmit --strict --skipLibCheck --module nodenext --types node".split(" ");
  const { stdout, status } = spawnSync(process.execPath, [compiler, ...flags, "tests/handlers/types.check.ts"], {
    cwd: root,
    encoding: "utf8",
  });
  expect({ stdout, status }).toEqual({ stdout: "", status: 0 });
});
