import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { linesOf, scratch } from "../support/files.ts";
import { cli } from "../support/paths.ts";
import { barewire, jsonLines, opened, opening, request, result, transcriptFile, unruly } from "./support.ts";

describe("record", () => {
  test("passes every byte, and keeps what JSON cannot as raw text", async () => {
    const file = scratch();
    const sent = '\ufeffnot json\r\n{"id":9007199254740993}\n{ "a": "{{any}}\u2028" }\nno newline';
    const echo = [process.execPath, "-e", "process.stdin.pipe(process.stdout); process.exitCode = 7"];
    expect(await barewire(["record", file, "--", ...echo], { input: sent })).toMatchObject({ status: 7, stdout: sent });
    const bodies = ["\ufeffnot json\r", '{"id":9007199254740993}', { a: "{{!any}}\u2028" }, "no newline"];
    for (const side of ["client", "server"]) expect(linesOf(file).flatMap((line) => line[side] ?? [])).toEqual(bodies);
    expect(linesOf(file).at(-1)).toMatchObject({ end: "server", code: 7 });
  });

  test("has each message on disk before it is delivered", async () => {
    const file = scratch();
    const recorder = spawn(process.execPath, [cli, "record", file, "--", ...unruly()]);
    recorder.stdin.write(jsonLines([request(1, "ping")]));
    await once(recorder.stdout, "data");
    recorder.kill("SIGKILL");
    expect(linesOf(file)).toMatchObject([{ transcript: 1 }, { client: { method: "ping" } }, { server: result(1) }]);
  });

  test("replaces a file only when asked, and only for a server that starts", async () => {
    const file = transcriptFile([{ note: "Mine." }]);
    const record = (...args) => barewire(["record", file, ...args]);
    expect(await record("--", ...unruly())).toMatchObject({ status: 2, stderr: expect.stringContaining("exists") });
    expect(await record("--force", "--", "no-such-program")).toMatchObject({
      status: 2,
      stderr: "barewire: Cannot start no-such-program: no such command.\n",
    });
    await record("--number", "--", ...unruly());
    expect(existsSync(file.replace(".jsonl", "-2.jsonl"))).toBe(true);
    expect(readFileSync(file, "utf8")).toContain("Mine.");
    await record("--force", "--", ...unruly());
    expect(readFileSync(file, "utf8")).not.toContain("Mine.");
  });

  test("leaves credentials out, and the recording still replays", async () => {
    const file = scratch();
    const env = { SHOP_API_KEY: "sk-live-0123456789", PGPASSWORD: "sk-live-database" };
    const login = request(1, "test/echo", { said: "it is correct-horse!", password: "correct-horse", pageToken: "p2" });
    const recorded = await barewire(["record", file, "--", ...unruly()], {
      input: jsonLines([...opening, login]),
      env,
    });
    expect(recorded.stdout).toMatch(/correct-horse.*sk-live/);
    expect(recorded.stderr).toContain("To replay, set BAREWIRE_PASSWORD.");
    expect(readFileSync(file, "utf8")).not.toMatch(/correct-horse|sk-live/);
    expect(readFileSync(file, "utf8")).toContain('"pageToken":"p2"');
    const replay = (more) => barewire(["replay", file, "--", ...unruly()], { env: { ...env, ...more } });
    expect(await replay({})).toMatchObject({ status: 2, stderr: expect.stringContaining("BAREWIRE_PASSWORD") });
    expect(await replay({ BAREWIRE_PASSWORD: "another-horse" })).toMatchObject({ status: 0 });
  });
});

describe("replay", () => {
  const echo = (params, expected) => [...opened, { client: request(1, "test/echo", params) }, { server: expected }];

  test("fails on a difference, and passes after --update", async () => {
    const file = transcriptFile(echo({ n: 2 }, result(1, { n: 1 })));
    const failed = await barewire(["replay", file, "--", ...unruly()]);
    expect(failed.status).toBe(1);
    expect(failed.stdout).toContain(`${file}:6: The server's answer differs in one place:`);
    expect(failed.stdout).toContain("result.n: expected 1, got 2");
    expect((await barewire(["replay", file, "--update", "--", ...unruly()])).status).toBe(0);
    expect(linesOf(file).at(-1)).toEqual({ server: result(1, { n: 2 }) });
  });

  test("writes no report over a transcript, and shows no password from the command", async () => {
    const [file, other] = [transcriptFile(opened), transcriptFile([{ note: "Mine." }])];
    const args = ["replay", "--json", "--junit", other, file, "--", ...unruly("postgres://me:hunter2@db")];
    const { status, stdout, stderr } = await barewire(args);
    expect([status, stderr]).toEqual([2, expect.stringContaining("that is a transcript's name")]);
    expect(readFileSync(other, "utf8")).toContain("Mine.");
    expect(JSON.parse(stdout).target).toContain("postgres://me:[hidden]@db");
  });

  test("a server that dies is a finding with its last words, and updates nothing", async () => {
    const file = transcriptFile(opened);
    const before = readFileSync(file, "utf8");
    const { status, stdout } = await barewire(["replay", file, "--update", "--", ...unruly("dies")]);
    expect([status, readFileSync(file, "utf8")]).toEqual([1, before]);
    expect(stdout).toContain("the server exited with status 3: Out of cheese");
  });

  test("a server's text stays text in the terminal, in JSON and in JUnit, and its credentials are hidden", async () => {
    const hostile = "\u001b]0;x\u0007\u009b2J\u202e</failure><b>&]]>\uffff";
    const hex = Buffer.from(`${hostile} sk-live-0123456789\n`).toString("hex");
    const lines = [
      ...opened,
      { client: request(1, "test/bytes", { hex }) },
      ...echo({ [hostile]: 1 }, result(1)).slice(3),
    ];
    const [file, junit] = [transcriptFile(lines), scratch("reports/junit.xml")];
    const run = (...flags) =>
      barewire(["replay", file, ...flags, "--", ...unruly()], { env: { SHOP_API_KEY: "sk-live-0123456789" } });
    const [terminal, json] = await Promise.all([run("--junit", junit), run("--json")]);
    const xml = readFileSync(junit, "utf8");
    for (const output of [terminal.stdout, json.stdout, xml]) {
      expect(output).toContain("\\u001b]0;x\\u0007\\u009b2J\\u202e");
      expect(output.replaceAll("\n", "")).not.toMatch(/\p{Cc}|\u202e|sk-live/u);
    }
    expect(xml).not.toMatch(/<b>|&[^#]|\]\]>|\uffff/);
    const report = JSON.parse(json.stdout);
    expect(report).toMatchObject({ report: 1, passed: false, command: "replay" });
    expect(report.suites[0].outcomes[0].findings.flatMap(({ events }) => events.map(({ text }) => text))).toContain(
      `${hostile} [hidden]`,
    );
  });
});
