// The child processes of one database: those that are starting, idle, at work or ending.
import type { ChildSettings } from "./messages.ts";
import { type Reply, Runner } from "./runner.ts";

/** An idle child keeps the files open for this long, which spares a burst of queries from opening them each time. */
const RELEASE_MS = 250;
const IDLE_MS = 60_000;

export interface Listener {
  /** A process has started, and can be taken. */
  onReady(): void;
  /** A process that was taken has sent something. */
  onReply(runner: Runner, reply: Reply): void;
  /** A process has ended without being killed here. */
  onEnd(runner: Runner, cause: string, wasStarting: boolean): void;
}

export class Processes {
  readonly #settings: ChildSettings;
  readonly #listener: Listener;
  readonly #starting = new Set<Runner>();
  /** The last to finish is the first to be used again, as its cache is the warmest. */
  readonly #idle: { runner: Runner; since: number; holdsFiles: boolean }[] = [];
  readonly #taken = new Set<Runner>();
  readonly #dying = new Set<Runner>();
  readonly #reaper = setInterval(() => this.#reap(), IDLE_MS).unref();
  #closed = false;

  constructor(settings: ChildSettings, listener: Listener) {
    this.#settings = settings;
    this.#listener = listener;
  }

  get starting(): number {
    return this.#starting.size;
  }

  /** Starts processes until `wanted` are free or soon will be, or there are `most` in all. */
  start(wanted: number, most: number): void {
    const free = (): number => this.#starting.size + this.#idle.length;
    while (!this.#closed && free() < wanted && free() + this.#taken.size < most) {
      const runner: Runner = new Runner(
        this.#settings,
        (reply) => this.#receive(runner, reply),
        (cause) => {
          const [wasKilled, wasStarting] = [this.#dying.has(runner), this.#starting.has(runner)];
          this.#forget(runner);
          if (!wasKilled) this.#listener.onEnd(runner, cause, wasStarting);
        },
      );
      this.#starting.add(runner);
    }
  }

  take(): Runner | undefined {
    const runner = this.#idle.pop()?.runner;
    if (runner) this.#taken.add(runner);
    return runner;
  }

  giveBack(runner: Runner): void {
    this.#idle.push({ runner, since: performance.now(), holdsFiles: this.#taken.delete(runner) });
  }

  kill(runner: Runner): void {
    // One that has ended by itself is in no group any more.
    if (!this.#forget(runner)) return;
    this.#dying.add(runner);
    runner.kill();
  }

  /** Has processes that have been idle for a moment close the files. Returns whether some other has yet to. */
  release(now: number): boolean {
    for (const idle of this.#idle) {
      if (!idle.holdsFiles || now - idle.since < RELEASE_MS) continue;
      idle.runner.release();
      idle.holdsFiles = false;
    }
    return this.#idle.some(({ holdsFiles }) => holdsFiles);
  }

  /** Resolves once every process that was killed has ended. */
  async ended(): Promise<void> {
    await Promise.all([...this.#dying].map((runner) => runner.kill()));
  }

  close(): Promise<void> {
    this.#closed = true;
    clearInterval(this.#reaper);
    for (const runner of [...this.#starting, ...this.#idle.map(({ runner }) => runner)]) this.kill(runner);
    return this.ended();
  }

  #receive(runner: Runner, reply: Reply): void {
    if (this.#taken.has(runner)) this.#listener.onReply(runner, reply);
    else if (this.#starting.delete(runner)) {
      this.giveBack(runner);
      this.#listener.onReady();
    }
  }

  /** Returns whether it was known. */
  #forget(runner: Runner): boolean {
    const index = this.#idle.findIndex((idle) => idle.runner === runner);
    if (index >= 0) this.#idle.splice(index, 1);
    return index >= 0 || [this.#starting, this.#taken, this.#dying].some((group) => group.delete(runner));
  }

  /** Ends the processes that have long been idle, but for the warmest. */
  #reap(): void {
    for (const { runner, since } of this.#idle.slice(0, -1)) if (performance.now() - since > IDLE_MS) this.kill(runner);
  }
}
