// Runs a job on one committed state of each file, and again if a writer changed what it was reading.
import { rmSync } from "node:fs";
import { join } from "node:path";
import type Sqlite from "better-sqlite3";
import { loadDriver } from "../file.ts";
import { type ChildArguments, DEMO, Failure, type Notice } from "../messages.ts";
import { quoteName } from "../sql.ts";
import { connect, guardSharedNames, uriOf } from "./connect.ts";
import { demoImage } from "./demo.ts";
import { type Edition, Editions } from "./edit/editions.ts";
import type { Recollated } from "./edit/repair.ts";
import { copySnapshot, type Snapshot, TOO_BUSY } from "./file/snapshot.ts";
import { type Search, Source } from "./file/source.ts";

// Statements are freed only by the garbage collector, which cannot see their size, or by closing the connection.
const SQL_PER_CONNECTION = 200_000;
const STATEMENT_OVERHEAD = 200;

export interface Reading {
  connection: Sqlite.Database;
  /** Equal for equal states of the files, in every process. */
  version: string;
  recollated: Recollated[];
  /** Whether all that has been read so far can be trusted. */
  intact(): boolean;
}

type Opened = Omit<Reading, "intact"> & { snapshots: Snapshot[]; sqlPrepared: number; edited: boolean[] };

function target({ content, locking }: Snapshot): string | Buffer {
  if (typeof content !== "string") return content;
  // The last connection to a WAL file must be able to write, to remove the files beside it. `query_only` guards it.
  return uriOf(content, locking ? `mode=${locking.wal ? "rw" : "ro"}` : "mode=ro&immutable=1");
}

export class Reader {
  readonly #settings: ChildArguments;
  readonly #notify: (notice: Notice) => void;
  readonly #sources: Pick<Source, "find" | "tidy">[];
  readonly #opened = new Map<Edition, Opened>();
  readonly #editions: Editions;
  #copying = false;

  constructor(settings: ChildArguments, notify: (notice: Notice) => void) {
    this.#settings = settings;
    this.#notify = notify;
    this.#editions = new Editions(settings, () => this.#startCopying());
    let demo: Snapshot | undefined;
    const findDemo = (): Snapshot => {
      demo ??= { content: demoImage(loadDriver()), version: DEMO, intact: () => true };
      return demo;
    };
    this.#sources = settings.files.map(({ path }, index) =>
      path === DEMO
        ? { find: findDemo, tidy() {} }
        : new Source(path, join(settings.folder, `${index}.db`), settings.servingSince),
    );
  }

  read<Result>(edition: Edition, sqlLength: number, work: (reading: Reading) => Result): Result {
    return this.#withSnapshots(edition === "plain", (snapshots, intact) => {
      const opened = this.#open(edition, snapshots);
      opened.sqlPrepared += sqlLength + STATEMENT_OVERHEAD;
      // An edited copy was checked when it was made, and no later write to the original can spoil it.
      for (const [index, snapshot] of snapshots.entries())
        if (opened.edited[index]) snapshots[index] = { ...snapshot, intact: () => true };
      this.#startRunning();
      const { connection, version, recollated } = opened;
      const locking = snapshots.some((snapshot) => snapshot.locking);
      try {
        // One transaction, so that a job of several statements sees one state.
        if (locking) connection.exec("BEGIN");
        return work({ connection, version, recollated, intact });
      } finally {
        // Some of SQLite's own functions start a transaction too.
        if (connection.inTransaction || opened.sqlPrepared > SQL_PER_CONNECTION) this.#close(edition);
      }
    });
  }

  /** Lets a job write to copies of the files, which are then thrown away. */
  onScratchCopies<Result>(work: (uris: string[]) => Result): Result {
    const paths = this.#sources.map((_, index) => join(this.#settings.folder, `scratch-${index}.db`));
    try {
      return this.#withSnapshots(false, (snapshots) => {
        this.#startCopying();
        for (const [index, snapshot] of snapshots.entries()) copySnapshot(snapshot, paths[index] as string);
        this.#startRunning();
        return work(paths.map((path) => uriOf(path, "mode=rw")));
      });
    } finally {
      for (const path of paths) rmSync(path, { force: true });
    }
  }

  /** Closes every file, so that its owner can move or delete it on Windows too. */
  release(): void {
    for (const edition of this.#opened.keys()) this.#close(edition);
    for (const source of this.#sources) source.tidy();
  }

  /** `isDirect` says that the work reads the snapshots themselves, and not copies that it makes of them. */
  #withSnapshots<Result>(isDirect: boolean, work: (snapshots: Snapshot[], intact: () => boolean) => Result): Result {
    const onCopy = (): void => this.#startCopying();
    const mayLock = isDirect && this.#settings.allowLocks;
    const searches = this.#sources.map(
      (): Search => ({ wastedMs: 0, copyingMs: 0, mayLock, checksAfter: isDirect, onCopy }),
    );
    let deadline: number | undefined;
    const setback = (failure: Failure): void => {
      deadline ??= performance.now() + this.#settings.busyTimeoutMs;
      if (performance.now() > deadline) throw failure;
    };
    this.#copying = false;
    for (let run = 1; ; run++) {
      const snapshots = this.#sources.map((source, index) => {
        for (;;) {
          const found = source.find(searches[index] as Search);
          if (!(found instanceof Failure)) return found;
          setback(found);
        }
      });
      const started = performance.now();
      let spoilt: Search[] = [];
      const intact = (): boolean => {
        // Once spoilt, always spoilt, even if the file were to look the same again.
        if (spoilt.length === 0) spoilt = searches.filter((_, index) => !snapshots[index]?.intact());
        return spoilt.length === 0;
      };
      try {
        const result = work(snapshots, intact);
        if (intact()) return result;
      } catch (error) {
        if (intact() && error !== TOO_BUSY) throw error;
      }
      // The connections may have cached pages of two states.
      for (const edition of this.#opened.keys()) this.#close(edition);
      for (const search of spoilt) search.wastedMs += performance.now() - started;
      // However long the first run took, there is time to make a copy for the second.
      if (run === 1) deadline = undefined;
      setback(TOO_BUSY);
      this.#startCopying();
    }
  }

  /** The time limit is for the query, so the server must know when the time is going into something else. */
  #startCopying(): void {
    if (!this.#copying) this.#notify({ stage: "copying" });
    this.#copying = true;
  }

  #startRunning(): void {
    if (this.#copying) this.#notify({ stage: "running" });
    this.#copying = false;
  }

  #close(edition: Edition): void {
    this.#opened.get(edition)?.connection.close();
    this.#opened.delete(edition);
  }

  #open(edition: Edition, snapshots: Snapshot[]): Opened {
    let opened = this.#opened.get(edition);
    // A file and its copy share a version, but only the copy is safe from writers.
    const isOpen = ({ version, content }: Snapshot, index: number): boolean =>
      opened?.snapshots[index]?.version === version && opened.snapshots[index].content === content;
    if (opened && snapshots.every(isOpen)) return opened;
    this.#close(edition);
    const edits =
      edition === "plain"
        ? []
        : this.#editions.get(edition, snapshots, () => this.#open("plain", snapshots).connection);
    const targets = this.#settings.files.map(({ schema }, index) => {
      const snapshot = snapshots[index] as Snapshot;
      return { schema, uri: target({ ...snapshot, content: edits[index]?.path ?? snapshot.content }) };
    });
    const connection = connect(this.#settings, targets, (fresh) => {
      if (targets.length > 1) guardSharedNames(fresh);
      // The cache size is also the size of a sorter's runs. Short runs, sorted on other threads, halve a large GROUP BY.
      for (const { schema } of targets) fresh.exec(`PRAGMA ${quoteName(schema)}.cache_size = -2000`);
      fresh.exec("PRAGMA main.cache_size = -2000; PRAGMA query_only = 1; PRAGMA threads = 4");
    });
    opened = {
      connection,
      snapshots,
      version: snapshots.map(({ version }) => version).join(" "),
      recollated: edits.flatMap((edit) => edit.recollated),
      sqlPrepared: 0,
      edited: edits.map(({ path }) => path !== undefined),
    };
    this.#opened.set(edition, opened);
    return opened;
  }
}
