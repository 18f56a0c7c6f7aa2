import { type ChildSettings, Failure, type Job } from "./messages.ts";
import { QueryError } from "./query-error.ts";
import { type Reply, Runner } from "./runner.ts";

// One clock serves every deadline and cancellation, so that a quick job costs no timer and no listener.
const TICK_MS = 20;
const SLOW_MS = 250;
const PROGRESS_MS = 500;
const IDLE_MS = 60_000;

export interface PoolOptions {
  child: ChildSettings;
  processes: number;
  queue: number;
  /** Bounds a job's wait for a process, and then its run. */
  timeoutMs: number;
  /** Called about four times a second while some job has run for longer than that. */
  whileSlow?: () => void;
}

/** A handler's context fits. */
export interface RunOptions {
  /** Aborting it stops the work, and rejects with its reason. */
  readonly signal?: AbortSignal;
  /** Read in place of `signal.aborted`, as a context makes its signal only on demand. */
  readonly cancelled?: boolean;
  /** Called twice a second during a long query, with the seconds so far. */
  readonly progress?: (seconds: number, total: undefined, message: string) => void;
}

interface Task {
  job: Job;
  options: RunOptions;
  timeoutMs: number;
  submitted: number;
  reported: number;
  /** Set once a process has it. */
  run?: { runner: Runner; since: number };
  resolve: (reply: Reply) => void;
  reject: (error: unknown) => void;
}

const failure = (...parts: ConstructorParameters<typeof Failure>): QueryError => new QueryError(new Failure(...parts));
const closing = (): QueryError => failure("unavailable", "The server is shutting down.");
const isCancelled = (options: RunOptions): boolean | undefined => options.cancelled ?? options.signal?.aborted;

/** Child processes that each run one job at a time, started as they are needed. */
export class Pool {
  readonly #options: PoolOptions;
  readonly #starting = new Set<Runner>();
  /** The last to finish is the first to be used again, as its cache is the warmest. */
  #idle: { runner: Runner; since: number }[] = [];
  readonly #running = new Map<Runner, Task>();
  readonly #dying = new Set<Runner>();
  readonly #waiting = new Set<Task>();
  #ticker: NodeJS.Timeout | undefined;
  #lastSlow = 0;
  readonly #reaper = setInterval(() => this.#reap(), IDLE_MS).unref();
  #closed = false;

  constructor(options: PoolOptions) {
    this.#options = options;
  }

  /** Makes sure that a process is free, or soon will be, if there is room for one. */
  warm(): void {
    if (this.#idle.length + this.#starting.size === 0 && this.#hasRoom()) this.#start();
  }

  run(job: Job, options: RunOptions = {}, timeoutMs = this.#options.timeoutMs): Promise<Reply> {
    return new Promise((resolve, reject) => {
      if (isCancelled(options)) throw options.signal?.reason;
      if (this.#closed) throw closing();
      const capacity = this.#options.processes + this.#options.queue;
      const isFull = (): boolean => this.#running.size + this.#waiting.size >= capacity;
      if (isFull()) this.#stopCancelled();
      if (isFull()) throw failure("busy", `${capacity} queries are already running or waiting.`);
      const now = performance.now();
      this.#waiting.add({ job, options, timeoutMs, resolve, reject, submitted: now, reported: now });
      this.#dispatch();
      this.#ticker ??= setInterval(() => this.#tick(), TICK_MS);
    });
  }

  /** Stops the jobs that were already running at a time given by `performance.now()`. */
  stopStartedBefore(time: number, error: QueryError): void {
    for (const task of [...this.#running.values()]) if (task.run && task.run.since <= time) this.#stop(task, error);
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearInterval(this.#reaper);
    for (const task of this.#tasks()) this.#stop(task, closing());
    for (const runner of [...this.#starting, ...this.#idle.map(({ runner }) => runner)]) this.#kill(runner);
    await Promise.all([...this.#dying].map((runner) => runner.kill()));
  }

  /** Waiting ones first, as stopping a running one may start the next. */
  #tasks(): Task[] {
    return [...this.#waiting, ...this.#running.values()];
  }

  #hasRoom(): boolean {
    return !this.#closed && this.#starting.size + this.#idle.length + this.#running.size < this.#options.processes;
  }

  #start(): void {
    const runner: Runner = new Runner(
      this.#options.child,
      (reply) => this.#receive(runner, reply),
      (cause) => this.#bury(runner, cause),
    );
    this.#starting.add(runner);
  }

  #dispatch(): void {
    for (const task of this.#waiting) {
      const runner = this.#idle.pop()?.runner;
      if (!runner) break;
      runner.send(task.job);
      this.#waiting.delete(task);
      this.#running.set(runner, task);
      task.run = { runner, since: performance.now() };
    }
    while (this.#starting.size < this.#waiting.size && this.#hasRoom()) this.#start();
  }

  #receive(runner: Runner, reply: Reply): void {
    const task = this.#running.get(runner);
    if (!this.#running.delete(runner) && !this.#starting.delete(runner)) return;
    if (reply.failure) task?.reject(new QueryError(reply.failure));
    else task?.resolve(reply);
    if (reply.retire) this.#replace(runner);
    else this.#idle.push({ runner, since: performance.now() });
    this.#dispatch();
  }

  #bury(runner: Runner, cause: string): void {
    // A process that cannot start costs one job, or the pool would start them for ever.
    const [next] = this.#starting.has(runner) ? this.#waiting : [];
    const task = this.#running.get(runner) ?? next;
    if (next) this.#waiting.delete(next);
    this.#forget(runner);
    task?.reject(failure("unavailable", `The process that runs queries ended (${cause}).`, "Try again."));
    this.#dispatch();
  }

  #stop(task: Task, error: unknown): void {
    task.reject(error);
    if (this.#waiting.delete(task) || !task.run) return;
    this.#replace(task.run.runner);
    this.#dispatch();
  }

  #stopCancelled(): void {
    for (const task of this.#tasks()) if (isCancelled(task.options)) this.#stop(task, task.options.signal?.reason);
  }

  #replace(runner: Runner): void {
    this.#kill(runner);
    this.warm();
  }

  #kill(runner: Runner): void {
    this.#forget(runner);
    this.#dying.add(runner);
    runner.kill();
  }

  #forget(runner: Runner): void {
    for (const group of [this.#starting, this.#running, this.#dying]) group.delete(runner);
    this.#idle = this.#idle.filter((idle) => idle.runner !== runner);
  }

  #overdue({ run, submitted, timeoutMs }: Task, now: number): QueryError | undefined {
    if (run) {
      if (now - run.since < timeoutMs) return undefined;
      const advice = "Filter on an indexed column, bound any recursion, or see why with EXPLAIN QUERY PLAN.";
      return failure("timed_out", `The query was stopped after ${timeoutMs / 1000} s.`, advice);
    }
    // With a short limit on a slow machine, a process that is starting is still worth waiting for.
    const patience = Math.max(this.#options.timeoutMs, this.#starting.size > 0 ? 10_000 : 0);
    return now - submitted < patience ? undefined : failure("busy", "Other queries kept every process occupied.");
  }

  #tick(): void {
    this.#stopCancelled();
    const now = performance.now();
    for (const task of this.#tasks()) {
      const error = this.#overdue(task, now);
      if (error) this.#stop(task, error);
      else if (now - task.reported >= PROGRESS_MS) this.#report(task, now);
    }
    const [oldest] = this.#running.values();
    if (oldest?.run && now - Math.max(oldest.run.since, this.#lastSlow) >= SLOW_MS) {
      this.#lastSlow = now;
      // So that the next query need not wait for a process to start.
      this.warm();
      this.#options.whileSlow?.();
    }
    if (oldest || this.#waiting.size > 0) return;
    clearInterval(this.#ticker);
    this.#ticker = undefined;
  }

  #report(task: Task, now: number): void {
    task.reported = now;
    const seconds = Math.round((now - task.submitted) / 100) / 10;
    try {
      task.options.progress?.(seconds, undefined, task.run ? "Running the query" : "Waiting for its turn");
    } catch (error) {
      this.#stop(task, error);
    }
  }

  /** Ends the processes that have long been idle, but for the warmest. */
  #reap(): void {
    for (const { runner, since } of this.#idle.slice(0, -1))
      if (performance.now() - since > IDLE_MS) this.#kill(runner);
  }
}
