import { stat } from "node:fs/promises";
import { stripComments } from "jsonc-parser";
import {
  type Document,
  isAlias,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  Lexer,
  Parser,
  parseDocument,
  visit,
} from "yaml";
import type * as z from "zod";
import { clip } from "../../support/clip.ts";
import { didYouMean } from "../../support/nearest.ts";
import { readText } from "../../support/read-text.ts";
import { safeLine } from "../../support/terminal.ts";
import { type Config, configJsonSchema, configSchema } from "./schema.ts";

const MAX_BYTES = 4 * 2 ** 20;
const MAX_DEPTH = 100;
const VARIABLE = /\$(\$?)\{([A-Za-z_]\w*)(?::-([^}]*))?\}/g;

export type Path = readonly PropertyKey[];
type Shape = { properties?: Record<string, Shape>; additionalProperties?: Shape; anyOf?: Shape[] };

/** The keys that the format allows at a place. */
function keysAt(path: Path): string[] {
  let shape = configJsonSchema() as Shape | undefined;
  let keys = shape?.properties;
  for (const key of path) {
    shape = shape?.properties?.[String(key)] ?? shape?.additionalProperties;
    shape = shape?.anyOf?.find((option) => option.properties) ?? shape;
    // A schema inside a parameter has the keywords of the parameter.
    keys = shape?.properties ?? keys;
  }
  return Object.keys(keys ?? {});
}

/** A config that has been read and has the right shape, and can still say on which line each part of it is. */
export class ConfigFile {
  readonly file: string;
  readonly config: Config;
  readonly #text: string;
  readonly #document: Document;

  constructor(file: string, text: string, skipsAnySpace = true) {
    this.file = file;
    this.#text = text.replace(/\r\n?/g, "\n");
    const undecoded = this.#text.indexOf("\ufffd");
    if (undecoded >= 0) throw this.#errorAt(undecoded, "This line is not valid UTF-8. Save the file as UTF-8.");
    // JSON is YAML, once its comments are blanked.
    if (/\.jsonc?$/i.test(file)) this.#text = stripComments(this.#text, " ");
    this.#checkDepth();
    // The library's own search for a repeated key takes quadratic time.
    this.#document = parseDocument(this.#text, {
      merge: true,
      prettyErrors: false,
      stringKeys: true,
      uniqueKeys: false,
    });
    const [fault] = [...this.#document.errors, ...this.#document.warnings];
    if (fault) {
      const line = this.#text.split("\n")[this.#lineAt(fault.pos[0]) - 1] ?? "";
      const space = /[^\S \t]/.test(line) ? " The line has a space that is not ASCII, such as a no-break space." : "";
      throw this.#errorAt(fault.pos[0], `Cannot parse "${clip(line.trim(), 60)}": ${fault.message}.${space}`);
    }
    this.#checkKeys();
    if (skipsAnySpace) this.#readQuotesAfterSpaces();
    this.#expandVariables();
    const parsed = configSchema.safeParse(this.#toData(), { reportInput: true });
    if (!parsed.success) {
      // A misspelt key is the cause of the missing one.
      const { issues } = parsed.error;
      throw this.#explain(issues.find(({ code }) => code === "unrecognized_keys") ?? (issues[0] as z.core.$ZodIssue));
    }
    this.config = parsed.data;
  }

  /** An error that names the line of a key or, if its value contains `word`, the line of that. */
  error(path: Path, cause: string, word?: string): Error {
    let node: unknown = this.#document.contents;
    let offset = 0;
    for (const key of path) {
      if (isAlias(node)) node = node.resolve(this.#document);
      const pair = isMap(node) ? node.items.find((item) => isScalar(item.key) && item.key.value === key) : undefined;
      node = isSeq(node) ? node.items[Number(key)] : pair?.value;
      const marker = pair?.key ?? node;
      if (isNode(marker)) offset = marker.range?.[0] ?? offset;
    }
    if (word && isScalar(node) && node.range) {
      const whole = new RegExp(`(?<!\\w)${word.replace(/[^\w\s]/g, "\\$&")}(?!\\w)`);
      const found = this.#text.slice(node.range[0], node.range[1]).search(whole);
      if (found >= 0) offset = node.range[0] + found;
    }
    return this.#errorAt(offset, path.length > 0 ? `${path.join(".")}: ${cause}` : cause);
  }

  #errorAt(offset: number, message: string): Error {
    return new Error(`${this.file}:${this.#lineAt(offset)}: ${safeLine(message)}`);
  }

  #lineAt(offset: number): number {
    return this.#text.slice(0, offset).split("\n").length;
  }

  /** The library builds a document by recursion, and a stack that overflows there can abort the process. */
  #checkDepth(): void {
    const parser = new Parser();
    for (const lexeme of new Lexer().lex(this.#text)) {
      Array.from(parser.next(lexeme));
      if (parser.stack.length > MAX_DEPTH) throw this.#errorAt(parser.offset, "This is nested too deeply.");
    }
  }

  #checkKeys(): void {
    visit(this.#document, {
      Map: (_, { items }) => {
        const seen = new Set<unknown>();
        for (const { value, range } of items.map(({ key }) => key).filter(isScalar)) {
          const offset = range?.[0] ?? 0;
          if (value === "__proto__") throw this.#errorAt(offset, "__proto__ cannot be a name.");
          if (seen.has(value)) throw this.#errorAt(offset, `${clip(`${value}`)} is given twice. Keys must be unique.`);
          seen.add(value);
        }
      },
    });
  }

  #toData(): unknown {
    try {
      // Also refuses an alias that contains itself.
      return JSON.parse(JSON.stringify(this.#document.toJS()));
    } catch (error) {
      throw this.#errorAt(0, `${(error as Error).message.split("\n")[0]}.`);
    }
  }

  /** YAML does not skip a space such as the no-break one, and would take the quotes after it for a part of the text. */
  #readQuotesAfterSpaces(): void {
    visit(this.#document, {
      Scalar: (role, node) => {
        if (role === "key" || node.type !== "PLAIN" || !/^\s+["']/.test(String(node.value))) return;
        // With its comment, as a # between the quotes was taken for the start of one.
        const { contents, errors } = parseDocument(this.#text.slice(node.range?.[0], node.range?.[2]).trim());
        if (errors.length === 0 && isScalar(contents)) [node.value, node.type] = [contents.value, contents.type];
      },
    });
  }

  /** After parsing, so that a variable's value is never read as YAML. */
  #expandVariables(): void {
    visit(this.#document, {
      Scalar: (role, node, ancestors) => {
        const offset = node.range?.[0] ?? 0;
        if (role === "key" || typeof node.value !== "string") return;
        // No variable ends after the last brace, and to look for one there could take quadratic time.
        const end = node.value.lastIndexOf("}") + 1;
        const start = node.value.slice(0, end).replace(VARIABLE, (written, escaped, name, fallback) => {
          if (escaped) return written.slice(1);
          const set = Object.hasOwn(process.env, name) ? process.env[name] : undefined;
          const value = fallback === undefined ? set : set || fallback;
          if (value !== undefined) return value;
          const line = Math.max(offset, this.#text.indexOf(written, offset));
          throw this.#errorAt(line, `The environment variable ${name} is not set.`);
        });
        const expanded = start + node.value.slice(end);
        // JSON has no way to write a variable but in quotes.
        const section = ancestors.find(isPair)?.key;
        const mayBeNumber = node.type === "PLAIN" || (isScalar(section) && section.value === "limits");
        const isNumber = expanded !== node.value && mayBeNumber && String(Number(expanded)) === expanded;
        node.value = isNumber ? Number(expanded) : expanded;
      },
    });
  }

  #explain(issue: z.core.$ZodIssue, base: Path = []): Error {
    const path = [...base, ...issue.path];
    if (issue.code === "unrecognized_keys") {
      const [key = ""] = issue.keys;
      const known = keysAt(path);
      return this.error(
        [...path, key],
        `Unknown key.${didYouMean(key, known) || ` The keys are: ${known.join(", ")}.`}`,
      );
    }
    if (issue.code === "invalid_key") return this.error(path, `The name ${issue.issues[0]?.message}.`);
    const inner = issue.code === "invalid_union" && issue.errors.flat().find((each) => each.path.length > 0);
    if (inner) return this.#explain(inner, path);
    if (path.length === 0) return this.error(path, "A config is a mapping with keys such as database and tools.");
    if (issue.input === undefined) return this.error(path, "This key is required.");
    if (issue.input === null) return this.error(path, "It has no value. Give it one, or remove the key.");
    return this.error(path, `${issue.message.replace(/^must /, "It must ")}.`);
  }
}

export async function readConfig(file: string): Promise<ConfigFile> {
  // A file that cannot be looked at is left for readText to explain.
  if ((await stat(file).catch(() => ({ size: 0 }))).size > MAX_BYTES)
    throw new Error(`${file}: This is too large. A config is YAML or JSON of at most ${MAX_BYTES / 2 ** 20} MiB.`);
  const text = await readText(file);
  if (text.startsWith("SQLite format 3\0")) throw new Error(`${file}: This is a database. A config is YAML or JSON.`);
  try {
    return new ConfigFile(file, text);
  } catch (error) {
    // What is valid as YAML reads it must still open, such as a description that is a no-break space and "".
    try {
      return new ConfigFile(file, text, false);
    } catch {
      throw error;
    }
  }
}
