import { applyEdits, modify, type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import type { SettingsFormat } from "./settings.ts";

function parseSettings(text: string): unknown {
  const errors: ParseError[] = [];
  const settings: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (errors[0]) {
    const line = text.slice(0, errors[0].offset).split(/\r\n?|\n/).length;
    const cause = printParseErrorCode(errors[0].error).replace(/\B[A-Z]/g, " $&");
    throw new Error(`Line ${line} is not valid JSON: ${cause.toLowerCase()}.`);
  }
  return settings;
}

/** JSON, with the comments and trailing commas that some clients allow. */
export const json: SettingsFormat = {
  parse: parseSettings,
  stringify: (settings) => JSON.stringify(settings, null, 2),
  withEntry(original, path, entry) {
    const text = parseSettings(original) === undefined ? `${original.trim() && `${original}\n`}{}\n` : original;
    const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
    const edits = modify(text, path, entry, {
      formattingOptions: { insertSpaces: !indent.includes("\t"), tabSize: indent.includes("\t") ? 4 : indent.length },
      // The new entry goes first. At the end, it would come between the last entry and a comment on that entry's line.
      getInsertionIndex: () => 0,
    });
    return applyEdits(text, edits);
  },
  // Of two members with one name, the first is edited and the last is read.
  whyNotEdited: ([section, name]) => `It has "${section}" or "${name}" twice. Merge the two.`,
};

/** What the text has beyond plain JSON. */
export function extrasIn(text: string): ("comments" | "trailing commas")[] {
  const failsWith = (options: object): boolean => {
    const errors: ParseError[] = [];
    parse(text, errors, options);
    return errors.length > 0;
  };
  return [
    ...(failsWith({ disallowComments: true, allowTrailingComma: true }) ? (["comments"] as const) : []),
    ...(failsWith({ allowTrailingComma: false }) ? (["trailing commas"] as const) : []),
  ];
}
