import { existsSync, realpathSync, statSync } from "node:fs";
import { Failure } from "./messages.ts";
import { Pool, type PoolOptions } from "./pool.ts";
import { QueryError } from "./query-error.ts";

/** With the time it takes to notice, well within the five seconds that most programs wait for a lock. */
const WRITER_PATIENCE_MS = 1500;

/**
 * Outside WAL mode a writer cannot commit while a query runs, and no new query can start while that writer waits.
 * The lookout notices such a writer and stops the queries in its way. It needs a process of its own: SQLite lets a
 * process that already holds a read lock take another without looking.
 */
export class Lookout {
  readonly #options: PoolOptions;
  readonly #queries: Pool;
  #probes: Pool | undefined;
  #probing = false;
  #blocked: { since: number; lastWrite: number } | undefined;

  constructor(options: PoolOptions, queries: Pool) {
    this.#options = { ...options, processes: 1, child: { ...options.child, busyTimeoutMs: 0 } };
    this.#queries = queries;
  }

  async look(): Promise<void> {
    if (this.#probing) return;
    this.#probing = true;
    const lastWrite = await this.#lastWriteIfLocked();
    this.#probing = false;
    const now = performance.now();
    if (lastWrite === undefined) this.#blocked = undefined;
    // A writer that gets its commits through is not waiting for us.
    else if (this.#blocked?.lastWrite !== lastWrite) this.#blocked = { since: now, lastWrite };
    else if (now - this.#blocked.since >= WRITER_PATIENCE_MS) {
      const reason = "The query was stopped, as another program has the database locked or is waiting to write.";
      this.#queries.stopStartedBefore(this.#blocked.since, new QueryError(new Failure("busy", reason)));
      this.#blocked = undefined;
    }
  }

  async close(): Promise<void> {
    await this.#probes?.close();
  }

  async #lastWriteIfLocked(): Promise<number | undefined> {
    let lastWrite: number | undefined;
    try {
      const file = realpathSync(this.#options.child.file);
      if (existsSync(`${file}-wal`)) return undefined;
      lastWrite = statSync(file).mtimeMs;
      this.#probes ??= new Pool(this.#options);
      await this.#probes.run({ type: "probe" });
      return undefined;
    } catch (error) {
      return error instanceof QueryError && error.kind === "busy" ? lastWrite : undefined;
    }
  }
}
