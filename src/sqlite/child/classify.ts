import type Sqlite from "better-sqlite3";
import { clip } from "../../support/clip.ts";
import { BAD_SEARCH, Failure, type FailureKind } from "../messages.ts";
import { findOddSpace, ONLY_READS } from "../sql.ts";
import { adviseOnName, spell } from "./advise.ts";
import { IN_SEVERAL_FILES } from "./connect.ts";
import { refusalOf } from "./edit/schema.ts";

const MAX_REASON_LENGTH = 300;

type Query = { connection: Sqlite.Database; sql: string };

/** The first row whose pattern matches `CODE: message` decides. A reason given here replaces SQLite's. */
const KINDS: [pattern: RegExp, kind: FailureKind, advice: string, reason?: string][] = [
  [/^SQLITE_(BUSY|LOCKED|PROTOCOL)/, "busy", "", "Another program has the database locked."],
  [
    /^SQLITE_(CANTOPEN|READONLY_(DIRECTORY|CANTINIT|CANTLOCK|RECOVERY))/,
    "unavailable",
    "",
    "SQLite cannot open a file that it needs. A WAL database that is in use needs its -shm file or a writable folder.",
  ],
  [
    /^SQLITE_READONLY_ROLLBACK/,
    "unavailable",
    "",
    "A write to the database was interrupted, and a program that can write must open it to recover.",
  ],
  [/^(ENOSPC|EDQUOT)/, "unavailable", "", "The disk is full."],
  [/^SQLITE_CONSTRAINT/, "failed", "Nothing was changed."],
  [/^SQLITE_READONLY|^SQLITE_ERROR: (cannot modify|table \S+ may not be modified)/, "not_read_only", ONLY_READS],
  [/^SQLITE_(IOERR|CORRUPT|NOTADB|PERM)/, "unavailable", ""],
  [/same text encoding as main|malformed database schema|unsupported file format/, "unavailable", ""],
  [
    /^SQLITE_ERROR: no such (module|tokenizer)|^SQLITE_ERROR: unknown tokenizer/,
    "unavailable",
    "The table needs a SQLite extension. Tell the user to start the server with --extension FILE.",
  ],
  [/^SQLITE_ERROR\w*: no such collation/, "unknown_name", "The collations are BINARY, NOCASE and RTRIM."],
  [
    /^SQLITE_ERROR: unknown function/,
    "unavailable",
    "A generated column needs a function of the application's own. Select the other columns by name.",
  ],
  [/^SQLITE_(TOOBIG|NOMEM|FULL)/, "too_large", "Work on fewer rows or shorter values."],
  [/^RangeError: .*more than one statement/, "syntax", "Send each statement in a call of its own."],
  [
    /^(Range|Type)Error: (Missing named parameter|Too few parameter)/,
    "syntax",
    "Write the value into the SQL.",
    "The SQL has a parameter that was given no value.",
  ],
  [/^SQLITE_ERROR: ambiguous column name/, "syntax", "Put its table's name or alias in front."],
  [/^SQLITE_ERROR: misuse of (alias|aggregate|window)/, "syntax", "Test an aggregate in HAVING, or in an outer query."],
  [
    /^SQLITE_ERROR: (near |incomplete input|unrecognized token|wrong number of arg|misuse of|SELECTs to the left)/,
    "syntax",
    "Use SQLite's dialect: LIMIT for TOP, LIKE for ILIKE, CAST for ::, strftime() and date(x, '-1 year') for dates, 'it''s' for text and \"names\".",
  ],
];

/** A search is parsed only when the statement runs, and FTS5 takes a word after a minus sign for a column's name. */
function isBadSearch(message: string, { connection, sql }: Query): boolean {
  if (
    /^(fts5: syntax error|unterminated string|unknown special query|malformed MATCH|expected integer, got)/.test(
      message,
    )
  )
    return true;
  return message.startsWith("no such column: ") && !refusalOf(connection, sql) && !/pragma_/i.test(sql);
}

/** With the connection and the SQL, an unknown name gets the nearest known one. */
export function classify(error: unknown, query?: Query): Failure {
  if (error instanceof Failure) return error;
  const { code, name, message } = error as NodeJS.ErrnoException;
  const cut = clip(message, MAX_REASON_LENGTH);
  const sentence = /[.?…]$/.test(cut) ? cut : `${cut}.`;
  if (query && isBadSearch(message, query)) return BAD_SEARCH;
  const oddSpace = query && /^(near |no such |incomplete input)/.test(message) && findOddSpace(query.sql);
  if (oddSpace) return oddSpace;
  const [, schemas, table = ""] =
    new RegExp(`^no such table: main\\.${IN_SEVERAL_FILES}(.+?): (.*)`, "s").exec(cut) ?? [];
  if (schemas && query) {
    const choices = schemas
      .split(" ")
      .map((schema) => [schema, table].map((part) => spell(query.connection, part)).join("."));
    return new Failure("syntax", `Several files have a table ${table}.`, `Write ${choices.join(" or ")}.`);
  }
  const [, what, written = ""] = /^no such (table|column|function): (.*)/s.exec(cut) ?? [];
  if (what && query)
    return new Failure("unknown_name", sentence, adviseOnName(query.connection, query.sql, what, written));
  const match = KINDS.find(([pattern]) => pattern.test(`${code ?? name}: ${message}`));
  return match
    ? new Failure(match[1], match[3] ?? sentence, match[2])
    : new Failure("failed", sentence, "Correct the SQL and try again.");
}
