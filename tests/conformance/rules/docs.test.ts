// After a change to the catalogue, `npx vitest run tests/conformance/rules/docs.test.ts --update` rewrites the tables.
import { test } from "vitest";
import { schemaRefusals } from "../../../src/conformance/rules/catalogue/real-clients.ts";
import { clauseLink, rules } from "../../../src/conformance/rules/catalogue.ts";
import { revisions as all } from "../../../src/conformance/shapes/revisions.ts";
import { expectGenerated, table } from "../../docs/generated.ts";

function span({ revisions }) {
  if (revisions.length === all.length) return "all";
  if (revisions.length === 1) return revisions[0];
  if (revisions.at(-1) === all.at(-1)) return `from ${revisions[0]}`;
  return revisions[0] === all[0] ? `to ${revisions.at(-1)}` : `${revisions[0]} to ${revisions.at(-1)}`;
}

test("docs/reference/rules.md lists the catalogue", async () => {
  // docs/reference/schemas.md has the table of the refusals in a schema.
  const catalogue = [...rules.values()].filter(({ id }) => !(id in schemaRefusals));
  const refused = Object.keys(schemaRefusals).map((id) => `\`${id}\``);
  const pointer = `### What real clients refuse in a schema\n\nEach row of the table in [Schemas](schemas.md) is a rule at the level of advice, in all revisions. In the order of that table, they are ${refused.join(", ")}.\n`;
  const topics = [...new Set(catalogue.map(({ topic }) => topic))].map((topic) => {
    const rows = catalogue
      .filter((rule) => rule.topic === topic)
      .map((rule) => [`[\`${rule.id}\`](${clauseLink(rule)})`, rule.level, span(rule), rule.summary]);
    return `### ${topic}\n\n${table(["Rule", "Level", "Revisions", "What it asks"], rows)}`;
  });
  await expectGenerated("docs/reference/rules.md", { rules: [...topics, pointer].join("\n") });
});
