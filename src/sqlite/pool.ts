import { type ChildSettings, Failure, type Job } from "./messages.ts";
import { QueryError } from "./query-error.ts";
import { type Reply, Runner } from "./runner.ts";

const TICK_MS = 250;
const IDLE_MS = 60_000;

export interface PoolOptions {
  child: ChildSettings;
  processes: number;
  queue: number;
  /** Bounds a job's wait for a process, and then its run. */
  timeoutMs: number;
  /** Called about four times a second while there is work, with the time for which the oldest job has run. */
  onTick?: (longestRunMs: number) => void;
}

export interface RunOptions {
  /** Aborting it stops the work, and rejects with its reason. */
  signal?: AbortSignal;
  /** Called about twice a second during a long query, with the seconds so far. A context's `progress` fits. */
  progress?: (seconds: number, total: undefined, message: string) => void;
}

interface Task extends RunOptions {
  job: Job;
  timeoutMs: number;
  submitted: number;
  /** Set once a process has it. */
  run?: { runner: Runner; since: number };
  timer: NodeJS.Timeout;
  onAbort: () => void;
  resolve: (reply: Reply) => void;
  reject: (error: unknown) => void;
}

const failure = (...parts: ConstructorParameters<typeof Failure>): QueryError => new QueryError(new Failure(...parts));
const closing = (): QueryError => failure("unavailable", "The server is shutting down.");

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
  #ticks = 0;
  readonly #reaper = setInterval(() => this.#reap(), IDLE_MS).unref();
  #closed = false;

  constructor(options: PoolOptions) {
    this.#options = options;
  }

  /** Makes sure that a process is free, or soon will be, if there is room for one. */
  warm(): void {
    if (this.#idle.length + this.#starting.size === 0 && this.#hasRoom()) this.#start();
  }

  run(job: Job, { signal, progress }: RunOptions = {}, timeoutMs = this.#options.timeoutMs): Promise<Reply> {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      if (this.#closed) throw closing();
      const { processes, queue } = this.#options;
      if (this.#running.size + this.#waiting.size >= processes + queue)
        throw failure("busy", `${processes + queue} queries are already running or waiting.`);
      const task: Task = {
        job,
        signal,
        progress,
        timeoutMs,
        resolve,
        reject,
        submitted: performance.now(),
        timer: setTimeout(() => this.#expireWait(task), this.#options.timeoutMs),
        onAbort: () => this.#stop(task, signal?.reason),
      };
      signal?.addEventListener("abort", task.onAbort);
      this.#waiting.add(task);
      this.#ticker ??= setInterval(() => this.#tick(), TICK_MS).unref();
      this.#dispatch();
    });
  }

  /** Stops the jobs that were already running at a time given by `performance.now()`. */
  stopStartedBefore(time: number, error: QueryError): void {
    for (const task of [...this.#running.values()]) if (task.run && task.run.since <= time) this.#stop(task, error);
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearInterval(this.#reaper);
    for (const task of [...this.#waiting, ...this.#running.values()]) this.#stop(task, closing());
    for (const runner of [...this.#starting, ...this.#idle.map(({ runner }) => runner)]) this.#kill(runner);
    await Promise.all([...this.#dying].map((runner) => runner.kill()));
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
      this.#waiting.delete(task);
      this.#running.set(runner, task);
      task.run = { runner, since: performance.now() };
      runner.send(task.job);
      clearTimeout(task.timer);
      task.timer = setTimeout(() => this.#expireRun(task), task.timeoutMs);
    }
    while (this.#starting.size < this.#waiting.size && this.#hasRoom()) this.#start();
  }

  #receive(runner: Runner, reply: Reply): void {
    const task = this.#running.get(runner);
    if (!task && !this.#starting.delete(runner)) return;
    if (task) {
      this.#release(task);
      if (reply.failure) task.reject(new QueryError(reply.failure));
      else task.resolve(reply);
    }
    if (reply.retire) this.#replace(runner);
    else this.#idle.push({ runner, since: performance.now() });
    this.#dispatch();
  }

  #bury(runner: Runner, cause: string): void {
    // A process that cannot start costs one job, or the pool would start them for ever.
    const [next] = this.#starting.has(runner) ? this.#waiting : [];
    const task = this.#running.get(runner) ?? next;
    this.#forget(runner);
    if (task) {
      this.#release(task);
      task.reject(failure("unavailable", `The process that runs queries ended (${cause}).`, "Try again."));
    }
    this.#dispatch();
  }

  #expireWait(task: Task): void {
    // A process that is still starting on a slow machine is worth waiting for.
    if (this.#starting.size > 0 && performance.now() - task.submitted < IDLE_MS) task.timer.refresh();
    else this.#stop(task, failure("busy", "Other queries kept every process occupied."));
  }

  #expireRun(task: Task): void {
    const advice = "Filter on an indexed column, bound any recursion, or see why with EXPLAIN QUERY PLAN.";
    this.#stop(task, failure("timed_out", `The query was stopped after ${task.timeoutMs / 1000} s.`, advice));
  }

  #stop(task: Task, error: unknown): void {
    this.#release(task);
    task.reject(error);
    if (!task.run) return;
    this.#replace(task.run.runner);
    this.#dispatch();
  }

  #release(task: Task): void {
    clearTimeout(task.timer);
    task.signal?.removeEventListener("abort", task.onAbort);
    if (task.run) this.#running.delete(task.run.runner);
    else this.#waiting.delete(task);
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
    this.#starting.delete(runner);
    this.#dying.delete(runner);
    this.#idle = this.#idle.filter((idle) => idle.runner !== runner);
  }

  #tick(): void {
    const tasks = [...this.#running.values(), ...this.#waiting];
    if (tasks.length === 0) {
      clearInterval(this.#ticker);
      this.#ticker = undefined;
      return;
    }
    const now = performance.now();
    const longestRunMs = now - (tasks[0]?.run?.since ?? now);
    // So that the next query need not wait for a process to start.
    if (longestRunMs >= TICK_MS) this.warm();
    this.#options.onTick?.(longestRunMs);
    if (++this.#ticks % 2 === 1) return;
    for (const { submitted, run, progress } of tasks) {
      const seconds = Math.round((now - submitted) / 100) / 10;
      if (now - submitted >= TICK_MS)
        progress?.(seconds, undefined, run ? "Running the query" : "Waiting for its turn");
    }
  }

  /** Ends the processes that have long been idle, but for the warmest. */
  #reap(): void {
    for (const { runner, since } of this.#idle.slice(0, -1))
      if (performance.now() - since > IDLE_MS) this.#kill(runner);
  }
}
