import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { scratch } from "../support/files.ts";
import { cli, root } from "../support/paths.ts";
import { barewire, transcriptFile } from "../transcript/support.ts";
import { everywhere, faulty, manyCalls, opening, said } from "./sessions.ts";

test("prints a sequence with notes, meanings and findings, and exits with 1 on a broken MUST", async () => {
  const { status, stdout } = await barewire(["explain", transcriptFile(faulty)]);
  expect(stdout).toContain("stdio · 2025-06-18 · 8 messages · 1.51 s");
  expect(stdout).toMatch(/5 +10 ms ├── tools\/call slow \(id 1\) ─+>│\n +│ +» This one takes a while\./);
  expect(stdout).toMatch(/8 +1\.51 s │<╌ result \(id 1, 1\.50 s\) ╌+┤\n +│ +Slow answer/);
  expect(stdout.match(/Runs one tool/g)).toHaveLength(1);
  expect(stdout).toContain("FAILED line 9, progress-token");
  expect(stdout).toContain("/2025-06-18/basic/utilities/progress#behavior-requirements");
  expect(status).toBe(1);
});

test("a client's fault is shown as the client's, and sets the exit status only when asked", async () => {
  const file = transcriptFile([...opening, { client: said(7, "Nobody asked.") }]);
  const [lenient, strict] = await Promise.all(
    [[], ["--strict-client"]].map((flags) => barewire(["explain", file, ...flags])),
  );
  expect(lenient.stdout).toContain("CLIENT'S FAULT line 5, client-response-id");
  expect([lenient.status, strict.status]).toEqual([0, 1]);
});

test("the manual's example is what the command prints", async () => {
  const manual = readFileSync(`${root}docs/reference/explain.md`, "utf8");
  const [, name, shown] = /```console\n\$ barewire explain (\S+)\n(.*?)…\n```/s.exec(manual);
  expect((await barewire(["explain", name])).stdout.slice(0, shown.length)).toBe(shown);
});

test("lists the fixtures, and shows one by name, whole if asked", async () => {
  expect((await barewire(["explain"])).stdout).toMatch(/\n {2}2026-07-28\/tutorial-http +HTTP without sessions\n/);
  const { status, stdout } = await barewire(["explain", "2026-07-28/tutorial-http", "--verbose"]);
  expect(stdout).toContain("mcp-name: echo");
  expect(stdout).toContain('"io.modelcontextprotocol/protocolVersion": "2026-07-28",');
  expect(status).toBe(0);
});

test("each whole message stays with its own line, however long the session", async () => {
  const { stdout } = await barewire([
    "explain",
    transcriptFile([{ note: "No text." }, ...manyCalls(1000)]),
    "--verbose",
  ]);
  const pairs = [...stdout.matchAll(/result \(id (\d+),.*?"Answer (\d+)\."/gs)];
  expect(pairs.filter(([, id, answer]) => id === answer)).toHaveLength(1000);
});

test.each([[[]], [["--verbose"]]])("a peer's text cannot drive the terminal %j", async (flags) => {
  const { header, lines } = everywhere("\u001b]0;title\u0007\u009b2J\r\u202e");
  const { stdout } = await barewire(["explain", transcriptFile(lines, header), ...flags]);
  expect(stdout).toContain("\\u001b]0;title");
  expect(stdout.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]/u);
});

test("writes a page that holds the story as inert data", async () => {
  const awkward = '</script><!-- $& $\' "$STORY"';
  const { header, lines } = everywhere(awkward);
  const page = scratch("new/page.html");
  const { stderr } = await barewire(["explain", transcriptFile(lines, header), "--html", page]);
  expect(stderr).toContain(`Wrote ${page}.`);
  const [, data] = /type="application\/json">([^<]*)<\/script>/.exec(readFileSync(page, "utf8"));
  expect(JSON.parse(data).title).toBe(awkward);
});

test("never writes the page over a transcript", async () => {
  const [file, other, alias] = [transcriptFile(faulty), transcriptFile(faulty), scratch("alias.html")];
  symlinkSync(file, alias);
  const before = readFileSync(file, "utf8");
  for (const out of [file, other, alias]) {
    const { status, stderr } = await barewire(["explain", file, "--html", out]);
    expect([status, readFileSync(out, "utf8")]).toEqual([2, before]);
    expect(stderr).toContain("that is a transcript's name");
  }
});

test("names the cause of bad input", async () => {
  const broken = scratch();
  writeFileSync(broken, '{"transcript":1}\n\n{"client":\n');
  const database = scratch("shop.db");
  writeFileSync(database, Buffer.from("SQLite format 3\0\xff", "latin1"));
  for (const [args, cause] of [
    [[database], "is not a transcript"],
    [[broken], `${broken}:3: This line is not JSON`],
    [["2026-07-28/tutorial-htp"], "Did you mean 2026-07-28/tutorial-http?"],
    [[broken, "page.html"], "a page goes after --html"],
    [["--html", "page.html"], "Name a session"],
  ]) {
    expect(await barewire(["explain", ...args])).toMatchObject({ status: 2, stderr: expect.stringContaining(cause) });
  }
});

test("stops quietly when its reader goes away", async () => {
  const child = spawn(process.execPath, [cli, "explain", transcriptFile(manyCalls(3000))]);
  child.stdout.once("data", () => child.stdout.destroy());
  expect(await Promise.all([text(child.stderr), once(child, "exit")])).toEqual(["", [0, null]]);
});
