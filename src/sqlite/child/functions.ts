// Functions that models expect, and that applications often add to SQLite for their own views.
import type Sqlite from "better-sqlite3";
import { Failure } from "../messages.ts";

type Value = null | bigint | number | string | Buffer;

const VARIANCES = "variance variance_samp variance_pop var_samp var_pop stddev stddev_samp stddev_pop".split(" ");

let lastPattern: { source: string; compiled: RegExp } | undefined;

function compile(source: string): RegExp {
  // Other dialects put flags in front, and allow a backslash before any punctuation.
  const [prefix = "", flags = ""] = /^\(\?([ims]+)\)/.exec(source) ?? [];
  const pattern = source
    .slice(prefix.length)
    .replace(/\\(.)/gsu, (written, character: string) =>
      /[A-Za-z\d]/.test(character) ? written : `\\u{${character.codePointAt(0)?.toString(16)}}`,
    );
  try {
    return new RegExp(pattern, `${flags}u`);
  } catch (error) {
    // The message quotes the pattern, which may have come from a table.
    const cause = (error as Error).message.split(": ").at(-1);
    const advice = "Use JavaScript's syntax, such as \\d for [[:digit:]], and (?i) in front to ignore case.";
    throw new Failure("syntax", `The REGEXP pattern is not valid: ${cause}.`, advice);
  }
}

function regexp(pattern: Value, text: Value): bigint | null {
  if (pattern === null || text === null) return null;
  const source = String(pattern);
  if (lastPattern?.source !== source) lastPattern = { source, compiled: compile(source) };
  // SQLite writes a whole REAL as 5.0, which is also what LIKE and GLOB see.
  const isWhole = Number.isInteger(text) && Math.abs(text as number) < 1e15;
  return lastPattern.compiled.test(isWhole ? `${text}.0` : String(text)) ? 1n : 0n;
}

/** A sum with no rounding error, kept as doubles whose digits do not overlap (Shewchuk, 1997). */
class ExactSum {
  readonly parts: number[] = [];

  add(value: number): void {
    const { parts } = this;
    let count = 0;
    for (const part of parts) {
      const sum = value + part;
      const lost = Math.abs(value) < Math.abs(part) ? value - (sum - part) : part - (sum - value);
      // An infinite sum loses NaN, and stays infinite or NaN without it.
      if (lost) parts[count++] = lost;
      value = sum;
    }
    parts[count] = value;
    parts.length = count + 1;
  }

  /** Each half of a double has at most 26 digits, so the products of halves are exact (Dekker, 1971). */
  addProduct(a: number, b: number): void {
    const upper = (x: number): number => x * 134_217_729 - (x * 134_217_729 - x);
    const [aUpper, bUpper] = [upper(a), upper(b)];
    const [aLower, bLower] = [a - aUpper, b - bUpper];
    this.add(a * b);
    this.add(aUpper * bUpper - a * b + aUpper * bLower + aLower * bUpper + aLower * bLower);
  }
}

/** Exact sums stay right when large values lie close together, and when a window's rows leave it again. */
class Moments {
  count = 0;
  readonly sum = new ExactSum();
  readonly squares = new ExactSum();

  /** Text counts as the number that it starts with, as in avg(). */
  include(value: Value, sign: 1 | -1): void {
    if (value === null) return;
    const number = typeof value === "number" ? value : Number.parseFloat(String(value)) || 0;
    this.count += sign;
    this.sum.add(sign * number);
    this.squares.addProduct(sign * number, number);
  }

  variance(ofSample: boolean): number | null {
    const divisor = this.count * (ofSample ? this.count - 1 : this.count);
    if (divisor <= 0) return null;
    const spread = new ExactSum();
    for (const part of this.squares.parts) spread.addProduct(this.count, part);
    for (const a of this.sum.parts) for (const b of this.sum.parts) spread.addProduct(-a, b);
    const total = spread.parts.reduce((sum, part) => sum + part);
    return Math.max(0, total) / divisor;
  }
}

/** With `directOnly`, the database's own indexes and triggers cannot call them in place of the application's. */
export function addFunctions(connection: Sqlite.Database, directOnly: boolean): void {
  connection.function(
    "regexp",
    { deterministic: true, directOnly, safeIntegers: true },
    regexp as (...args: unknown[]) => unknown,
  );
  for (const name of VARIANCES)
    connection.aggregate<Moments>(name, {
      start: () => new Moments(),
      step: (moments, value: unknown) => moments.include(value as Value, 1),
      inverse: (moments, value: unknown) => {
        moments.include(value as Value, -1);
        return moments;
      },
      result(moments) {
        const variance = moments.variance(!name.endsWith("_pop"));
        return variance !== null && name.startsWith("stddev") ? Math.sqrt(variance) : variance;
      },
      deterministic: true,
      directOnly,
    });
}
