import { existsSync, realpathSync, type Stats, statSync } from "node:fs";
import { pathToFileURL } from "node:url";
import type Sqlite from "better-sqlite3";
import { loadDriver, readHeader } from "../file.ts";
import { type ChildSettings, DEMO, Failure } from "../messages.ts";
import { demoImage } from "./demo.ts";

// Statements are freed only by the garbage collector, which cannot see their size, or by closing the connection.
const SQL_PER_CONNECTION = 200_000;
const STATEMENT_OVERHEAD = 200;
const MARKS = ["ino", "size", "mtimeMs", "ctimeMs"] as const;

interface Opened {
  connection: Sqlite.Database;
  /** Whether the file is still as it was when it was opened. */
  unchanged: () => boolean;
  /** Reads take no lock, so a result counts only if the file is unchanged afterwards. */
  lockless: boolean;
  sqlPrepared: number;
}

function stamp(file: string): Stats | undefined {
  try {
    return statSync(file);
  } catch {
    return undefined;
  }
}

/** Waits until a further write would be sure to change the file's time, which some file systems keep to two seconds. */
function settle({ mtimeMs }: Stats): void {
  const tick = mtimeMs % 1000 === 0 ? 2000 : 20;
  const wait = mtimeMs + tick - Date.now();
  if (wait > 0) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, Math.min(wait, tick));
}

/** Keeps a read-only connection to whatever is now at a path, even if the file is overwritten or replaced. */
export class Source {
  readonly #settings: ChildSettings;
  #driver: typeof Sqlite | undefined;
  #demo: Buffer | undefined;
  #opened: Opened | undefined;

  constructor(settings: ChildSettings) {
    this.#settings = settings;
    try {
      this.#driver = loadDriver();
    } catch {
      // Each job tries again, and reports why.
    }
  }

  read<Result>(sqlLength: number, work: (connection: Sqlite.Database) => Result): Result {
    if (this.#opened && (this.#opened.sqlPrepared > SQL_PER_CONNECTION || !this.#opened.unchanged())) this.#close();
    const opened = this.#opened ?? this.#open(true);
    opened.sqlPrepared += sqlLength + STATEMENT_OVERHEAD;
    const trusted = (): boolean => !opened.lockless || opened.unchanged();
    try {
      const result = work(opened.connection);
      if (trusted()) return result;
    } catch (error) {
      if (trusted()) throw error;
    } finally {
      // Some of SQLite's own functions start a transaction. None may keep its lock.
      if (opened.connection.inTransaction) this.#close();
    }
    this.#close();
    return work(this.#open(false).connection);
  }

  #close(): void {
    this.#opened?.connection.close();
    this.#opened = undefined;
  }

  #open(mayBeLockless: boolean): Opened {
    const { file, busyTimeoutMs } = this.#settings;
    this.#driver ??= loadDriver();
    let target: string | Buffer;
    let unchanged = (): boolean => true;
    let lockless = false;
    if (file === DEMO) {
      this.#demo ??= demoImage(this.#driver);
      target = this.#demo;
    } else {
      const before = stamp(file);
      const { wal } = readHeader(file);
      if (!before) throw new Failure("unavailable", "The database file is being replaced.");
      const log = `${realpathSync(file)}-wal`;
      // With no log beside it, nobody has a WAL database open. An ordinary reader would create -wal and -shm files
      // that it cannot remove, or fail in a read-only folder. An immutable one does neither.
      lockless = mayBeLockless && wal && !existsSync(log);
      if (lockless) settle(before);
      unchanged = () => {
        if (lockless && existsSync(log)) return false;
        const now = stamp(file);
        return MARKS.every((mark) => now?.[mark] === before[mark]);
      };
      target = `${pathToFileURL(file).href}${lockless ? "?immutable=1" : ""}`;
    }
    const connection = new this.#driver(target, { readonly: true, fileMustExist: true, timeout: busyTimeoutMs });
    try {
      // The cache size is also the size of a sorter's runs. Short runs, sorted on other threads, halve a large GROUP BY.
      connection.exec("PRAGMA query_only = 1; PRAGMA cache_size = -2000; PRAGMA threads = 4");
    } catch (error) {
      connection.close();
      throw error;
    }
    this.#opened = { connection, unchanged, lockless, sqlPrepared: 0 };
    return this.#opened;
  }
}
