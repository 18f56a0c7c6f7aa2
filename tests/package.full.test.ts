// The package as a user gets it, in an empty folder.
import { execFile } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { connectOfficial } from "./support/clients.ts";
import { root, shared } from "./support/paths.ts";

const run = async (cwd, command, ...args) => (await promisify(execFile)(command, args, { cwd })).stdout;
const readmeServer = /^```ts\n([\s\S]*?)^```/m.exec(readFileSync(`${root}README.md`, "utf8"))[1];

const SOURCES = {
  "a git URL": async () => `git+file://${root}`,
  "npm pack": async (folder) => {
    // A copy is packed, since packing rebuilds dist/, which other tests are using.
    await run(folder, "git", "clone", "-q", root, "copy");
    await run(join(folder, "copy"), "npm", "ci", "--ignore-scripts");
    const tarball = (await run(join(folder, "copy"), "npm", "pack", "-s", "--pack-destination", folder)).trim();
    rmSync(join(folder, "copy"), { recursive: true });
    return `./${tarball}`;
  },
};

async function install(source, ...flags) {
  const folder = mkdtempSync(join(tmpdir(), "barewire-user-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "package.json"), '{ "type": "module" }');
  await run(folder, "npm", "install", await SOURCES[source](folder), "zod", ...flags);
  return folder;
}

async function callIn(cwd, [command, ...args], name, input) {
  const client = await connectOfficial("sdk 1.x", { command, args, cwd });
  return client.callTool({ name, arguments: input }).finally(() => client.close());
}

test.each(Object.keys(SOURCES))(
  "from %s, the command serves a database and the types check",
  { timeout: 900_000 },
  async (source) => {
    const folder = await install(source);
    const command = ["npx", "barewire", "sqlite", `${shared}data/chinook.sqlite`];
    const { structuredContent } = await callIn(folder, command, "run_query", { sql: "SELECT count(*) FROM Invoice" });
    expect(structuredContent.rows).toEqual([[412]]);

    const { exports } = JSON.parse(readFileSync(join(folder, "node_modules/barewire/package.json"), "utf8"));
    const entries = Object.keys(exports).filter((path) => !path.endsWith(".json"));
    const misuse = `// @ts-expect-error\nserver.tool("t", { input: z.object({ a: z.number() }) }, ({ a }) => a.toUpperCase());`;
    const everyEntry = entries.map((path, index) => `export * as entry${index} from "barewire${path.slice(1)}";`);
    writeFileSync(join(folder, "server.ts"), [readmeServer, misuse, ...everyEntry].join("\n"));
    const tsc = [`${root}node_modules/.bin/tsc`, "--strict", "--noEmit", "--module", "nodenext", "--types", "node"];
    expect(
      await run(folder, ...tsc, "--typeRoots", `${root}node_modules/@types`, "server.ts").catch(({ stdout }) => stdout),
    ).toBe("");
  },
);

test("without optional dependencies the library works, and the database command says what is missing", {
  timeout: 600_000,
}, async () => {
  const folder = await install("npm pack", "--omit=optional");
  expect(existsSync(join(folder, "node_modules/better-sqlite3"))).toBe(false);
  writeFileSync(join(folder, "server.js"), readmeServer);
  expect((await callIn(folder, [process.execPath, "server.js"], "add", { a: 2, b: 3 })).content[0].text).toBe("5");
  await expect(run(folder, "npx", "barewire", "sqlite", "--demo")).rejects.toMatchObject({
    code: 2,
    stderr: expect.stringContaining("npm install better-sqlite3"),
  });
});
