import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { expect, test } from "vitest";
import { root } from "./support/paths.ts";

const source = join(root, "src");
const BELOW_TRANSPORT = ["handlers", "protocol"];
const LIBRARY = ["index.ts", "schemas", "support", "transport", ...BELOW_TRANSPORT];
const MAY_IMPORT = {
  protocol: [],
  support: [],
  handlers: ["protocol"],
  "index.ts": BELOW_TRANSPORT,
  schemas: BELOW_TRANSPORT,
  transport: BELOW_TRANSPORT,
  tasks: ["index.ts", "protocol"],
  sqlite: ["index.ts", "schemas", "support", "protocol"],
  guards: LIBRARY,
  replay: LIBRARY,
  cli: [...LIBRARY, "sqlite", "guards", "replay"],
};

const imports = readdirSync(source, { recursive: true })
  .filter((file) => file.endsWith(".ts"))
  .flatMap((file) =>
    [
      ...readFileSync(join(source, file), "utf8").matchAll(
        /^(?:import|export|\}) (?:[^"\n]* )?from "([^"]+)";|import\("([^"]+)"\)/gm,
      ),
    ].map(([, named, loaded]) => {
      const specifier = named ?? loaded;
      const target = specifier.startsWith(".")
        ? relative(source, join(source, dirname(file), specifier)).split(sep)[0]
        : undefined;
      return { file: file.replaceAll(sep, "/"), layer: file.split(sep)[0], specifier, target };
    }),
  );

test("imports point one way", () => {
  expect(imports.length).toBeGreaterThan(300);
  expect(
    imports.filter(({ layer, target }) => target && target !== layer && !MAY_IMPORT[layer].includes(target)),
  ).toEqual([]);
});

test("the core imports no package and nothing of Node's, and no source imports an MCP SDK", () => {
  expect(imports.filter(({ layer, target }) => BELOW_TRANSPORT.includes(layer) && !target)).toEqual([]);
  expect(imports.filter(({ specifier }) => specifier.startsWith("@modelcontextprotocol/"))).toEqual([]);
});

test("the rules that judge our server take nothing from it", () => {
  const judges = imports.filter(({ file }) => /^replay\/(rules|shapes|check)\//.test(file));
  expect(judges).not.toEqual([]);
  expect(judges.filter(({ target }) => ["handlers", "transport", "index.ts"].includes(target))).toEqual([]);
});
