// Takes one row's figures: warms the servers, leaves out the peers that are far behind, and lets the rest take turns.
import { isBuild } from "./load/builds.mjs";
import { median } from "./measures.mjs";

export const isPeer = (server) => server !== "floor" && !isBuild(server);

/**
 * Times are in milliseconds. Every server works for `trialMs` and then for `warmMs` before it is timed.
 * `coldRounds` is for the rows that start a process for each sample.
 */
export const PACES = {
  thorough: { trialMs: 500, warmMs: 1500, rounds: 9, ms: 200, coldRounds: 21 },
  steady: { trialMs: 900, warmMs: 1500, rounds: 7, ms: 200 },
  brisk: { trialMs: 450, warmMs: 1050, rounds: 7, ms: 100, coldRounds: 3 },
  quick: { trialMs: 300, warmMs: 300, rounds: 3, ms: 100, coldRounds: 3 },
};

/** Notes each server's best speed so far, so that neither its cold start nor a slow spell can have it dropped. */
async function warm(row, runners, ms) {
  for (const runner of runners) {
    for (let slice = 0; slice < 3; slice++) {
      // A server that served the rows before has compiled most of what this one needs.
      const [figure] = await runner.sample(ms / (runner.isWarm ? 7 : 3));
      runner.topSpeed = Math.max(runner.topSpeed ?? 0, row.higherIsBetter ? figure : 1 / figure);
    }
  }
}

/** Drops each peer that has less than `share` of the best peer's speed. */
function withoutLaggards(runners, share) {
  const best = Math.max(...runners.filter(({ server }) => isPeer(server)).map(({ topSpeed }) => topSpeed));
  return runners.filter(({ server, topSpeed }) => !isPeer(server) || topSpeed >= best * share);
}

/** Gives each server's medians, by its name. */
export async function measure(row, servers, pace, options) {
  const runners = [];
  try {
    for (const server of servers) runners.push({ server, samples: [], ...(await row.open(server, options)) });
    return await takeTurns(row, runners, pace, options);
  } finally {
    for (const runner of runners) await runner.close?.();
  }
}

async function takeTurns(row, runners, pace, options) {
  if (!row.cold) {
    await warm(row, runners, pace.trialMs);
    if (!options.keepsEveryPeer) runners = withoutLaggards(runners, 0.6);
    await warm(row, runners, pace.warmMs);
    if (!options.keepsEveryPeer) runners = withoutLaggards(runners, 0.8);
  }
  const rounds = options.rounds ?? row.rounds ?? (row.cold ? pace.coldRounds : pace.rounds);
  // In each round every server takes a turn, so that a slow spell of the machine falls on all of them.
  for (let round = 0; round < rounds; round++) {
    for (const runner of round % 2 ? runners.toReversed() : runners) runner.samples.push(await runner.sample(pace.ms));
  }
  const medians = (samples) => samples[0].map((_, index) => median(samples.map((sample) => sample[index])));
  return Object.fromEntries(runners.map(({ server, samples }) => [server, medians(samples)]));
}
