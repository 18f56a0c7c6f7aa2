import { expect, test } from "vitest";
import { startServer } from "../../bench/load/client.mjs";
import { add } from "../../bench/rows/work.mjs";

const CALLS = 300_000;
const ROUND = 50_000;

test.concurrent.each(["http", "fetch", "stdio", "ws"])(
  "after 300,000 calls over %s, the heap is where it started",
  async (transport) => {
    const client = await startServer("barewire", { transport, era: "legacy", features: true }, ["--expose-gc"]);
    const modern = { prepare: (method, params) => client.prepare(method, params, true) };
    // Both eras, with a handler that answers at once and one that waits. Each job checks its answer.
    const jobs = [client, modern].flatMap((each) => [add()(each), add("add_later")(each)]);

    async function heapAfter(calls) {
      for (let made = 0; made < calls; made += ROUND) {
        let left = ROUND;
        const lane = async () => {
          while (left > 0) await jobs[left-- % jobs.length]();
        };
        await client.watch(Promise.all(Array.from({ length: 64 }, lane)));
      }
      return (await client.usage()).heapBytes;
    }

    try {
      // Until the code is compiled and every connection is open.
      const before = await heapAfter(ROUND);
      const after = await heapAfter(CALLS);
      // Less than three bytes a call: the smallest thing that could be kept for each is eight.
      expect(after - before).toBeLessThan(3 * CALLS);
    } finally {
      await client.close();
    }
  },
  900_000,
);
