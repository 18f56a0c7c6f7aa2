// Follows each guide as a reader would: saves its files, types its commands, and compares what they print.
import { appendFileSync, cpSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { connect, stdioTarget } from "barewire/testing";
import { expect, onTestFinished, test } from "vitest";
import { execute, folderWith } from "../cli/support.ts";
import { openApp } from "../outside/apps-host.js";
import { launchChromium } from "../outside/browser.js";
import { networkHosts } from "../runtimes/hosts.ts";
import { cli, root } from "../support/paths.ts";

const blocksOf = (guide) =>
  [...readFileSync(`${root}docs/${guide}`, "utf8").matchAll(/^```(\w+)\n([\s\S]*?)^```/gm)].map(
    ([, language, code]) => ({ language, code }),
  );

/** A folder with barewire installed, and each block that opens with a file's name as that file. */
function projectFrom(guide, more = {}) {
  const named = blocksOf(guide).flatMap(({ code }) => {
    const [, name, text] = /^(?:\/\/|#|<!--) (\S+\.\w+)(?: -->)?\n([\s\S]*)/.exec(code) ?? [];
    return name ? [[name, text]] : [];
  });
  const cwd = folderWith({
    "package.json": '{"type":"module"}',
    "node_modules/.bin/barewire": `#!/bin/sh\nexec node "${cli}" "$@"`,
    ...Object.fromEntries(named),
    ...more,
  });
  symlinkSync(root, join(cwd, "node_modules/barewire"));
  for (const name of ["zod", "jiti", ".bin/jiti", ".bin/esbuild"])
    symlinkSync(`${root}node_modules/${name}`, join(cwd, "node_modules", name));
  return cwd;
}

/** What a guide shows under a command is the end of what it prints. Questions, progress or a "…" may come before. */
async function typeCommands(guide, cwd, adapt = (command) => command) {
  const steps = blocksOf(guide)
    .filter(({ language }) => language === "console")
    .flatMap(({ code }) => [...code.matchAll(/^\$ (.*)\n((?:[^$].*\n)+)/gm)]);
  expect(steps.length).toBeGreaterThan(0);
  const env = { ...process.env, npm_config_offline: "true" };
  for (const [, command, shown] of steps) {
    const { stdout } = await execute("bash", ["-c", `${adapt(command)} 2>&1`], { cwd, env });
    const end = shown.replace(/^…\n/, "").trimEnd();
    expect(stdout.trimEnd().slice(-end.length), stdout).toBe(end);
  }
}

test("servers.md", async () => {
  const cwd = projectFrom("servers.md");
  cpSync(`${root}template`, cwd, { recursive: true });
  for (const { code } of blocksOf("servers.md")) {
    const [, file] = /^\/\/ Add to (\S+)/.exec(code) ?? [];
    if (file) appendFileSync(join(cwd, file), code);
  }
  await typeCommands("servers.md", cwd);
  const args = ["--import", "jiti/register", "--test", "test/server.test.ts"];
  expect((await execute(process.execPath, args, { cwd })).stdout).toMatch(/pass 4\n/);
});

test("asking.md", async () => {
  const cwd = projectFrom("asking.md");
  await typeCommands("asking.md", cwd);
  const args = ["--import", "jiti/register", "--test", "projects.test.ts"];
  expect((await execute(process.execPath, args, { cwd })).stdout).toMatch(/pass 1\n/);
});

test("skills.md", () => {
  const { code } = blocksOf("skills.md").find(({ language }) => language === "markdown");
  return typeCommands("skills.md", projectFrom("skills.md", { "skills/refunds/SKILL.md": code }));
});

test("shipping.md's one file can hold a skill", async () => {
  const { code: skill } = blocksOf("skills.md").find(({ language }) => language === "markdown");
  const cwd = projectFrom("shipping.md", {
    "SKILL.md": skill,
    "server.js": `import { createServer } from "barewire";
      import { addSkills } from "barewire/skills";
      import skill from "./SKILL.md";
      const server = createServer({ name: "shop", version: "1.0.0" });
      await addSkills(server, { "refunds/SKILL.md": skill });
      export const buildServer = () => server;`,
  });
  const { code: bundle } = blocksOf("shipping.md").find(({ language }) => language === "sh");
  await execute("bash", ["-c", `${bundle.trim()} --loader:.md=text`], { cwd });
  const client = await connect(stdioTarget([process.execPath, "dist/adder.mjs"], { cwd }), { timeoutMs: 60_000 });
  onTestFinished(() => client.close());
  expect((await client.readResource("skill://refunds/SKILL.md")).contents[0].text).toBe(skill);
});

test("apps.md, with its page in the official bridge", async () => {
  const cwd = projectFrom("apps.md");
  await typeCommands("apps.md", cwd);
  const capabilities = { extensions: { "io.modelcontextprotocol/ui": { mimeTypes: ["text/html;profile=mcp-app"] } } };
  const target = stdioTarget([process.execPath, cli, "run", "counter.ts"], { cwd });
  const client = await connect(target, { capabilities, timeoutMs: 60_000 });
  onTestFinished(() => client.close());
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const ask = async (method, params) => (await client.send(method, params)).message;
  const { frame, errors, teardown } = await openApp(browser, ask, "show_count");
  await frame.getByText("0", { exact: true }).waitFor();
  await frame.getByText("Add one").click();
  await frame.getByText("1", { exact: true }).waitFor();
  await teardown();
  expect(errors).toEqual([]);
});

test("embedding.md, with its Worker on workerd", async () => {
  const cwd = projectFrom("embedding.md", { "worker.js": 'export { default } from "./worker.ts";' });
  const { url, stop } = await networkHosts.find(({ host }) => host === "a Worker").start(`${cwd}/`);
  onTestFinished(stop);
  await typeCommands("embedding.md", cwd, (command) => command.replace("http://127.0.0.1:8000/mcp", url));
});
