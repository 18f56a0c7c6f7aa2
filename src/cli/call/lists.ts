import { arrayAt, stringAt } from "../../client/message.ts";
import { textsSchema } from "../../client/schemas.ts";
import type { JsonObject } from "../../protocol/types.ts";
import { safeLine } from "../../support/terminal.ts";
import { describeValue, propertiesOf } from "./arguments.ts";

/** A tool or a prompt as it would be typed, such as `add a=NUMBER [b=NUMBER]`. */
function signature(name: unknown, schema: unknown): string {
  const required = arrayAt(schema, "required");
  const pairs = [...propertiesOf(schema)].map(([key, property]) => {
    const pair = `${key}=${describeValue(property, schema)}`;
    return required.includes(key) ? pair : `[${pair}]`;
  });
  return [name, ...pairs].join(" ");
}

const SECTIONS: [kind: string, title: string, headline: (entry: JsonObject) => unknown][] = [
  ["tools", "Tools", (tool) => signature(tool.name, tool.inputSchema)],
  ["resources", "Resources", ({ uri }) => uri],
  ["resourceTemplates", "Resource templates", ({ uriTemplate }) => uriTemplate],
  ["prompts", "Prompts", (prompt) => signature(prompt.name, textsSchema(arrayAt(prompt, "arguments")))],
];

export function showLists(lists: JsonObject): string {
  const sections = SECTIONS.filter(([kind]) => arrayAt(lists, kind).length > 0).map(([kind, title, headline]) => {
    const entries = (lists[kind] as JsonObject[]).map((entry) => {
      const description = stringAt(entry, "description")?.trim().replace(/^/gm, "      ");
      return `  ${safeLine(String(headline(entry)))}${description ? `\n${description}` : ""}`;
    });
    return [title, ...entries].join("\n");
  });
  return sections.join("\n\n") || "The server lists none.";
}
