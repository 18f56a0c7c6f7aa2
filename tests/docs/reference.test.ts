// Parts of the reference are written from the code. After a change to a command's help, an option's doc comment or the
// revision table, rewrite them with:
//
//   npm test -- tests/docs --update
import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { REVISIONS } from "../../src/protocol/revisions.ts";
import { barewire } from "../cli/support.ts";
import { root } from "../support/paths.ts";
import { expectGenerated, table } from "./generated.ts";

const fenced = (lines) => `\`\`\`text\n${lines.join("\n").trim()}\n\`\`\`\n`;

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
  serving: ["run", "sqlite"],
  target: ["call", "check", "inspect", "record", "replay"],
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
  const pointer = group ? `\nIt also takes the [${group.name} flags](#${group.name}-flags).\n` : "";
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

test("cli.md has every command and flag", () => {
  expect(helps).toHaveProperty("sqlite");
  const summaries = commands.map(([name, summary]) => [`[\`${name}\`](#${name})`, summary]);
  return expectGenerated("docs/reference/cli.md", {
    commands: table(["Command", "Does"], summaries),
    ...Object.fromEntries(groups.map(({ name, flags }) => [name, fenced(flags.map((flag) => flag.trim()))])),
    ...Object.fromEntries(commands.map(([name]) => [name, describeCommand(name)])),
  });
});

test("protocol.md has the features of each revision", () => {
  const rows = Object.entries(features).map(([feature, cellOf]) => [feature, ...REVISIONS.map(cellOf)]);
  const revisions = table(["Feature", ...REVISIONS.map(({ version }) => version)], rows);
  return expectGenerated("docs/reference/protocol.md", { revisions });
});

// Each inner list is one table, which the page names after the first of its interfaces.
test.each(
  Object.entries({
    "servers.md": [["KernelOptions", "SubscriptionOptions", "StoreOptions"]],
    "asking.md": [["AskOptions"], ["TasksOptions"]],
    "testing.md": [["ClientOptions"]],
    "transports.md": [
      ["StdioOptions"],
      ["EndpointOptions", "GateOptions", "AccessOptions", "HttpOptions"],
      ["ListenerOptions"],
      ["ServeOptions"],
      ["SocketOptions"],
      ["ConnectOptions"],
    ],
  }),
)("%s has the options' doc comments", (page, tables) => {
  const parts = tables.map((names) => [names[0], table(["Option", "Meaning"], names.flatMap(optionsOf))]);
  return expectGenerated(`docs/reference/${page}`, Object.fromEntries(parts));
});
