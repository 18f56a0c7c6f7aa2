import { cpSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CLIENTS, connectOfficial } from "../support/clients.ts";
import { cli, root } from "../support/paths.ts";
import { startServing } from "../support/serving.ts";
import { barewire, folderWith } from "./support.ts";

const input = '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"hi"}}\n';
const opening = 'import { createServer } from "barewire";\nconst server = createServer({ name: "t", version: "1" });\n';
const tool = 'server.tool("hi", {}, () => "there");\n';

/** A project with a copy of the package that is not the one that runs it. */
function project(files) {
  const folder = folderWith({ "package.json": '{"type":"module"}', ...files });
  const copy = join(folder, "node_modules/barewire");
  const filter = (path) => !path.endsWith("types");
  for (const name of ["dist", "package.json"]) cpSync(root + name, join(copy, name), { recursive: true, filter });
  symlinkSync(`${root}node_modules`, join(copy, "node_modules"));
  return folder;
}

test.each([
  ["a #1 é.js", {}, `${opening}${tool}export default server;`],
  [
    "server.ts",
    { "word.ts": 'export enum Word { There = "there" }' },
    `\ufeff${opening}import { Word } from "./word.js";\r\nconst word: string = await Word.There;\r\n` +
      'server.tool("hi", {}, () => word);\r\nexport default server;',
  ],
])("serves %s, and keeps what it prints off stdout", async (name, others, source) => {
  const cwd = project({ ...others, [name]: `${source}\nconsole.log("one"); process.stdout.write("two");` });
  const { status, stdout, stderr } = await barewire(["run", name], { cwd, input });
  expect(JSON.parse(stdout).result.content).toEqual([{ type: "text", text: "there" }]);
  expect({ status, stderr }).toEqual({ status: 0, stderr: "one\ntwo" });
});

test("serves another copy's server over HTTP, with its errors still its own", async () => {
  const failing =
    'import { ToolError } from "barewire";\nserver.tool("no", {}, () => { throw new ToolError("No."); });';
  const cwd = project({ "server.ts": `${opening}${failing}export default server;` });
  const serving = await startServing(process.execPath, [cli, "run", "server.ts"], { cwd });
  for (const kind of CLIENTS) {
    const client = await connectOfficial(kind, { url: serving.url });
    expect(await client.callTool({ name: "no" })).toMatchObject({ isError: true, content: [{ text: "No." }] });
    await expect(client.callTool({ name: "missing" })).rejects.toMatchObject({ code: -32602 });
    await client.close();
  }
  expect(await serving.stop()).toBe(0);
});

test.each([
  ["none.js", undefined, /There is no file none\.js/],
  ["a.js", opening, /export default server/],
  ["a.js", `${opening}const = 1;`, /Unexpected token.*a\.js:3/],
  ["a.ts", `${opening}const = 1;`, /Unexpected token[\s\S]*a\.ts:3/],
  ["a.ts", `${opening}server.tool("a b", {}, () => "");`, /Cannot add a b.*a\.ts:3\)/],
  ["a.js", `${opening}null.x;`, /Cannot read properties.*a\.js:3\)/],
  ["a.ts", 'import "absent";', /Cannot find module 'absent'/],
  [
    "a.js",
    `${opening}(await import("barewire/stdio")).serveStdio(server);\nexport default server;`,
    /serves stdio itself/,
  ],
])("a mistake in %s is one message with its place: %#", async (name, source, message) => {
  const { status, stdout, stderr } = await barewire(["run", name], { cwd: project(source && { [name]: source }) });
  expect({ status, stdout }).toEqual({ status: 2, stdout: "" });
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/^\s+at /m);
});
