import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import { linesOf } from "../support/files.ts";
import { root } from "../support/paths.ts";
import { asShown, asTyped, sessions, tutorial } from "./tutorial.ts";

test("the page has a session for each tutorial fixture", () => {
  const files = readdirSync(`${root}fixtures`, { recursive: true }).filter((name) => name.includes("tutorial-"));
  expect(sessions.flatMap(({ name }) => (name ? `${name}.jsonl` : [])).sort()).toEqual(files.sort());
});

test.each(sessions.filter(({ name }) => name))("$name holds the page's messages", ({ name, steps, overHttp }) => {
  const inFixture = linesOf(`${root}fixtures/${name}.jsonl`)
    .flatMap(({ client, server }) => client ?? server ?? [])
    .map((body) => (typeof body === "string" ? body : JSON.stringify(body)))
    .map((text) => text.replace(/\{\{\$(\w+)\}\}/g, (_, capture) => capture.toUpperCase()));
  const lines = steps.flatMap(({ typed, shown }) => [...typed.split("\n"), ...shown]);
  expect(overHttp ? lines.flatMap((line) => /\{.*\}/.exec(line) ?? []) : lines).toEqual(inFixture);
});

test.each(sessions.filter(({ overHttp }) => !overHttp))("typing $title gives what is shown", async ({ steps }) => {
  const server = spawn(process.execPath, ["fixtures/serve.mjs"], { cwd: root });
  onTestFinished(() => void server.kill());
  const exited = once(server, "exit");
  const output = createInterface(server.stdout)[Symbol.asyncIterator]();
  const values = {};
  for (const { typed, shown } of steps) {
    const line = `${asTyped(typed, values)}\n`;
    // A terminal on macOS takes no longer line.
    expect(line.length).toBeLessThan(1024);
    server.stdin.write(line);
    const replies = [];
    for (const expected of shown) replies.push(asShown((await output.next()).value, expected, values));
    expect(replies.sort()).toEqual([...shown].sort());
  }
  server.stdin.end();
  expect([(await output.next()).value, await exited]).toEqual([undefined, [0, null]]);
});

test("each link leads to a file, which defines what the link names", () => {
  const links = [...tutorial.matchAll(/\[([^\]\n]+)\]\(([^):]+)\)/g)];
  expect(links.length).toBeGreaterThan(15);
  for (const [, label, target] of links) {
    const path = `${root}docs/${target}`;
    expect(existsSync(path), target).toBe(true);
    if (!label.startsWith("`")) continue;
    expect(readFileSync(path, "utf8"), target).toMatch(new RegExp(`(function|class|const) ${label.slice(1, -1)}\\b`));
  }
});

test("the package names its source files, as the reference says", () => {
  const [, sought] = /`grep -l (\S+) dist\/\*\.js`/.exec(readFileSync(`${root}docs/reference/explain.md`, "utf8"));
  const bundles = readdirSync(`${root}dist`).filter((name) => name.endsWith(".js"));
  expect(bundles.some((name) => readFileSync(`${root}dist/${name}`, "utf8").includes(sought))).toBe(true);
});

test("every message, reply and breakage of the page is in a lesson, and nothing about a terminal is", () => {
  const steps = sessions.flatMap((session) => session.steps);
  const count = (pattern) => tutorial.match(pattern).length;
  expect(steps).toHaveLength(count(/^(```jsonl$|curl )/gm));
  expect(steps.filter(({ shown }) => shown.length > 0)).toHaveLength(count(/^> ```\w/gm));
  expect(steps.filter(({ breakage }) => breakage)).toHaveLength(count(/^\*\*Break it/gm));
  const prose = sessions.flatMap(({ steps, closing }) => [...steps.flatMap((step) => step.prose), ...closing]);
  expect(prose.filter((text) => /Ctrl-|curl|terminal|paste|<!--|STATE|QUESTION|\]\(|^[#>|]/.test(text))).toEqual([]);
});
