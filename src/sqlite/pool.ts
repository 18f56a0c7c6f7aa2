// Gives each job a child process, within its time limit and for as long as its caller wants it.
//
// Waking a process costs more than a small query does. So jobs that come close together wait a moment for the process
// that is already at work, and then go to it as one batch. It runs the first, and starts the others only for BATCH_MS.
// Until their turn comes they still count as waiting, so after that time any other process may have them.
//
// When slow jobs hold every process, one more process gives each waiting job a short trial, so that a quick query gets
// through. If a trial runs out, the caller who holds the most processes has its newest job put back to wait.
import type { ChildSettings, Job, Notice } from "./messages.ts";
import type { Batch, Pending, Run, RunOptions } from "./pending.ts";
import { failure, freeRest, isCancelled, isWriting, overran } from "./pending.ts";
import { Processes } from "./processes.ts";
import { QueryError } from "./query-error.ts";
import type { Reply, Runner } from "./runner.ts";
import { mostServed, nextBatch, nextTrial } from "./turns.ts";

export type { RunOptions };

// One clock serves every deadline and cancellation, so that a quick job costs no timer and no listener.
const TICK_MS = 5;
const BATCH_MS = 5;
/** Starting a process takes a tenth of a second, which is not worth it for a shorter wait than this. */
const START_AFTER_MS = 30;
/** With a short time limit on a slow machine, a process that is starting is still worth waiting for. */
const LONGEST_START_MS = 10_000;
const SLOW_MS = 250;
const TRIAL_MS = 500;
const PROGRESS_MS = 500;

export interface PoolOptions {
  child: ChildSettings;
  processes: number;
  queue: number;
  /** Bounds a job's wait for a process, then any copying, and then its run. */
  timeoutMs: number;
}

const closing = (): QueryError => failure("unavailable", "The server is shutting down.", "Try again once it is back.");

export class Pool {
  readonly #options: PoolOptions;
  readonly #processes: Processes;
  /** In the order in which they started. */
  readonly #running = new Map<Runner, Pending>();
  readonly #waiting = new Set<Pending>();
  #ticker: NodeJS.Timeout | undefined;
  #closed = false;

  constructor(options: PoolOptions) {
    this.#options = options;
    this.#processes = new Processes(options.child, {
      onReady: () => this.#dispatch(),
      onReply: (runner, reply) => this.#receive(runner, reply),
      onEnd: (runner, cause, wasStarting) => this.#bury(runner, cause, wasStarting),
    });
  }

  /** Makes sure that a process is free, or soon will be, if there is room for one. */
  warm(): void {
    if (!this.#closed) this.#processes.start(1, this.#options.processes);
  }

  run(job: Job, options: RunOptions = {}, timeoutMs = this.#options.timeoutMs): Promise<Reply> {
    return new Promise((resolve, reject) => {
      if (isCancelled(options)) throw options.signal?.reason;
      if (this.#closed) throw closing();
      const now = performance.now();
      const caller = options.caller?.id ?? "";
      const json = JSON.stringify(job);
      this.#waiting.add({ job, json, caller, options, timeoutMs, resolve, reject, submitted: now, reported: now });
      this.#keepWithinCapacity();
      this.#dispatch(now);
      // Replies that have arrived are read first, or after a pause of this process their jobs would all look overdue.
      this.#ticker ??= setInterval(() => setImmediate(() => this.#tick()), TICK_MS);
      this.#ticker.ref();
    });
  }

  /** Resolves once no process that was stopped can still hold a lock. */
  ended(): Promise<void> {
    return this.#processes.ended();
  }

  async close(): Promise<void> {
    this.#closed = true;
    for (const pending of this.#all()) if (!isWriting(pending)) this.#stop(pending, closing());
    while (this.#running.size > 0) await new Promise((resolve) => setTimeout(resolve, TICK_MS));
    await this.#processes.close();
  }

  /** Waiting ones first, as stopping a running one may start the next. */
  #all(): Pending[] {
    return [...this.#waiting, ...this.#running.values()];
  }

  #keepWithinCapacity(): void {
    const capacity = this.#options.processes + this.#options.queue;
    if (this.#running.size + this.#waiting.size <= capacity) return;
    this.#stopCancelled();
    const refused = this.#running.size + this.#waiting.size > capacity && mostServed([...this.#waiting]);
    if (refused) this.#stop(refused, failure("busy", `${capacity} queries are already running or waiting.`));
  }

  /** Whether some running job has been in its present stage for less than this long. */
  #hasStartedWithin(milliseconds: number, now: number): boolean {
    for (const { run } of this.#running.values()) if (run && now - run.since < milliseconds) return true;
    return false;
  }

  /** How long the first job that is in no batch has waited, if there is one. */
  #longestWait(now: number): number | undefined {
    for (const { heldBy, submitted } of this.#waiting) if (!heldBy) return now - submitted;
    return undefined;
  }

  #dispatch(now = performance.now()): void {
    const { processes } = this.#options;
    for (let waited = this.#longestWait(now); waited !== undefined; waited = this.#longestWait(now)) {
      const busy = this.#running.size;
      const isTrial = busy === processes;
      if (busy > processes || (isTrial && this.#hasStartedWithin(SLOW_MS, now))) return;
      if (waited < BATCH_MS && this.#hasStartedWithin(BATCH_MS, now)) return;
      const free: Pending[] = [];
      for (const pending of this.#waiting) if (!pending.heldBy) free.push(pending);
      const jobs = (isTrial ? nextTrial : nextBatch)(free, this.#running.values());
      if (jobs.length === 0) return;
      const runner = this.#processes.take();
      if (!runner) {
        if (busy === 0 || waited >= START_AFTER_MS) this.#processes.start(free.length, Math.max(processes, busy + 1));
        return;
      }
      const batch = { runner, rest: jobs, until: Date.now() + BATCH_MS };
      runner.send(jobs, batch.until);
      for (const pending of jobs) pending.heldBy = batch;
      this.#beginNext(batch, now);
    }
  }

  /** Notes that a process has begun the next job of its batch. Returns false if that job is no longer waiting. */
  #beginNext(batch: Batch, now: number): boolean {
    const pending = batch.rest.shift();
    if (!pending || !this.#waiting.delete(pending)) return false;
    this.#running.set(batch.runner, pending);
    pending.heldBy = undefined;
    pending.run = { batch, since: now };
    return true;
  }

  #receive(runner: Runner, reply: Reply): void {
    const pending = this.#running.get(runner) as Pending;
    const run = pending.run as Run;
    if (reply.notice) return this.#note(pending, run, reply.notice, reply.json);
    if (reply.failure && reply.ended) return this.#stop(pending, new QueryError(reply.failure));
    if (reply.failure) pending.reject(new QueryError(reply.failure));
    else pending.resolve(reply);
    this.#running.delete(runner);
    if (reply.goesOn && this.#beginNext(run.batch, performance.now())) return;
    // A process that has gone on to a job which was cancelled, or started elsewhere, must be stopped.
    if (reply.retire || reply.goesOn) this.#replace(run.batch);
    else {
      freeRest(run.batch);
      this.#processes.giveBack(runner);
    }
    this.#dispatch();
  }

  #note(pending: Pending, run: Run, notice: Notice, json: string): void {
    const now = performance.now();
    if ("stage" in notice) pending.run = { batch: run.batch, since: now, copying: notice.stage === "copying" };
    else if ("fallbackMs" in notice) run.fallback = { reply: { json }, at: now + notice.fallbackMs };
    else {
      pending.reported = Number.POSITIVE_INFINITY;
      this.#report(pending, notice.progress, notice.message);
    }
  }

  #bury(runner: Runner, cause: string, wasStarting: boolean): void {
    // A process that cannot start costs one job, or the pool would start them for ever.
    const [pending] = wasStarting ? this.#waiting : [this.#running.get(runner)];
    const error = failure("unavailable", `The process that runs queries ended (${cause}).`, "Try again.");
    if (pending) this.#stop(pending, error);
    this.#dispatch();
  }

  #stop(pending: Pending, error: unknown): void {
    if (error instanceof QueryError && pending.run) error.interrupted = true;
    pending.reject(error);
    if (this.#waiting.delete(pending) || !pending.run) return;
    this.#replace(pending.run.batch);
    this.#dispatch();
  }

  #stopCancelled(): void {
    for (const pending of this.#all())
      if (isCancelled(pending.options) && !isWriting(pending)) this.#stop(pending, pending.options.signal?.reason);
  }

  /** Kills the process of a batch, and starts another if none is free. */
  #replace(batch: Batch): void {
    freeRest(batch);
    this.#running.delete(batch.runner);
    this.#processes.kill(batch.runner);
    this.warm();
  }

  #overdue(pending: Pending, now: number): QueryError | undefined {
    const { timeoutMs, child } = this.#options;
    if (pending.run) return overran(pending, now, timeoutMs, child);
    const patience = Math.max(timeoutMs, this.#processes.starting > 0 ? LONGEST_START_MS : 0);
    if (now - pending.submitted < patience) return undefined;
    return failure("busy", "Other queries kept every process occupied.");
  }

  /** Brings the number of running jobs back to the limit, once the one on trial has proved slow. */
  #endTrial(now: number): void {
    if (this.#running.size <= this.#options.processes) return;
    const running = [...this.#running.values()];
    const trial = running.at(-1)?.run;
    if (!trial || trial.copying || now - trial.since < TRIAL_MS) return;
    const pending = mostServed(running.filter((each) => !isWriting(each)));
    if (!pending?.run) return;
    this.#replace(pending.run.batch);
    pending.run = undefined;
    pending.tried = true;
    this.#waiting.add(pending);
  }

  /** Stops a job whose time is up, or else tells its caller how long it has taken. */
  #watch(pending: Pending, now: number): void {
    const { run } = pending;
    const error = this.#overdue(pending, now);
    const fallback = run?.fallback;
    const givesUp = fallback && (error || now >= fallback.at);
    if (givesUp) pending.resolve(fallback.reply);
    if (error || givesUp) return this.#stop(pending, error);
    // The extra wait is for a reply that was written just in time.
    if (run && Date.now() > run.batch.until + BATCH_MS) freeRest(run.batch);
    if (now - pending.reported < PROGRESS_MS) return;
    pending.reported = now;
    const work = run?.copying ? "Copying the database" : "Running the query";
    const wait = this.#running.size === 0 ? "Starting the process that runs queries" : "Waiting for its turn";
    this.#report(pending, Math.round((now - pending.submitted) / 100) / 10, run ? work : wait);
  }

  #tick(): void {
    this.#stopCancelled();
    const now = performance.now();
    for (const pending of this.#all()) this.#watch(pending, now);
    this.#endTrial(now);
    this.#dispatch();
    const [oldest] = this.#running.values();
    // So that the next query need not wait for a process to start.
    if (oldest?.run && now - oldest.run.since >= SLOW_MS) this.warm();
    const holdsFiles = this.#processes.release(now);
    if (oldest || this.#waiting.size > 0) return;
    this.#ticker?.unref();
    if (holdsFiles) return;
    clearInterval(this.#ticker);
    this.#ticker = undefined;
  }

  #report(pending: Pending, progress: number, message: string): void {
    try {
      pending.options.progress?.(progress, undefined, message);
    } catch (error) {
      this.#stop(pending, error);
    }
  }
}
