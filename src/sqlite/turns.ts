// Whose job runs next. Callers share the processes equally, however many jobs each has sent.
import type { Pending } from "./pending.ts";

const MOST_IN_BATCH = 64;
const LONGEST_IN_BATCH = 4000;

function countByCaller(jobs: Iterable<Pending>): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { caller } of jobs) counts.set(caller, (counts.get(caller) ?? 0) + 1);
  return counts;
}

/** The jobs in the order to run them: first those of the callers who have the fewest running, who take turns. */
function inTurns(waiting: Pending[], running: Iterable<Pending>): Pending[] {
  if (waiting.every(({ caller }) => caller === waiting[0]?.caller)) return waiting;
  const counts = countByCaller(running);
  const rounds = new Map<string, number>();
  return waiting
    .map((pending) => {
      const round = rounds.get(pending.caller) ?? 0;
      rounds.set(pending.caller, round + 1);
      return { pending, round, served: counts.get(pending.caller) ?? 0 };
    })
    .sort((a, b) => a.served - b.served || a.round - b.round)
    .map(({ pending }) => pending);
}

/** A job in a batch may be started twice, so it must have no effect. It may be sent many times, so it must be short. */
const fitsInBatch = ({ job, json }: Pending): boolean =>
  (job.type === "query" || (job.type === "task" && job.name === "warnings")) && json.length <= LONGEST_IN_BATCH;

/** The jobs to send to a free process together. */
export function nextBatch(waiting: Pending[], running: Iterable<Pending>): Pending[] {
  if (waiting.length === 1) return waiting;
  const batch = inTurns(waiting, running).slice(0, MOST_IN_BATCH);
  const end = batch.findIndex((pending) => !fitsInBatch(pending));
  return end < 0 ? batch : batch.slice(0, Math.max(1, end));
}

/** The one job to try, if any. It is a newest one, so that a quick query need not wait for a hundred slow trials. */
export function nextTrial(waiting: Pending[], running: Iterable<Pending>): Pending[] {
  const untried = waiting.filter(({ tried, job }) => !tried && job.type !== "write");
  return inTurns(untried.reverse(), running).slice(0, 1);
}

/** The last job of the caller who has the most of them. Of two callers with as many, the one whose job came later. */
export function mostServed(jobs: readonly Pending[]): Pending | undefined {
  const counts = countByCaller(jobs);
  const most = Math.max(...counts.values());
  return jobs.findLast(({ caller }) => counts.get(caller) === most);
}
