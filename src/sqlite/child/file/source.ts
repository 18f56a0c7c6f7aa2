// Finds one committed state of a database file for a query to read, without ever locking the file or creating anything
// beside it. A lock, however brief, can fail the owner's write or keep it from tidying up when it exits.
//
// A file that is whole by itself is read in place, and the result counts if the file is unchanged afterwards. When part
// of the state is in a log or a journal, or the file keeps changing under the query, a private copy is read instead.
import { existsSync, type Stats } from "node:fs";
import { Failure } from "../../messages.ts";
import { Copy } from "./copy.ts";
import { cannotCopy } from "./folder.ts";
import { hasSameStamp, type Look, lookAt, sizeOf, stillLooksLike } from "./look.ts";
import { type Snapshot, TOO_BUSY } from "./snapshot.ts";
import { hasUnjournaledWriter, refuseOtherName } from "./unseen.ts";

/** File times come from a clock that moves in steps: of up to 16 ms on most file systems, and of 2 s on FAT. */
const CLOCK_STEP_MS = 20;
const COARSE_CLOCK_STEP_MS = 2000;
/** Windows need not update a file's time until its writer closes it, so there the header is read each time too. */
const STAMPS_ARE_PROMPT = process.platform !== "win32";
/** A rough speed of copying, to weigh it against trying again in place. */
const BYTES_COPIED_PER_MS = 1_000_000;
const LONGEST_WAIT_BEFORE_COPY_MS = 1000;
/** A job that checks the file afterwards need not do so first, if another job did so this recently. */
const RECENT_MS = 10;
/** Once a writer has been seen not to pause for a step of the clock, no job waits for it to for this long. */
const RESTLESS_MS = 1000;
/** For this long after its last write, a file that is too short is taken to be still arriving. */
const ARRIVAL_MS = 1000;

const UNJOURNALED = new Failure(
  "busy",
  "Another program has the database locked and writes it without a journal, so its committed rows cannot be told apart.",
  "Try again when that program has finished or has closed the file.",
);

/** One job's search for a snapshot of one file, which may take several tries. */
export interface Search {
  /** Spent on waiting, and on runs that a write spoilt. */
  wastedMs: number;
  /** Spent on copies that a write spoilt. */
  copyingMs: number;
  mayLock: boolean;
  /** The result counts only if the snapshot is intact afterwards. */
  checksAfter: boolean;
  /** It has waited for the clock to move on from a write. */
  hasWaited?: boolean;
  /** Called before the whole file is copied. */
  onCopy(): void;
}

const sleeper = new Int32Array(new SharedArrayBuffer(4));
const ALWAYS = (): boolean => true;

const changedAt = ({ mtimeMs, ctimeMs }: Stats): number => Math.max(mtimeMs, ctimeMs);
const hasCoarseClock = (stats: Stats): boolean => changedAt(stats) % 1000 === 0;

/**
 * Whether the next commit is sure to show in the header, however soon it comes. An owner that keeps the file locked
 * counts only its first commit, but also keeps its journal. A transaction that writes and is then rolled back is not
 * counted either, and could fit within one step of a coarse clock.
 */
const countsCommits = ({ wal, hasJournalFile, stats }: Look): boolean =>
  !wal && !hasJournalFile && !hasCoarseClock(stats);

function withLocks({ path, wal }: Look): Snapshot {
  return { content: path, version: crypto.randomUUID(), intact: ALWAYS, locking: { wal } };
}

export class Source {
  readonly #file: string;
  readonly #copy: Copy;
  readonly #servingSince: number;
  /** The last snapshot in place whose stamp alone shows any change. While that stays, no second look is needed. */
  #quiet: { log: string | undefined; snapshot: Snapshot; checkedAt: number } | undefined;
  #sighting = { stamp: "", at: 0 };
  #restlessUntil = 0;
  #copyInUse = false;

  constructor(file: string, copyPath: string, servingSince: number) {
    this.#file = file;
    this.#copy = new Copy(copyPath);
    this.#servingSince = servingSince;
  }

  /** A snapshot that is at least as new as this call, or else why there is none just now. */
  find(search: Search): Snapshot | Failure {
    this.#copyInUse = false;
    const started = performance.now();
    const quiet = this.#quiet;
    if (quiet && search.wastedMs === 0 && !(quiet.log && sizeOf(quiet.log))) {
      if (search.checksAfter && started - quiet.checkedAt < RECENT_MS) return quiet.snapshot;
      quiet.checkedAt = started;
      if (quiet.snapshot.intact()) return quiet.snapshot;
    }
    this.#quiet = undefined;
    const copyingBefore = search.copyingMs;
    const found = this.#try(search);
    if (found instanceof Failure && search.copyingMs === copyingBefore) {
      Atomics.wait(sleeper, 0, 0, 0.2);
      search.wastedMs += performance.now() - started;
    }
    return found;
  }

  /** Frees the disk of a copy that the last job did not need. */
  tidy(): void {
    if (!this.#copyInUse) this.#copy.remove();
  }

  #try(search: Search): Snapshot | Failure {
    try {
      return this.#choose(this.#lookOnceSettled(search), search);
    } catch (error) {
      if (error instanceof Failure) {
        if (error.kind === "busy") return error;
        throw error;
      }
      const { code, syscall } = error as NodeJS.ErrnoException;
      if (code === "ENOSPC" || code === "EDQUOT") {
        this.#copy.remove();
        throw cannotCopy("the temporary folder is full");
      }
      if (!syscall) throw error;
      const failure = new Failure("unavailable", `The database's -wal or -journal file cannot be read (${code}).`);
      // The owner has just deleted it. Windows reports that in several ways.
      if (code === "ENOENT") return TOO_BUSY;
      if (code === "EPERM" || code === "EBUSY") return failure;
      throw failure;
    }
  }

  /**
   * The header counts commits, but only the file's time shows a write that is rolled back, and only once the clock has
   * moved on. So a job waits for that, but only once, or a writer that never pauses would keep it out.
   */
  #lookOnceSettled(search: Search): Look {
    const look = lookAt(this.#file);
    const mayWait = !search.hasWaited && !search.mayLock && performance.now() >= this.#restlessUntil;
    if (!mayWait || !countsCommits(look) || this.#isSettled(look)) return look;
    search.hasWaited = true;
    const age = Math.max(0, look.lookedAt - changedAt(look.stats));
    // Date.now() rounds down, so one millisecond more might not be enough.
    Atomics.wait(sleeper, 0, 0, CLOCK_STEP_MS - age + 2);
    const later = lookAt(this.#file);
    if (later.stamp !== look.stamp) this.#restlessUntil = performance.now() + RESTLESS_MS;
    return later;
  }

  #choose(look: Look, search: Search): Snapshot | Failure {
    const copy = this.#copy;
    if (look.hasLog ? copy.catchUp(look) : copy.version === look.version && existsSync(copy.path))
      return this.#fromCopy();
    const whole = !look.hasLog && !look.journal;
    if (whole) {
      refuseOtherName(look, search.mayLock ? undefined : this.#servingSince);
      if (look.short && Math.abs(Date.now() - look.stats.mtimeMs) < ARRIVAL_MS) return TOO_BUSY;
    }
    // Locking a WAL file that nobody has open would create files beside it, so that is left until a copy is due.
    if (search.mayLock && !look.journal && (look.hasLog || !look.wal)) return withLocks(look);
    if (whole && hasUnjournaledWriter(look)) return UNJOURNALED;

    const settled = this.#isSettled(look);
    const showsChange = settled || (whole && countsCommits(look));
    const stampSuffices = settled && whole && STAMPS_ARE_PROMPT;
    const intact = stampSuffices ? () => hasSameStamp(this.#file, look) : () => stillLooksLike(this.#file, look);
    if (this.#isCopyDue(look, search)) {
      if (search.mayLock && whole) return withLocks(look);
      search.onCopy();
      const started = performance.now();
      try {
        const copied = look.hasLog ? copy.takeWithLog(look) : copy.take(look, intact, !showsChange);
        return copied ? this.#fromCopy() : TOO_BUSY;
      } catch (error) {
        // With no room for a copy, a whole file can still be read in place if its writer pauses.
        if (!(whole && error instanceof Failure)) throw error;
        search.copyingMs = Number.POSITIVE_INFINITY;
        return error;
      } finally {
        search.copyingMs += performance.now() - started;
      }
    }
    if (!whole || !showsChange) return TOO_BUSY;
    const snapshot = { content: look.path, version: look.version, intact };
    if (stampSuffices)
      this.#quiet = { log: look.wal ? `${look.path}-wal` : undefined, snapshot, checkedAt: performance.now() };
    return snapshot;
  }

  #fromCopy(): Snapshot {
    this.#copyInUse = true;
    return { content: this.#copy.path, version: this.#copy.version as string, intact: ALWAYS };
  }

  /** Copying gets as much time as reading in place has wasted, so neither can keep the other from succeeding. */
  #isCopyDue({ stats, hasLog }: Look, { wastedMs, copyingMs }: Search): boolean {
    const copyMs = Math.min(stats.size / BYTES_COPIED_PER_MS, LONGEST_WAIT_BEFORE_COPY_MS);
    // A log is either gone in a moment, with the writer that came to make one change, or there to stay.
    if (hasLog) return copyingMs > 0 || wastedMs >= Math.min(copyMs, CLOCK_STEP_MS);
    return wastedMs - copyingMs >= Math.max(copyMs, 2 * CLOCK_STEP_MS);
  }

  /** Whether the clock has moved on since the last write, so that another write would be sure to change the stamp. */
  #isSettled({ stats, stamp, lookedAt }: Look): boolean {
    const step = hasCoarseClock(stats) ? COARSE_CLOCK_STEP_MS : CLOCK_STEP_MS;
    // Our own clock serves for a file whose time lies in the future.
    if (this.#sighting.stamp !== stamp) this.#sighting = { stamp, at: Date.now() };
    return lookedAt - Math.min(changedAt(stats), this.#sighting.at) > step;
  }
}
