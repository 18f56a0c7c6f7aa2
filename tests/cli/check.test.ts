import { existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import check from "../../src/cli/check.ts";
import { runCommand } from "../../src/cli/command.ts";
import { clean, patient, runCheck, sound, verdictOf } from "../conformance/check/verdict.ts";
import { scratch } from "../support/files.ts";

describe("a sound server", () => {
  test("passes on stdio in the newest revision of each era, and none of its tools runs", async () => {
    const CALLS = scratch("unasked");
    expect(await verdictOf(sound, { CALLS })).toEqual({
      ...clean,
      notes: [
        "sound 1.0.0 speaks 2026-07-28, 2025-11-25.",
        "Not tested: revisions before 2025-11-25. Add --revision all for those.",
        "Not tested: the results of all 3 tools, as a tool is called only with --call 'NAME={…}'.",
        "Not tested: resources behind a template, as only the server knows values that fit.",
      ],
    });
    expect(existsSync(CALLS)).toBe(false);
  });
});

test("a command that dies at start gets no verdict, and its stderr is shown line by line without secrets", async () => {
  const script = 'console.error("Bad key " + process.env.API_KEY + "\\n\\u001b[2Jat start"); process.exit(3)';
  const found = await runCheck([...patient, "--", process.execPath, "-e", script], { API_KEY: "k3y-of-the-test" });
  expect(found).toMatchObject({ status: 2, stdout: "" });
  expect(found.stderr).toContain(
    "status 3 before it answered. It said:\n  | Bad key [hidden]\n  | \\u001b[2Jat start\n",
  );
});

test.each([
  [["--revision", "2025"], "--revision takes all, modern, legacy or one of 2024-11-05"],
  [["--skip", "batch-recieved"], "Did you mean batch-received?"],
  [["--baseline", "missing.json"], "Cannot use missing.json as a baseline: no such file"],
  [["server.js"], "Put a command after --"],
  [["--call", "add=[1]"], "must be a JSON object"],
  [["--call", 'add={"id":9007199254740993}'], "too large to send exactly"],
])("%j is refused before any server is named", async (args, cause) => {
  await expect(runCommand(check, args)).rejects.toThrow(cause);
});
