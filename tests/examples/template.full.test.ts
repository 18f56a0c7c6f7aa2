import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { barewire, folderWith } from "../cli/support.ts";
import { cli, root } from "../support/paths.ts";

test("once the sample tool is replaced, the commands in the template's comment give a session that holds", async () => {
  const cwd = folderWith({ "package.json": '{ "type": "module" }' });
  cpSync(`${root}template`, cwd, { recursive: true });
  mkdirSync(join(cwd, "node_modules"));
  symlinkSync(root, join(cwd, "node_modules/barewire"), "junction");
  symlinkSync(`${root}node_modules/zod`, join(cwd, "node_modules/zod"), "junction");
  const read = (file) => readFileSync(join(cwd, file), "utf8");
  const renamed = (text) => text.replace(/(?<="|call )convert/, "measure");
  writeFileSync(join(cwd, "src/server.ts"), renamed(read("src/server.ts")));
  const [update, record] = read("test/server.test.ts").match(/(?<=npx barewire ).*/g);
  const run = (line) => {
    const args = line.split(" ").flatMap((word) => (word === "barewire" ? [process.execPath, cli] : word));
    return barewire(args, { cwd });
  };
  expect(await run(update)).toMatchObject({ status: 1 });
  expect(await run(renamed(record))).toMatchObject({ status: 0 });
  expect(await run(update.replace(" --update", ""))).toMatchObject({ status: 0 });
});
