import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { expect, test } from "vitest";
import manifest from "../package.json" with { type: "json" };
import { cli, root } from "./support/paths.ts";

const pages = ["", "docs", "docs/reference"]
  .flatMap((folder) => readdirSync(join(root, folder)).map((name) => join(root, folder, name)))
  .filter((path) => path.endsWith(".md"))
  .map((path) => ({ path, text: readFileSync(path, "utf8") }));
const manual = pages.map(({ text }) => text).join("\n");
const prose = (text) => text.replace(/^```[\s\S]*?^```/gm, "");
const run = (...args) => spawnSync(process.execPath, args, { encoding: "utf8" });

test("every TypeScript block type-checks against the built package", () => {
  const folder = join(root, ".cache/snippets");
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  for (const { path, text } of pages) {
    [...text.matchAll(/^```ts\n([\s\S]*?)^```/gm)].forEach(([, code], index) => {
      writeFileSync(join(folder, `${basename(dirname(path))}-${basename(path, ".md")}-${index + 1}.ts`), code);
    });
  }
  expect(readdirSync(folder).length).toBeGreaterThan(10);
  const compilerOptions = {
    strict: true,
    module: "nodenext",
    target: "es2022",
    types: ["node"],
    noEmit: true,
    skipLibCheck: true,
  };
  writeFileSync(join(folder, "tsconfig.json"), JSON.stringify({ compilerOptions }));
  expect(run(join(root, "node_modules/typescript/bin/tsc"), "-p", folder)).toMatchObject({ stdout: "", status: 0 });
});

test("every link leads to a file, and to a heading in it", () => {
  const anchors = (path) =>
    [...prose(readFileSync(path, "utf8")).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = pages.flatMap(({ path, text }) =>
    [...prose(text).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)]
      .filter(([, file, anchor]) => {
        const target = file ? join(dirname(path), file) : path;
        return !existsSync(target) || (anchor && !anchors(target).includes(anchor));
      })
      .map(([link]) => `${basename(path)}: ${link}`),
  );
  expect(broken).toEqual([]);
});

test("every entry point, export and flag is in the manual", async () => {
  const entries = Object.keys(manifest.exports)
    .filter((path) => !path.endsWith(".json"))
    .map((path) => `barewire${path.slice(1)}`);
  const exported = await Promise.all(entries.map(async (entry) => Object.keys(await import(entry))));
  const commands = [...run(cli, "--help").stdout.matchAll(/^ {2}(\w+) {2}/gm)].map(([, name]) => name);
  const flags = commands.flatMap((command) => run(cli, command, "--help").stdout.match(/(?<=^ {2})--[\w-]+/gm));
  expect(commands).toContain("sqlite");
  const names = [...entries, ...exported.flat(), ...commands.map((command) => `barewire ${command}`), ...flags];
  expect(names.filter((name) => !new RegExp(`${name}(?![\\w-])`).test(manual))).toEqual([]);
});
