import { checkOptions } from "../protocol/options.ts";
import { bindAll, type Values } from "./bind.ts";
import type { TASKS } from "./child/tasks.ts";
import { LARGEST_RESULT_BYTES, LIMITS, type Limits, resolveLimits } from "./limits.ts";
import type { Caps, Cell, DatabaseFile, QueryJob, Rows, WriteJob } from "./messages.ts";
import { Failure } from "./messages.ts";
import { type Page, toPage } from "./page.ts";
import { nameFiles, resolveFile } from "./paths.ts";
import { Pool, type RunOptions } from "./pool.ts";
import { QueryError } from "./query-error.ts";
import { checkOpening } from "./sql.ts";

export type { Page };

const BUSY_TIMEOUT_MS = 5000;

export type Files = string | URL | readonly (string | URL)[];

/** How the files are read. */
export interface ReadOptions {
  /** Tables and columns that no query can see, as `table` or `table.column`. */
  hide?: readonly string[];
  /** SQLite extensions to load. */
  extensions?: readonly (string | URL)[];
  /** Reads a file that is in use with SQLite's locks, in place of copying it. Its owner's writes may then fail. */
  allowLocks?: boolean;
}

export type DatabaseOptions = Partial<Limits> & ReadOptions;

export interface QueryOptions extends RunOptions {
  /** The most rows to return, up to the database's `maxRows`. */
  limit?: number;
}

/** Settings for one query. Its limits can only be lower than the database's. */
export interface PageOptions {
  limit?: number;
  timeoutMs?: number;
  cellBytes?: number;
  /** Cuts a long BLOB beside other columns to a short prefix. */
  briefBlobs?: boolean;
  /** The owner wrote the SQL, so nothing is hidden from it. */
  declared?: boolean;
  /** A model wrote the SQL, so it may not ask for the file's path. */
  fromModel?: boolean;
}

type TaskName = keyof typeof TASKS;
type TaskOf<Name extends TaskName> = Awaited<ReturnType<(typeof TASKS)[Name]>>;

/** SQLite files, queried in child processes. */
export class Database {
  /** The absolute path of the first file. */
  readonly file: string;
  readonly files: readonly DatabaseFile[];
  /** The files' names in SQL: `main`, or one name for each of several. */
  readonly schemas: readonly string[];
  readonly limits: Readonly<Limits>;
  readonly #pool: Pool;

  constructor(files: Files, options: DatabaseOptions = {}) {
    checkOptions("openDatabase", options, `${Object.keys(LIMITS).join(" ")} hide extensions allowLocks`);
    const { hide = [], extensions = [], allowLocks = false, ...limits } = options;
    this.files = nameFiles([files].flat());
    this.file = this.files[0]?.path ?? "";
    this.schemas = this.files.map(({ schema }) => schema);
    this.limits = resolveLimits(limits);
    const { timeoutSeconds, maxMemoryMb, processes, queue } = this.limits;
    const timeoutMs = Math.round(timeoutSeconds * 1000);
    const child = {
      files: [...this.files],
      hide,
      extensions: extensions.map((extension) => resolveFile(extension)),
      allowLocks,
      parent: process.pid,
      servingSince: Date.now(),
      // A busy file must be reported as such before the time limit has passed.
      busyTimeoutMs: Math.min(BUSY_TIMEOUT_MS, timeoutMs >> 1),
      maxMemoryBytes: maxMemoryMb * 2 ** 20,
    };
    this.#pool = new Pool({ child, processes, queue, timeoutMs });
    // Starting a process blocks for a few milliseconds, which the first replies need not wait for.
    setTimeout(() => this.#pool.warm(), 20).unref();
  }

  /** What `run_query` returns: rows as arrays, cut to the limits. Its only warnings are those about collations. */
  async query(sql: string, values?: Values, options?: QueryOptions): Promise<Rows & { warnings?: string[] }> {
    const { rows, warnings } = await this.page(sql, values, { limit: options?.limit }, options);
    return warnings.length > 0 ? { ...rows, warnings } : { ...rows };
  }

  /** Every row as an object, for use in code. Nothing is cut: a result over 2 MB is an error. */
  async all<Row = Record<string, Cell>>(sql: string, values?: Values, options?: RunOptions): Promise<Row[]> {
    const bytes = LARGEST_RESULT_BYTES;
    const job = toJob(sql, values, { rows: bytes, cellBytes: bytes, resultBytes: bytes });
    const { columns, rows, truncated } = toPage(await this.#pool.run(job, options)).rows;
    if (truncated) throw new QueryError(new Failure("too_large", `The result is over ${bytes} bytes.`));
    const repeated = columns.find((column, index) => columns.indexOf(column) !== index);
    if (repeated !== undefined)
      throw new QueryError(new Failure("syntax", `Two columns are named ${repeated}.`, "Rename one with AS."));
    return rows.map((row) => Object.fromEntries(columns.map((column, index) => [column, row[index]])) as Row);
  }

  /** Throws what running the statement would throw for its syntax and names, without running it. */
  async check(sql: string, { declared }: Pick<PageOptions, "declared"> = {}): Promise<void> {
    await this.#pool.run({ type: "prepare", sql, declared });
  }

  /** Throws unless the files can be read, the extensions load and the names to hide exist. */
  async checkFiles(): Promise<void> {
    await this.#pool.run({ type: "open" });
  }

  /** Stops every query, and resolves once the child processes have ended. */
  close(): Promise<void> {
    return this.#pool.close();
  }

  /** For the built-in tools, which pass the JSON on and explain its losses. */
  async page(sql: string, values: Values | undefined, settings: PageOptions, options?: RunOptions): Promise<Page> {
    const { maxRows, maxCellBytes, maxResultBytes, timeoutSeconds } = this.limits;
    const { limit = maxRows, cellBytes = maxCellBytes, briefBlobs, timeoutMs } = settings;
    if (!Number.isInteger(limit) || limit < 1) throw new RangeError("limit must be a positive whole number.");
    const caps = {
      rows: Math.min(limit, maxRows),
      cellBytes: Math.min(cellBytes, maxCellBytes),
      resultBytes: maxResultBytes,
      briefBlobs,
    };
    const limitMs = timeoutMs && Math.min(timeoutMs, timeoutSeconds * 1000);
    return toPage(await this.#pool.run(toJob(sql, values, caps, settings), options, limitMs));
  }

  /**
   * For the built-in tools: calls a function of child/tasks.ts on one committed state, perhaps more than once.
   *
   * @internal Its types reach the driver's, which a user need not have.
   */
  async run<Name extends TaskName>(
    name: Name,
    input: Parameters<TaskOf<Name>>[1],
    options?: RunOptions,
    { timeoutMs, declared }: Pick<PageOptions, "timeoutMs" | "declared"> = {},
  ): Promise<ReturnType<TaskOf<Name>>> {
    return JSON.parse((await this.#pool.run({ type: "task", name, input, declared }, options, timeoutMs)).json);
  }

  /** For a config's declared writes. It is private to this package, so that a `Database` offers no way to write. */
  static async write(database: Database, job: WriteJob, options?: RunOptions): Promise<unknown> {
    const pool = database.#pool;
    if (job.type === "recover") await pool.ended();
    return JSON.parse((await pool.run(job, options)).json || "null");
  }
}

function toJob(
  sql: string,
  values: Values | undefined,
  caps: Caps,
  { declared, fromModel }: PageOptions = {},
): QueryJob & Pick<PageOptions, "declared"> {
  try {
    // The child checks too. Here it keeps oversized SQL out of the queue, and answers even when the file is busy.
    checkOpening(sql);
  } catch (failure) {
    throw new QueryError(failure as Failure);
  }
  return { type: "query", sql, bindings: values && bindAll(values), caps, declared, fromModel };
}

/**
 * Opens SQLite files for reading. Nothing is checked yet: while a file is missing, queries fail as `unavailable`.
 *
 * @example
 * const database = openDatabase("shop.db", { timeoutSeconds: 5, hide: ["users.password"] });
 * const [{ n }] = await database.all("SELECT count(*) AS n FROM orders");
 */
export function openDatabase(files: Files, options?: DatabaseOptions): Database {
  return new Database(files, options);
}
