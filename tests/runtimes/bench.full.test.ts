import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { root } from "../support/paths.ts";

// It judges no speed: a row fails only on a wrong answer, or a server that does not start.
test("the benchmark runs, with every peer", () => {
  const rows = ["http-legacy", "task-stdio-modern", "fetch-workerd", "bundle-tiny", "quickjs-tiny"];
  const args = [`${root}bench/run.mjs`, ...rows, "--quick", "--rounds", "1", "--against", root];
  const table = execFileSync(process.execPath, args, { encoding: "utf8" });
  expect(table).toMatch(/^\| HTTP legacy calls[^|]+\|[^|]+\|( [\d,.]+ \([\d,.]+\) \|){6}/m);
  for (const row of rows) expect(table).toMatch(new RegExp(`(met|missed\\*\\*) \\| \`${row}\` \\|`));
}, 300_000);
