// The measurements that several of these benchmarks take.
import { cpus } from "node:os";

export const MACHINE = `${cpus().length} × ${cpus()[0].model}`;

export const quantile = (numbers, share) => numbers.toSorted((a, b) => a - b)[Math.floor((numbers.length - 1) * share)];

export const median = (numbers) => quantile(numbers, 0.5);

export async function time(work) {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

/** The median time of a call, one after another. The first quarter only warms up. */
export async function inARow(calls, call) {
  const times = [];
  for (let index = 0; index < calls; index++) times.push(await time(() => call(index)));
  return median(times.slice(calls / 4));
}

/** The time for each call, when 16 callers each send their next as soon as they have a reply. */
export async function sixteenAtOnce(calls, call) {
  let sent = 0;
  const caller = async () => {
    while (sent < calls) await call(sent++);
  };
  return (await time(() => Promise.all(Array.from({ length: 16 }, caller)))) / calls;
}

/** Prints a row of a Markdown table, and under the first row its rule. */
export function printRow(cells, { isHead = false } = {}) {
  const show = (cell) => (typeof cell === "number" ? Number(cell.toPrecision(3)) : (cell ?? ""));
  console.log(`| ${cells.map(show).join(" | ")} |`);
  if (isHead) console.log(`${"|---".repeat(cells.length)}|`);
}
