// TOML libraries drop comments when they write. So the file is edited as text, one whole statement at a time, and the
// library only says where each statement ends and what it sets.
import { parse, stringify, TomlError } from "smol-toml";
import { at } from "../../client/message.ts";
import type { SettingsFormat } from "./settings.ts";

function parseSettings(text: string): unknown {
  try {
    // The copy has ordinary objects, which can be compared with ours.
    return structuredClone(parse(text, { integersAsBigInt: "asNeeded" }));
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    // The rest of the message quotes the file, which may hold credentials.
    const cause = error.message.split("\n")[0]?.replace("Invalid TOML document: ", "");
    throw new Error(`Line ${error.line} is not valid TOML: ${cause}.`);
  }
}

/** Each table header, key with its value, comment and blank line, with its line end. */
function statementsOf(text: string): string[] {
  const statements: string[] = [];
  let pending = "";
  for (const line of text.split(/(?<=\n)/)) {
    // Parsing a long value again at each of its lines would take quadratic time.
    const mayEnd = pending === "" || /[\]}]|'''|"""/.test(line);
    pending += line;
    if (!mayEnd) continue;
    try {
      parseSettings(pending);
      statements.push(pending);
      pending = "";
    } catch {
      // An array or a string goes on in the next line.
    }
  }
  return statements;
}

export const toml: SettingsFormat = {
  parse: parseSettings,
  stringify: (settings) => stringify(settings).trimEnd(),
  withEntry(text, [section, name], entry) {
    const lineEnd = text.includes("\r\n") ? "\r\n" : "\n";
    let unwritten = `${toml.stringify({ [section]: { [name]: entry } })}\n`.replaceAll("\n", lineEnd);
    let edited = "";
    let header = "";
    for (const statement of statementsOf(text)) {
      const isHeader = /^\s*\[/.test(statement);
      if (isHeader) header = statement;
      const isCommentOrBlank = /^\s*(#|$)/.test(statement);
      const sets = parseSettings(isHeader ? header : header + statement);
      if (isCommentOrBlank || at(sets, section, name) === undefined) edited += statement;
      else if (isHeader) {
        // The new entry takes the place of the old one's first table.
        edited += unwritten;
        unwritten = "";
      }
    }
    if (!unwritten) return edited;
    if (edited && !edited.endsWith("\n")) edited += lineEnd;
    return edited + (edited.trim() && !/\n\r?\n$/.test(edited) ? lineEnd : "") + unwritten;
  },
  whyNotEdited: ([section]) =>
    `Its ${section} is written inside { }. Give each server a [${section}.NAME] table, or add the entry from --print by hand.`,
};
