// A job from when it is submitted to the pool until it is answered: it waits, and then has a run on some process.
import { type ChildSettings, Failure, type Job, OR_ALLOW_LOCKS } from "./messages.ts";
import { QueryError } from "./query-error.ts";
import type { Reply, Runner } from "./runner.ts";

/** A handler's context fits. */
export interface RunOptions {
  /** Aborting it stops the work, and rejects with its reason. */
  readonly signal?: AbortSignal;
  /** Read in place of `signal.aborted`, as a context makes its signal only on demand. */
  readonly cancelled?: boolean;
  /** Called twice a second during a long query, with the seconds so far. */
  readonly progress?: (seconds: number, total: undefined, message: string) => void;
  /** Callers share the processes equally. */
  readonly caller?: { readonly id: string };
}

/** The jobs that were sent to a process together. */
export interface Batch {
  runner: Runner;
  /** Those that it has yet to start. */
  rest: Pending[];
  /** When it stops starting them, in milliseconds since 1970. */
  until: number;
}

export interface Run {
  batch: Batch;
  /** When its present stage began. */
  since: number;
  copying?: boolean;
  /** What to answer if there is no other reply by then. */
  fallback?: { reply: Reply; at: number };
}

export interface Pending {
  job: Job;
  json: string;
  caller: string;
  options: RunOptions;
  timeoutMs: number;
  submitted: number;
  /** When progress was last sent, or Infinity once the job sends its own. */
  reported: number;
  /** It is known to be slow, so it waits for one of the regular processes. */
  tried?: boolean;
  /** It is waiting, but in a batch whose process may yet start it. */
  heldBy?: Batch;
  run?: Run;
  resolve: (reply: Reply) => void;
  reject: (error: unknown) => void;
}

export const failure = (...parts: ConstructorParameters<typeof Failure>): QueryError =>
  new QueryError(new Failure(...parts));

export const isCancelled = (options: RunOptions): boolean | undefined => options.cancelled ?? options.signal?.aborted;

/** Once a write has started, only its time limit stops it: nobody could tell whether it had been committed. */
export const isWriting = ({ job, run }: Pending): boolean => job.type === "write" && run !== undefined;

/** Lets other processes have the jobs of a batch that have not started. */
export function freeRest(batch: Batch): void {
  for (const pending of batch.rest) if (pending.heldBy === batch) pending.heldBy = undefined;
}

/** Why a job that has started must be stopped, if it must. Any copying has `copyingMs`, apart from the job's own time. */
export function overran(
  { run, timeoutMs }: Pending,
  now: number,
  copyingMs: number,
  { hide }: ChildSettings,
): QueryError | undefined {
  if (!run || now - run.since < (run.copying ? copyingMs : timeoutMs)) return undefined;
  if (run.copying) {
    const reason = `This query needs a private copy of the database, which took over ${copyingMs / 1000} s to make.`;
    return failure("timed_out", reason, `Tell the user to raise --timeout${hide.length > 0 ? "" : OR_ALLOW_LOCKS}.`);
  }
  const advice = "Filter on an indexed column, bound any recursion, or see why with EXPLAIN QUERY PLAN.";
  return failure("timed_out", `The query was stopped after ${timeoutMs / 1000} s.`, advice);
}
