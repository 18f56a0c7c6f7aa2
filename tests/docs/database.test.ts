// The manual's pages on the database server. `npx vitest run tests/docs/database.test.ts --update` rewrites their tables.
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { createSqliteServer } from "barewire/sqlite";
import { expect, test } from "vitest";
import { createFile } from "../sqlite/support.ts";
import { cli, root } from "../support/paths.ts";
import { expectGenerated, table } from "./generated.ts";

const { properties: keys, definitions } = createRequire(import.meta.url)("barewire/sqlite.schema.json");
const code = (name) => `\`${name}\``;
const list = (names) => names.map(code).join(", ");
const number = (value) => value.toLocaleString("en");
const read = (page) => readFileSync(`${root}docs/${page}.md`, "utf8");
const blocks = (page, language) =>
  [...read(page).matchAll(new RegExp(`\`{3}${language}\n(.*?)\`{3}`, "gs"))].map(([, text]) => text);

/** A key's description for editors, with what looks like code in it marked as code. */
function meaning({ description, items }) {
  expect(description, "Each key in src/sqlite/config/schema.ts needs a description.").toBeTypeOf("string");
  const marked = description.replace(/\w+:\/\/\S*\}|\{\{\w+\}\}|(?<= ):\w+:?|\w+: true|\b\w+[._]\w+/g, code);
  return items?.enum ? `${marked} The names are ${list(items.enum)}.` : marked;
}

test("the manual lists the limits", async () => {
  const rows = Object.entries(keys.limits.properties).map(([name, limit]) => [
    code(name),
    number(limit.default),
    `${number(limit.minimum)} to ${number(limit.maximum)}`,
    meaning(limit),
  ]);
  await expectGenerated("docs/reference/sqlite.md", { limits: table(["Name", "Default", "Range", "Meaning"], rows) });
});

test("the manual lists the config's keys", async () => {
  const { $schema, ...top } = keys;
  const keyRows = Object.entries(top).flatMap(([name, key]) => {
    const inner = Object.entries(key.anyOf?.find(({ properties }) => properties)?.properties ?? {});
    return [[code(name), meaning(key)], ...inner.map(([member, value]) => [code(`${name}.${member}`), meaning(value)])];
  });

  const kinds = [keys.tools, keys.resources, keys.prompts].map((kind) => kind.additionalProperties);
  const entryRows = Object.entries(Object.assign({}, ...kinds.map(({ properties }) => properties))).map(
    ([name, key]) => [
      code(name),
      ...kinds.map(({ properties, required }) =>
        required.includes(name) ? "required" : name in properties ? "yes" : "",
      ),
      meaning(key),
    ],
  );

  const keywords = Object.values(definitions).find(({ properties }) => properties).properties;
  await expectGenerated("docs/reference/sqlite-config.md", {
    keys: table(["Key", "Meaning"], keyRows),
    entries: table(["Key", "Tool", "Resource", "Prompt", "Meaning"], entryRows),
    keywords: `Any keyword but these is taken for a misspelling: ${list(Object.keys(keywords))}.\n\nA \`format\` is one of ${list(keywords.format.enum)}.\n`,
  });
});

// In a guide, each further block adds to the first.
test.each(["fixed-tools", "team", "record", "reference/sqlite-config"])("the config in %s.md starts", async (page) => {
  const database = createFile();
  const config = join(dirname(database), "config.yaml");
  writeFileSync(config, blocks(page, "yaml").join(""));
  const { server } = await createSqliteServer({ config, database });
  await server.close();
});

test.skipIf(process.platform === "win32")("the calls in sqlite.md print what it shows", () => {
  const calls = [...read("sqlite").matchAll(/```sh\n(barewire call .*)\n```\n\n```text\n([^`]*)```/g)];
  expect(calls.length).toBeGreaterThan(2);
  for (const [, command, shown] of calls) {
    const line = command.replaceAll("barewire ", `"${process.execPath}" "${cli}" `);
    expect(spawnSync(line, { shell: true, encoding: "utf8" }).stdout).toBe(shown);
  }
});
