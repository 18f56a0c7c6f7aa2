import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative, sep } from "node:path";
import { expect, test } from "vitest";
import manifest from "../package.json" with { type: "json" };
import { root } from "./support/paths.ts";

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

// tests/docs/reference.test.ts keeps the commands and their flags in the manual.
test("every entry point and export is in the manual", async () => {
  const entries = Object.keys(manifest.exports)
    .filter((path) => !path.endsWith(".json"))
    .map((path) => `barewire${path.slice(1)}`);
  const exported = await Promise.all(entries.map(async (entry) => Object.keys(await import(entry))));
  const names = [...entries, ...exported.flat()];
  expect(names.filter((name) => !new RegExp(`${name}(?![\\w-])`).test(manual))).toEqual([]);
});

test("the README leads to every page", () => {
  const readme = readFileSync(join(root, "README.md"), "utf8");
  const paths = pages.map(({ path }) => relative(root, path).replaceAll(sep, "/"));
  expect(paths.filter((path) => path !== "README.md" && !readme.includes(`](${path})`))).toEqual([]);
});

test("the guides have under 10,000 words together", () => {
  const guides = pages.filter(
    ({ path }) => dirname(path) === join(root, "docs") && !/^(architecture|performance)\.md$/.test(basename(path)),
  );
  expect(guides.length).toBeGreaterThan(10);
  const words = guides.flatMap(({ text }) => text.match(/\S+/g));
  expect(words.length, "Move what is only looked up to docs/reference").toBeLessThan(10_000);
});
