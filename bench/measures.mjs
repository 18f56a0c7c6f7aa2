// The ways to measure. Each gives `open(server, options)`, whose `sample(ms)` gives one or two figures.
// `work(client)` gives a function that does the job once, and throws if the answer is wrong.
import { serversOf } from "./load/builds.mjs";
import { startServer } from "./load/client.mjs";

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

export function expect(actual, expected) {
  if (actual !== expected)
    throw new Error(`Expected ${String(expected).slice(0, 80)}, got ${String(actual).slice(0, 80)}`);
}

/** A server lasts through the rounds, and through the next rows that have its set-up, so its code stays compiled. */
const running = { setup: "", clients: new Map() };

/** The peers reach their full speed on HTTP after about this much work. */
const WARM_AFTER_MS = 1200;

export async function stopServers() {
  await Promise.all([...running.clients.values()].map((client) => client.close()));
  running.clients.clear();
}

function onWarmServer(setup, work, sample) {
  return async (server, { nodeFlags }) => {
    if (running.setup !== JSON.stringify(setup)) await stopServers();
    running.setup = JSON.stringify(setup);
    if (!running.clients.has(server)) running.clients.set(server, await startServer(server, setup, nodeFlags));
    const client = running.clients.get(server);
    const job = await client.watch(work(client));
    return {
      isWarm: client.workedMs > WARM_AFTER_MS,
      sample(ms) {
        client.workedMs += ms;
        return client.watch(sample(client, job, ms)).finally(client.rest);
      },
    };
  };
}

/** Keeps `lanes` jobs in flight. Gives jobs a second by the clock, and jobs per second of the server's CPU. */
export function rate(
  setup,
  work,
  { lanes = setup.transport === "stdio" || setup.transport === "ws" ? 512 : 32, byCpu } = {},
) {
  return {
    unit: byCpu ? "per CPU second (per second)" : "per second (per CPU second)",
    higherIsBetter: true,
    open: onWarmServer(setup, work, async (client, job, ms) => {
      const before = await client.usage();
      const start = performance.now();
      let done = 0;
      let going = true;
      setTimeout(() => {
        going = false;
      }, ms);
      const lane = async () => {
        for (; going; done++) await job();
      };
      await Promise.all(Array.from({ length: lanes }, lane));
      const byClock = done / ((performance.now() - start) / 1000);
      const figures = [byClock, done / ((await client.usage()).cpuSeconds - before.cpuSeconds)];
      return byCpu ? figures.reverse() : figures;
    }),
  };
}

/** One job at a time, timed until its last byte arrives: checking the answer is not the server's work. */
export function roundTrip(setup, work, unit) {
  return {
    unit: `${unit} (of CPU)`,
    open: onWarmServer(setup, work, async (client, job, ms) => {
      const before = await client.usage();
      const times = [];
      for (const end = performance.now() + ms; performance.now() < end; ) {
        const start = performance.now();
        await job();
        times.push(client.receivedAt - start);
      }
      const cpuMs = (((await client.usage()).cpuSeconds - before.cpuSeconds) * 1000) / times.length;
      return [median(times), cpuMs].map((figure) => figure * (unit === "µs" ? 1000 : 1));
    }),
  };
}

/** One server after another, for a row that takes so many sockets that they cannot all run together. */
export function apart(measure) {
  const take = async (server, options) => {
    const { sample } = await measure.open(server, options);
    await sample(500);
    return sample(1000).finally(stopServers);
  };
  return { ...repeated(measure.unit, take), rounds: 1 };
}

/** For what is taken afresh each time. */
export function repeated(unit, take) {
  return { unit, cold: true, open: (server, options) => ({ sample: () => take(server, options) }) };
}

/** Starts a server, does the job once, and reads the figures. */
export function afterStart(setup, work, unit, read) {
  return repeated(unit, async (server, { nodeFlags }) => {
    // The first use copies the servers, which must not be timed.
    serversOf(server);
    const start = performance.now();
    const client = await startServer(server, setup, nodeFlags);
    try {
      await client.watch(work(client)());
      return await read(client, start);
    } finally {
      await client.close();
    }
  });
}

export const startUp = (setup, work) =>
  afterStart(setup, work, "ms (of CPU)", async (client, start) => [
    client.receivedAt - start,
    (await client.usage()).cpuSeconds * 1000,
  ]);
