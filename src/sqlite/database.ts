import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { ToolError } from "../index.ts";
import { LARGEST_RESULT_BYTES, type Limits, resolveLimits } from "./limits.ts";
import { Lookout } from "./lookout.ts";
import { type Binding, type Caps, type Cell, DEMO, Failure, type Loss, type Rows } from "./messages.ts";
import { Pool, type PoolOptions, type RunOptions } from "./pool.ts";
import { QueryError } from "./query-error.ts";
import { checkOpening } from "./sql.ts";

const BUSY_TIMEOUT_MS = 5000;

/** Values for `:name` parameters. */
export type Values = Readonly<Record<string, unknown>>;

export interface QueryOptions extends RunOptions {
  /** The most rows to return, up to the database's `maxRows`. */
  limit?: number;
}

/** Rows, the same as JSON text, and how they fall short of what the query gave. */
export interface Page {
  rows: Rows;
  json: string;
  losses: Loss[];
}

/** Makes a whole number bind as REAL, so that it divides as its fractional neighbours do. */
export class Real {
  readonly value: number;

  constructor(value: number) {
    this.value = value;
  }
}

function bind(name: string, value: unknown): Binding {
  const refuse = (problem: string): ToolError => new ToolError(`${name} ${problem}.`);
  if (value === undefined || value === null) return null;
  if (typeof value === "string") return value;
  if (value instanceof Real) return { real: String(value.value) };
  if (typeof value === "boolean") return { integer: value ? "1" : "0" };
  if (typeof value === "number") {
    if (!Number.isInteger(value)) return { real: String(value) };
    if (Number.isSafeInteger(value)) return { integer: String(value) };
    throw refuse("is an integer beyond 2^53, so it may have been rounded. Only a string can carry it exactly");
  }
  if (typeof value === "bigint") {
    if (BigInt.asIntN(64, value) === value) return { integer: String(value) };
    throw refuse("does not fit in 64 bits");
  }
  if (value instanceof Uint8Array) return { hex: Buffer.from(value).toString("hex") };
  if (value instanceof Date) return value.toISOString();
  // For json_each() and the -> operators.
  return JSON.stringify(value, (_key, member) => {
    if (typeof member === "number") bind(name, member);
    return member;
  });
}

export function resolveFile(file: string | URL, folder = "."): string {
  return file === DEMO ? file : resolve(folder, file instanceof URL ? fileURLToPath(file) : file);
}

/** A read-only SQLite file, queried in child processes. */
export class Database {
  readonly file: string;
  readonly limits: Readonly<Limits>;
  readonly #pool: Pool;
  readonly #lookout: Lookout;

  constructor(file: string | URL, limits?: Partial<Limits>) {
    this.file = resolveFile(file);
    this.limits = resolveLimits(limits);
    const { timeoutSeconds, maxMemoryMb, processes, queue } = this.limits;
    const timeoutMs = Math.round(timeoutSeconds * 1000);
    // A locked file must be reported as busy before the time limit has passed.
    const busyTimeoutMs = Math.min(BUSY_TIMEOUT_MS, timeoutMs >> 1);
    const child = { file: this.file, parent: process.pid, busyTimeoutMs, maxMemoryBytes: maxMemoryMb * 2 ** 20 };
    const options: PoolOptions = { child, processes, queue, timeoutMs };
    this.#pool = new Pool({ ...options, whileSlow: () => this.#lookout.look() });
    this.#lookout = new Lookout(options, this.#pool);
    // Starting a process blocks for a few milliseconds, which the first replies need not wait for.
    setTimeout(() => this.#pool.warm(), 20).unref();
  }

  /** What `run_query` returns: rows as arrays, cut to the limits. */
  async query(sql: string, values?: Values, options?: QueryOptions): Promise<Rows> {
    return (await this.page(sql, values, { limit: options?.limit }, options)).rows;
  }

  /** Every row as an object, for use in code. Nothing is cut: a result over 2 MB is an error. */
  async all<Row = Record<string, Cell>>(sql: string, values?: Values, options?: RunOptions): Promise<Row[]> {
    const bytes = LARGEST_RESULT_BYTES;
    const page = await this.#run(sql, values, { rows: bytes, cellBytes: bytes, resultBytes: bytes }, options);
    const { columns, rows, truncated } = page.rows;
    if (truncated) throw new QueryError(new Failure("too_large", `The result is over ${bytes} bytes.`));
    const repeated = columns.find((column, index) => columns.indexOf(column) !== index);
    if (repeated !== undefined)
      throw new QueryError(new Failure("syntax", `Two columns are named ${repeated}.`, "Rename one with AS."));
    return rows.map((row) => Object.fromEntries(columns.map((column, index) => [column, row[index]])) as Row);
  }

  /** Throws what running the statement would throw for its syntax and names, without running it. */
  async check(sql: string): Promise<void> {
    await this.#pool.run({ type: "prepare", sql });
  }

  /** Stops every query, and resolves once the child processes have ended. */
  async close(): Promise<void> {
    await Promise.all([this.#pool.close(), this.#lookout.close()]);
  }

  /** For the built-in tools, which pass the JSON on and explain its losses. */
  async page(sql: string, values: Values | undefined, tighter: Tighter, options?: RunOptions): Promise<Page> {
    const { maxRows, maxCellBytes, maxResultBytes, timeoutSeconds } = this.limits;
    const { limit = maxRows, cellBytes = maxCellBytes, timeoutMs } = tighter;
    if (!Number.isInteger(limit) || limit < 1) throw new RangeError("limit must be a positive whole number.");
    const caps = {
      rows: Math.min(limit, maxRows),
      cellBytes: Math.min(cellBytes, maxCellBytes),
      resultBytes: maxResultBytes,
    };
    return this.#run(sql, values, caps, options, timeoutMs && Math.min(timeoutMs, timeoutSeconds * 1000));
  }

  async #run(sql: string, values: Values = {}, caps: Caps, options?: RunOptions, timeoutMs?: number): Promise<Page> {
    try {
      // The child checks too. Here it keeps oversized SQL out of the queue, and answers even when the file is locked.
      checkOpening(sql);
    } catch (failure) {
      throw new QueryError(failure as Failure);
    }
    const bindings = Object.fromEntries(Object.entries(values).map(([name, value]) => [name, bind(name, value)]));
    const { json, losses = [] } = await this.#pool.run({ type: "query", sql, bindings, caps }, options, timeoutMs);
    return { rows: JSON.parse(json), json, losses };
  }
}

/** Lower limits for one query. */
interface Tighter {
  limit?: number;
  timeoutMs?: number;
  cellBytes?: number;
}

/** Nothing is checked yet: while the file is missing or unreadable, queries fail as `unavailable`. */
export function openDatabase(file: string | URL, limits?: Partial<Limits>): Database {
  return new Database(file, limits);
}
