// Just enough of SQLite's tokenizer to find a statement's first word, its parameters and the names in it.
import { clip } from "../support/clip.ts";
import { Failure } from "./messages.ts";

export const MAX_SQL_LENGTH = 100_000;

const SPACE = /[ \t\n\f\r\ufeff]+|--[^\n]*|\/\*[\s\S]*?(?:\*\/|$)/.source;
const QUOTED = /(?:'[^']*'?)+|(?:"[^"]*"?)+|(?:`[^`]*`?)+|\[[^\]]*\]?/.source;
const WORD = /[:@$?]?[\w$\u0080-\uffff]+/.source;
const TOKEN = new RegExp(`(${SPACE})|${QUOTED}|${WORD}|[\\s\\S]`, "g");

const READS = new Set(["SELECT", "WITH", "VALUES"]);
const PREFIXES = new Set([";", "EXPLAIN", "QUERY", "PLAN"]);
const OTHERS = new Set(
  `ALTER ANALYZE ATTACH BEGIN COMMIT CREATE DELETE DETACH DROP END INSERT
   PRAGMA REINDEX RELEASE REPLACE ROLLBACK SAVEPOINT UPDATE VACUUM`.split(/\s+/),
);

export const ONLY_READS = "Send one SELECT, WITH … SELECT or VALUES statement, or EXPLAIN of one.";

const OPENINGS: [firstWord: RegExp, advice: string][] = [
  [/^PRAGMA$/, "Read it as a table, as in SELECT * FROM pragma_table_info('t')."],
  [/^(SHOW|DESC|DESCRIBE|[.\\])$/, "The schema is in pragma_table_list and pragma_table_info('t'): select from those."],
  [/^``/, "Send the SQL alone, without a code fence."],
  [/^\($/, "Write SELECT * FROM (…) in place of brackets around a whole SELECT."],
];

export function* tokens(sql: string): Generator<string> {
  for (const [token, space] of sql.matchAll(TOKEN)) if (space === undefined) yield token;
}

export interface Token {
  text: string;
  start: number;
  /** The text without its quotes and in lower case, as SQLite compares names. */
  name: string;
}

/** SQLite ignores the case of ASCII letters in names, and of no others. */
export function fold(name: string): string {
  return name.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
}

export function unquote(text: string): string {
  const [quote = ""] = text;
  if (quote === "[") return text.slice(1, -1);
  return /["'`]/.test(quote) ? text.slice(1, -1).replaceAll(quote + quote, quote) : text;
}

/** The tokens with their places. */
export function scan(sql: string): Token[] {
  const found: Token[] = [];
  for (const { 0: text, 1: space, index } of sql.matchAll(TOKEN))
    if (space === undefined) found.push({ text, start: index, name: fold(unquote(text)) });
  return found;
}

/** The SQL with other text in place of some of its tokens. */
export function replaceTokens(sql: string, chosen: Iterable<Token>, replace: (token: Token) => string): string {
  let result = "";
  let end = 0;
  for (const token of [...chosen].sort((a, b) => a.start - b.start)) {
    result += sql.slice(end, token.start) + replace(token);
    end = token.start + token.text.length;
  }
  return result + sql.slice(end);
}

/** Text that is pasted from a page may have spaces that SQLite takes for letters, and that no message would show. */
export function findOddSpace(sql: string): Failure | undefined {
  for (const token of tokens(sql)) {
    const code = /^['"`[]/.test(token) ? undefined : /[\p{Zs}\u200b\u2028\u2029]/u.exec(token)?.[0].codePointAt(0);
    if (!code) continue;
    const name = `U+${code.toString(16).toUpperCase().padStart(4, "0")}`;
    return new Failure(
      "syntax",
      `The SQL has the character ${name}, which only looks like a space.`,
      "Use plain spaces.",
    );
  }
  return undefined;
}

/** Throws unless the statement starts as a query. It must run before prepare(), during which some PRAGMAs act. */
export function checkOpening(sql: string): void {
  if (sql.length > MAX_SQL_LENGTH)
    throw new Failure("too_large", `The SQL is over ${MAX_SQL_LENGTH} characters long.`, "Send a shorter statement.");
  if (sql.includes("\0"))
    throw new Failure("syntax", "The SQL contains a NUL character, where SQLite stops reading.", "Write char(0).");
  // Nearly every query starts so, and is spared the tokenizer.
  if (sql.startsWith("SELECT ")) return;
  for (const token of tokens(sql)) {
    const word = token.toUpperCase();
    if (READS.has(word)) return;
    if (PREFIXES.has(word)) continue;
    const advice = OPENINGS.find(([pattern]) => pattern.test(word))?.[1] ?? ONLY_READS;
    if (!OTHERS.has(word))
      throw findOddSpace(token) ?? new Failure("syntax", `A query cannot start with "${clip(token, 40)}".`, advice);
    throw new Failure("not_read_only", `${word} is not allowed: the database is read-only.`, advice);
  }
  throw new Failure("syntax", "The SQL contains no statement.", ONLY_READS);
}

/** The parameters as written, such as `:name` and `?`. */
export function placeholders(sql: string): string[] {
  return [...new Set([...tokens(sql)].filter((token) => /^(\?|[:@$].)/.test(token)))];
}

export function quoteName(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

/** The tables and views that a user made, without SQLite's own and the shadow tables behind virtual ones. */
export const USER_TABLES = `SELECT name, type, wr, schema FROM pragma_table_list
  WHERE schema <> 'temp' AND type <> 'shadow' AND name NOT LIKE 'sqlite\\_%' ESCAPE '\\'
  AND (schema <> 'main' OR NOT EXISTS (SELECT 1 FROM pragma_table_list WHERE schema NOT IN ('main', 'temp')))`;
