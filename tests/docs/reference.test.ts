// Parts of the reference are written from the code. Each stands between <!-- generated: WHAT --> and <!-- /generated -->.
// After a change to a command's help, an option's doc comment or the revision table, rewrite them with:
//
//   npm test -- tests/docs/reference.test.ts --update
import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { REVISIONS } from "../../src/protocol/revisions.ts";
import { barewire } from "../cli/support.ts";
import { root } from "../support/paths.ts";

const HINT = "The page is out of date. Run: npm test -- tests/docs/reference.test.ts --update";
const GENERATED = /(?<=^<!-- generated: (.+) -->\n)[\s\S]*?(?=^<!-- \/generated -->)/gm;

const fenced = (lines) => `\`\`\`text\n${lines.join("\n").trim()}\n\`\`\`\n`;
const row = (cells) => `| ${cells.join(" | ")} |\n`;
const table = (heads, rows) => `${row(heads)}|${"---|".repeat(heads.length)}\n${rows.map(row).join("")}`;

const helpOf = async (...command) => (await barewire([...command, "--help"])).stdout;
const overview = (await helpOf()).split("\n").filter((line) => /^ {2}\w+ {2}/.test(line));
const commands = overview.map((line) => /^ {2}(\w+) +(.*)/.exec(line).slice(1));
const helps = Object.fromEntries(await Promise.all(commands.map(async ([name]) => [name, await helpOf(name)])));

const isFlag = (line) => line.startsWith("  --");
const unpadded = (line) => line.replace(/ +/g, " ");
const flagsOf = (command) => helps[command].split("\n").filter((line) => isFlag(line) && !line.startsWith("  --help "));
const has = (command, flag) => flagsOf(command).map(unpadded).includes(unpadded(flag));

/** The flags that all of a group's commands have are listed once, under the group's name. */
const groups = Object.entries({
  "serving flags": ["run", "sqlite"],
  "target flags": ["call", "check", "inspect", "record", "replay"],
}).map(([name, members]) => ({
  name,
  members,
  flags: flagsOf(members[0]).filter((flag) => members.every((member) => has(member, flag))),
}));

function describeCommand(command) {
  const group = groups.find(({ members }) => members.includes(command));
  const shared = group?.flags.map(unpadded) ?? [];
  const own = flagsOf(command).filter((flag) => !shared.includes(unpadded(flag)));
  const [usage] = helps[command].split("\nOptions:");
  const pointer = group ? `\nIt also takes the [${group.name}](#${group.name.replace(" ", "-")}).\n` : "";
  return fenced([usage, ...own]) + pointer;
}

const source = readdirSync(`${root}src`, { recursive: true })
  .filter((name) => name.endsWith(".ts"))
  .map((name) => readFileSync(`${root}src/${name}`, "utf8"))
  .join("\n");

/** The members of an exported interface that have a doc comment, each with that comment. */
function optionsOf(name) {
  const bodies = [...source.matchAll(new RegExp(`^export interface ${name} [^{]*{\\n(.*?)^}`, "gms"))];
  expect(bodies, `interfaces named ${name}`).toHaveLength(1);
  return [...bodies[0][1].matchAll(/^ {2}\/\*\*(.*?)\*\/\n {2}(\w+)/gms)].map(([, comment, option]) => [
    `\`${option}\``,
    comment
      .replace(/\n +\*?/g, "")
      .replaceAll("|", "\\|")
      .trim(),
  ]);
}

const when =
  (trait, yes = "✓", no = "") =>
  (revision) =>
    revision.has(trait) ? yes : no;
const asked = (revision) => (revision.modern ? "round" : "request");
const askedWhen = (trait) => (revision) => when(trait, asked(revision))(revision);
const features = {
  Opening: when("initialize", "`initialize`", "`server/discover`, or none"),
  "`ping`": when("ping"),
  "Log level": when("logging/setLevel", "session", "request"),
  "List changes, resource updates": when("subscriptions/listen", "`subscriptions/listen`", "session"),
  Batches: when("batches"),
  Audio: when("audio", "✓", "as a resource"),
  "Tool annotations": when("tool annotations"),
  "Progress messages": when("progress messages"),
  "Structured output": when("structuredContent", "✓", "as text"),
  "Resource links": when("resource_link", "✓", "as text"),
  "Titles, `_meta` on entries": when("title"),
  Icons: when("icons"),
  "Sampling, roots": asked,
  Forms: askedWhen("forms"),
  "URL questions, multiple choice, sampling with tools": askedWhen("URL questions"),
  "Cache hints, `x-mcp-header`, Tasks": when("cache hints"),
};

function generate(what) {
  const [first, ...rest] = what.split(" ");
  if (first === "barewire") return describeCommand(rest[0]);
  if (first === "interface") return table(["Option", "Meaning"], rest.flatMap(optionsOf));
  if (what === "commands")
    return table(
      ["Command", "Does"],
      commands.map(([name, summary]) => [`[\`${name}\`](#${name})`, summary]),
    );
  if (what === "revisions")
    return table(
      ["Feature", ...REVISIONS.map(({ version }) => version)],
      Object.entries(features).map(([feature, cellOf]) => [feature, ...REVISIONS.map(cellOf)]),
    );
  return fenced(groups.find(({ name }) => name === what).flags.map((flag) => flag.trim()));
}

const pages = readdirSync(`${root}docs/reference`)
  .map((name) => ({ name, text: readFileSync(`${root}docs/reference/${name}`, "utf8") }))
  .filter(({ text }) => text.includes("<!-- generated: "));

test.each(pages)("$name says what the code says", async ({ name, text }) => {
  const current = text.replace(GENERATED, (_, what) => `\n${generate(what)}\n`);
  await expect(current, HINT).toMatchFileSnapshot(`${root}docs/reference/${name}`);
});

test("cli.md has a section for every command", () => {
  const { text } = pages.find(({ name }) => name === "cli.md");
  const described = [...text.matchAll(/^## (\w+)\n\n<!-- generated: barewire \1 -->$/gm)].map(([, name]) => name);
  expect(described).toContain("sqlite");
  expect(described).toEqual(Object.keys(helps));
});
