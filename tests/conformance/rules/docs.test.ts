// After a change to the catalogue, `npx vitest run tests/conformance/rules/docs.test.ts --update` rewrites the tables.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { schemaRefusals } from "../../../src/conformance/rules/catalogue/real-clients.ts";
import { unseen } from "../../../src/conformance/rules/catalogue/unseen.ts";
import { clauseLink, rules } from "../../../src/conformance/rules/catalogue.ts";
import { revisions as all } from "../../../src/conformance/shapes/revisions.ts";
import { root } from "../../support/paths.ts";

const page = `${root}docs/reference/check.md`;
const marker = "<!-- The rest of this page is generated from src/conformance/rules/catalogue. -->\n";

function span({ revisions }) {
  if (revisions.length === all.length) return "all";
  if (revisions.length === 1) return revisions[0];
  if (revisions.at(-1) === all.at(-1)) return `from ${revisions[0]}`;
  return revisions[0] === all[0] ? `to ${revisions.at(-1)}` : `${revisions[0]} to ${revisions.at(-1)}`;
}

function table(title, heads, rows) {
  const line = (cells) => `| ${cells.join(" | ")} |\n`;
  return `\n### ${title}\n\n${line(heads)}|${"---|".repeat(heads.length)}\n${rows.map(line).join("")}`;
}

test("docs/reference/check.md lists the catalogue", async () => {
  // docs/reference/schemas.md has the table of the refusals in a schema.
  const catalogue = [...rules.values()].filter(({ id }) => !(id in schemaRefusals));
  const refused = Object.keys(schemaRefusals).map((id) => `\`${id}\``);
  const pointer = `\n### What real clients refuse in a schema\n\nEach row of the table in [Schemas](schemas.md) is a rule at the level of advice, in all revisions. In the order of that table, they are ${refused.join(", ")}.\n`;
  const seen = [...new Set(catalogue.map(({ topic }) => topic))].map((topic) =>
    table(
      topic,
      ["Rule", "Level", "Revisions", "What it asks"],
      catalogue
        .filter((rule) => rule.topic === topic)
        .map((rule) => [`[\`${rule.id}\`](${clauseLink(rule)})`, rule.level, span(rule), rule.summary]),
    ),
  );
  const hidden = Object.entries(unseen).map(([reason, list]) =>
    table(
      reason,
      ["Revisions", "What it asks"],
      list.map((rule) => [`[${span(rule)}](${clauseLink(rule)})`, rule.summary]),
    ),
  );
  const [written] = readFileSync(page, "utf8").split(marker);
  await expect(
    `${written}${marker}\n## Rules\n${seen.join("")}${pointer}\n## MUSTs that cannot be seen\n${hidden.join("")}`,
  ).toMatchFileSnapshot(page);
});
