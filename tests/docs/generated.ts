// Keeps the generated parts of a page current. After a change to the code, run the failing test with `--update`.
import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { root } from "../support/paths.ts";

export function table(heads, rows) {
  const line = (cells) => `| ${cells.join(" | ")} |\n`;
  return `${line(heads)}|${"---|".repeat(heads.length)}\n${rows.map(line).join("")}`;
}

/** Each of `parts` stands in the page between `<!-- generated: NAME -->` and `<!-- end -->`. */
export async function expectGenerated(page, parts) {
  const text = readFileSync(root + page, "utf8");
  const marked = /(?<=<!-- generated: (\w+) -->\n).*?(?=<!-- end -->)/gs;
  expect([...text.matchAll(marked)].map(([, name]) => name)).toEqual(Object.keys(parts));
  await expect(text.replace(marked, (_, name) => `\n${parts[name]}\n`)).toMatchFileSnapshot(root + page);
}
