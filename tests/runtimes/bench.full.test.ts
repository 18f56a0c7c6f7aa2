import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { root } from "../support/paths.ts";

// It judges no speed: a row fails only on a wrong answer, or a server that does not start.
test("the benchmark runs, with every peer", () => {
  const rows = ["http-legacy", "stdio-list", "calls-ws", "bundle"];
  const table = execFileSync(process.execPath, [`${root}bench/run.mjs`, ...rows, "--quick"], { encoding: "utf8" });
  expect(table).toMatch(/^\| http-legacy \|[^|]+\|[^|]+\|( [\d,.]+ \([\d,.]+\) \|){6}/m);
  for (const row of rows) expect(table).toContain(`| ${row} |`);
}, 300_000);
