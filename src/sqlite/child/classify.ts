import type Sqlite from "better-sqlite3";
import { clip } from "../../support/clip.ts";
import { adviseOnFunction } from "../dialect.ts";
import { Failure, type FailureKind } from "../messages.ts";
import { ONLY_READS, USER_TABLES } from "../sql.ts";
import { suggestName } from "../suggest.ts";

const MAX_REASON_LENGTH = 300;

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
  [/^SQLITE_READONLY|^SQLITE_ERROR: (cannot modify|table \S+ may not be modified)/, "not_read_only", ONLY_READS],
  [/^SQLITE_(IOERR|CORRUPT|NOTADB|PERM)|^SQLITE_ERROR: no such module/, "unavailable", ""],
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

function candidates(connection: Sqlite.Database, sql: string, what: string): string[] {
  const names = (query: string, ...values: string[]): string[] => {
    try {
      return connection
        .prepare(query)
        .pluck()
        .all(...values) as string[];
    } catch {
      // A broken view has no columns to suggest.
      return [];
    }
  };
  if (what === "function") return names("SELECT DISTINCT name FROM pragma_function_list");
  const tables = names(`${USER_TABLES} ORDER BY name`);
  if (what === "table") return tables;
  const text = sql.toLowerCase();
  const mentioned = tables.filter((table) => text.includes(table.toLowerCase().replaceAll('"', '""')));
  return [...new Set(mentioned.flatMap((table) => names("SELECT name FROM pragma_table_xinfo(?)", table)))];
}

function adviseOnName(connection: Sqlite.Database, sql: string, what: string, written: string): string {
  const instead = what === "function" && adviseOnFunction(written);
  if (instead) return instead;
  const known = candidates(connection, sql, what);
  const quoted = /^"(.*)" - should this be a string/s.exec(written)?.[1];
  if (quoted !== undefined && !sql.includes(`"${quoted}"`))
    return "A view uses double quotes for text, which SQLite no longer accepts here. Query the view's tables instead.";
  const name = quoted ?? written.slice(written.lastIndexOf(".") + 1);
  if (known.includes(name)) return `Check which table or alias has the ${what} ${name}.`;
  return suggestName(what, name, known);
}

/** With the connection and the SQL, an unknown name gets the nearest known one. */
export function classify(error: unknown, query?: { connection: Sqlite.Database; sql: string }): Failure {
  if (error instanceof Failure) return error;
  const { code, name, message } = error as NodeJS.ErrnoException;
  const cut = clip(message, MAX_REASON_LENGTH);
  const sentence = /[.?…]$/.test(cut) ? cut : `${cut}.`;
  const [, what, written = ""] = /^no such (table|column|function): (.*)/s.exec(cut) ?? [];
  if (what && query)
    return new Failure("unknown_name", sentence, adviseOnName(query.connection, query.sql, what, written));
  const match = KINDS.find(([pattern]) => pattern.test(`${code ?? name}: ${message}`));
  return match
    ? new Failure(match[1], match[3] ?? sentence, match[2])
    : new Failure("failed", sentence, "Correct the SQL and try again.");
}
