import { readFileSync, writeFileSync } from "node:fs";
import { serveHttp } from "barewire/node";
import { describe, expect, onTestFinished, test } from "vitest";
import { listen } from "../conformance/check/proxies.ts";
import server from "../conformance/check/sound.js";
import { clean, patient, runCheck, sound, verdictOf } from "../conformance/check/verdict.ts";
import { scratch } from "../support/files.ts";

describe("a sound server", () => {
  test("runs a named tool once in each revision", async () => {
    const CALLS = scratch("asked");
    const flags = ["--call", 'add={"a":1,"b":2}', "--revision", "2024-11-05,Modern"];
    expect(await verdictOf([...flags, ...sound], { CALLS })).toMatchObject(clean);
    expect(readFileSync(CALLS, "utf8")).toBe("add\n".repeat(2));
  });

  test.each(["http", "ws"])("passes on %s", async (scheme) => {
    const serving = await serveHttp(server, { port: 0, websocket: true });
    onTestFinished(() => serving.close());
    expect(await verdictOf([...patient, "--url", serving.url.replace("http", scheme)])).toMatchObject(clean);
  });
});

describe("a server with known faults", () => {
  const flawed = (count) => [...patient, "--", process.execPath, "tests/conformance/check/flawed.js", `${count}`];

  test("passes against its own report, saved by PowerShell's >, until it gains another", async () => {
    const [baseline, junit] = [scratch("baseline.json"), scratch("check.xml")];
    const first = await runCheck(["--json", ...flawed(12)]);
    writeFileSync(baseline, `\ufeff${first.stdout.replaceAll("\n", "\r\n")}`, "utf16le");
    const fewer = await runCheck(["--baseline", baseline, "--junit", junit, ...flawed(11)]);
    const more = await runCheck(["--baseline", baseline, ...flawed(13)]);
    expect([first.status, fewer.status, more.status]).toEqual([1, 0, 1]);
    expect(fewer.stdout.match(/Gone since.*/g)).toEqual([
      expect.stringContaining('tool-schema-valid: The tool "tool11":'),
    ]);
    expect(readFileSync(junit, "utf8")).toMatch(/failures="0"[\s\S]*Known: [\s\S]*Gone since the baseline/);
    expect(more.stdout.match(/^ {2}failed .*\n.*/gm)).toEqual([expect.stringContaining('The tool "tool12":')]);
  });

  test("passes once those rules are skipped, and the report says so", async () => {
    const skips = ["--skip", "stdout-only-messages", "--skip", "result-shape, tool-schema-*"];
    expect(await verdictOf([...skips, ...flawed(1)])).toMatchObject({
      status: 0,
      notes: expect.arrayContaining([expect.stringMatching(/^Not tested: stdout-only-messages, .* --skip left out/)]),
    });
  });
});

describe("it cannot run", () => {
  test.each([
    [["--", "barewire-no-such-command"], "no such command"],
    [["--", process.execPath, "missing.js"], "\n  | Error: Cannot find module"],
    [["--call", "ad", ...sound], "lists no tool named ad. Did you mean add?"],
  ])("with %j", async (args, cause) => {
    expect(await runCheck(args)).toMatchObject({ status: 2, stdout: "", stderr: expect.stringContaining(cause) });
  });

  test.each([
    [401, "Give credentials"],
    [404, "Is this its Streamable HTTP endpoint"],
    [307, "redirects are not followed"],
  ])("where everything gets HTTP %i", async (status, cause) => {
    const site = await listen((_, response) => response.writeHead(status).end("<p>No.</p>"));
    onTestFinished(site.close);
    expect(await runCheck([...patient, "--url", site.url])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(cause),
    });
  });
});
