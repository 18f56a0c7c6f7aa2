import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { serveHttp } from "barewire/node";
import { afterAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { listen } from "../replay/check/proxies.ts";
import server from "../replay/check/sound.js";
import { runCheck, verdictOf } from "../support/check.ts";
import { cli } from "../support/paths.ts";
import { isRunning } from "../support/processes.ts";

const folder = mkdtempSync(join(tmpdir(), "barewire-check-"));
afterAll(() => rmSync(folder, { recursive: true }));

const patient = ["--timeout", "30"];
const sound = [...patient, "--", process.execPath, cli, "run", "tests/replay/check/sound.js"];
const clean = {
  status: 0,
  failed: [],
  advice: [],
  notes: [expect.stringContaining("2026-07-28, 2025-11-25, 2025-06-18, 2025-03-26, 2024-11-05")],
};

describe("a sound server", () => {
  test("passes on stdio, and none of its tools runs", async () => {
    const CALLS = join(folder, "unasked");
    expect(await verdictOf(sound, { CALLS })).toEqual(clean);
    expect(existsSync(CALLS)).toBe(false);
  });

  test("runs a named tool once in each revision", async () => {
    const CALLS = join(folder, "asked");
    expect(await verdictOf(["--call", 'add={"a":1,"b":2}', ...sound], { CALLS })).toEqual(clean);
    expect(readFileSync(CALLS, "utf8")).toBe("add\n".repeat(5));
  });

  test.each(["http", "ws"])("passes on %s", async (scheme) => {
    const serving = await serveHttp(server, { port: 0, websocket: true });
    onTestFinished(() => serving.close());
    expect(await verdictOf([...patient, "--url", serving.url.replace("http", scheme)])).toEqual(clean);
  });
});

describe("a server that", () => {
  async function awkward(habit, run = verdictOf, flags = patient) {
    const PIDS = join(folder, habit);
    const found = await run([...flags, "--", process.execPath, "tests/replay/check/awkward.js", habit], { PIDS });
    const pids = existsSync(PIDS) ? readFileSync(PIDS, "utf8").trim().split("\n").map(Number) : [];
    await vi.waitFor(() => expect(pids.filter(isRunning)).toEqual([]), 10_000);
    return found;
  }

  test("hangs, ignores SIGTERM and has a child gets a finding, and nothing is left", async () => {
    expect(await awkward("hangs", verdictOf, ["--timeout", "0.5"])).toMatchObject({
      status: 1,
      failed: ["request-answered"],
    });
  });

  test.each(["dies-at-once", "dies-later"])("%s gets a finding with its last words", async (habit) => {
    const { status, stdout } = await awkward(habit, runCheck);
    expect(status).toBe(1);
    expect(stdout).toMatch(/failed request-answered[\s\S]*exited with status 3: Error: out of cheese/);
  });

  test("prints junk is shown it, as harmless text, with the rule and its link", async () => {
    const { status, stdout } = await awkward("prints-junk", runCheck);
    expect(status).toBe(1);
    expect(stdout).toMatch(
      /failed stdout-only-messages[\s\S]*Listening on stdio[\s\S]*https:\/\/modelcontextprotocol\.io\//,
    );
    expect(stdout).not.toContain("\u001b");
  });

  test("floods stdout is cut off", async () => {
    expect(await awkward("floods")).toMatchObject({
      failed: ["stdout-only-messages"],
      notes: expect.arrayContaining([expect.stringContaining("sent too much")]),
    });
  });

  test("dies on bad input gets advice", async () => {
    expect(await awkward("dies-on-bad-input")).toMatchObject({
      status: 0,
      advice: expect.arrayContaining(["survives-bad-input"]),
    });
  });

  test.each(["insists-on-initialize", "ignores-discovery", "holds-a-lock"])("%s breaks no rule", async (habit) => {
    expect(await awkward(habit)).toMatchObject({ status: 0, notes: ["awkward 1 speaks 2025-06-18, 2024-11-05."] });
  });
});

describe("it cannot run", () => {
  test.each([
    [["--", "barewire-no-such-command"], "no such command"],
    [["server.js"], "Put a command after --"],
    [["--call", "add=[1]", ...sound], "must be a JSON object"],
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
