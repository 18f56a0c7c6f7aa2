// The manual's first steps, word for word, from the packed package in an empty folder.
import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { connectOfficial } from "../support/clients.ts";
import { root } from "../support/paths.ts";
import { execute, folderWith } from "./support.ts";

const manual = readFileSync(`${root}docs/reference/cli.md`, "utf8");
const block = (language) => new RegExp(`\`\`\`${language}\\n([^\`]+)`).exec(manual)[1];

/** From a copy, as `prepare` would rebuild dist/ under the other tests. */
async function pack(destination) {
  const copy = folderWith();
  for (const name of manifest.files)
    if (existsSync(root + name)) cpSync(root + name, join(copy, name), { recursive: true });
  writeFileSync(join(copy, "package.json"), JSON.stringify({ ...manifest, scripts: {} }));
  expect(await execute("npm", ["pack", "--pack-destination", destination], { cwd: copy })).toMatchObject({ status: 0 });
}

test("init, install, test, call and install --print", { timeout: 600_000 }, async () => {
  const cwd = folderWith();
  await pack(cwd);
  // The SQLite driver is not needed here, and may take minutes to compile.
  const env = { ...process.env, npm_config_ignore_scripts: "true" };
  const shell = async (script, folder) => {
    const outcome = await execute("bash", ["-ec", script], { cwd: folder, env });
    expect(outcome, outcome.stdout + outcome.stderr).toMatchObject({ status: 0 });
    return outcome.stdout;
  };
  const stdout = await shell(block("sh"), cwd);
  expect(stdout).toMatch(/pass 3\n/);
  const printed = stdout.split(block("text"))[1];

  const client = await connectOfficial("sdk 1.x", { ...JSON.parse(printed).mcpServers["my-server"], cwd: "/" });
  const result = await client.callTool({ name: "convert", arguments: { value: 1, from: "mi", to: "ft" } });
  expect(result.structuredContent).toEqual({ value: 5280, unit: "ft" });
  await client.close();

  await shell("npm run typecheck\nnpx barewire check -- barewire run src/server.ts", join(cwd, "my-server"));
});
