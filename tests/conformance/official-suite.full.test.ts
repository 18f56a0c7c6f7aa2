import { execFile } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { node24, root } from "../support/paths.ts";
import { startServing } from "../support/serving.ts";

const suite = `${root}tests/outside/node_modules/.bin/conformance`;

test.each([
  ["2025-11-25", 83, []],
  // The suite skips this check for every server.
  ["2026-07-28", 196, ["tasks-status-notifications SKIPPED"]],
])(
  "the official suite for %s passes all %i checks, unscored ones included",
  { timeout: 300_000 },
  async (revision, count, others) => {
    const serving = await startServing("npm", ["run", "-s", "example", "everything"], { cwd: root });
    const results = mkdtempSync(join(tmpdir(), "barewire-suite-"));
    onTestFinished(async () => {
      rmSync(results, { recursive: true });
      await serving.stop();
    });
    await promisify(execFile)(node24, [
      suite,
      "server",
      "--url",
      serving.url,
      "--requirements",
      revision,
      "-o",
      results,
    ]);
    const checks = readdirSync(results).flatMap((scenario) =>
      JSON.parse(readFileSync(join(results, scenario, "checks.json"), "utf8")),
    );
    expect(
      checks
        .filter(({ status }) => status !== "SUCCESS" && status !== "INFO")
        .map(({ id, status }) => `${id} ${status}`),
    ).toEqual(others);
    expect(checks.filter(({ status }) => status === "SUCCESS")).toHaveLength(count);
  },
);
