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
  steady: { trialMs: 900, warmMs: 1500, rounds: 9, ms: 200 },
  brisk: { trialMs: 450, warmMs: 1050, rounds: 7, ms: 100, coldRounds: 3 },
  quick: { trialMs: 300, warmMs: 300, rounds: 3, ms: 100, coldRounds: 3 },
};

/** Only the last third counts, as the code is still being compiled before that. */
async function warm(runners, ms) {
  for (const runner of runners) {
    // A server that served the rows before has compiled most of what this one needs.
    const third = ms / (runner.isWarm ? 7 : 3);
    await runner.sample(2 * third);
    [runner.latest] = await runner.sample(third);
  }
}

/** Drops each peer that has less than `share` of the best peer's speed. */
function withoutLaggards(row, runners, share) {
  const speed = ({ latest }) => (row.higherIsBetter ? latest : 1 / latest);
  const best = Math.max(...runners.filter(({ server }) => isPeer(server)).map(speed));
  return runners.filter((runner) => !isPeer(runner.server) || speed(runner) >= best * share);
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
    await warm(runners, pace.trialMs);
    if (!options.keepsEveryPeer) runners = withoutLaggards(row, runners, 0.6);
    await warm(runners, pace.warmMs);
    if (!options.keepsEveryPeer) runners = withoutLaggards(row, runners, 0.8);
  }
  const rounds = options.rounds ?? row.rounds ?? (row.cold ? pace.coldRounds : pace.rounds);
  // In each round every server takes a turn, so that a slow spell of the machine falls on all of them.
  for (let round = 0; round < rounds; round++) {
    for (const runner of round % 2 ? runners.toReversed() : runners) runner.samples.push(await runner.sample(pace.ms));
  }
  const medians = (samples) => samples[0].map((_, index) => median(samples.map((sample) => sample[index])));
  return Object.fromEntries(runners.map(({ server, samples }) => [server, medians(samples)]));
}
