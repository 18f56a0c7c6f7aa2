// A task has one final state, while its replica is cut off from a real Redis that then loses writes.
import { expect, test } from "vitest";
import { until } from "../support/peer.ts";
import { follow, linkTo, redisWithDisk } from "./cluster.ts";
import { callTool, rpc, serveCommand, TEAM_SERVER } from "./support.ts";

async function replicaOn(redis) {
  const link = await linkTo(redis);
  const env = { BAREWIRE_SECRET: "s".repeat(32), BAREWIRE_REDIS_URL: link.url, MCP_PORT: "0" };
  return { ...link, ...(await serveCommand(["run", TEAM_SERVER, "--http"], env)) };
}

/** Each keeps what Redis has now, and gives the function that goes back to it. That gives the Redis to use from then on. */
const WAYS_TO_FORGET = {
  async "returns from a snapshot"(redis) {
    await redis.admin.save();
    return async () => {
      await redis.crash();
      await redis.start();
      return redis;
    };
  },
  async "fails over"(redis, standby) {
    await standby.admin.replicaof("NO", "ONE");
    return () => redis.crash().then(() => standby);
  },
};

test.each([
  ["completed", "returns from a snapshot"],
  ["cancelled", "fails over"],
])("a task whose replica was cut off is only ever %s, though Redis %s", async (ending, way) => {
  const [redis, standby] = [await redisWithDisk(), await redisWithDisk()];
  await follow(standby, redis);
  const [runner, other] = await Promise.all([replicaOn(redis), replicaOn(redis)]);
  const { taskId } = (await callTool(runner.url, undefined, "greet_later")).result;
  const finalStates = new Set();
  async function poll({ url }) {
    const { result, error } = await rpc(url, undefined, "tasks/get", { taskId });
    if (result && !["working", "input_required"].includes(result.status)) finalStates.add(result.status);
    return result?.status ?? error.code;
  }
  await until(async () => (await poll(other)) === "input_required");
  const forget = await WAYS_TO_FORGET[way](redis, standby);

  runner.leadTo(undefined);
  await until(async () => (await poll(other)) !== "input_required");
  const survivor = await forget();
  for (const replica of [runner, other]) replica.leadTo(survivor);
  await until(async () => (await poll(other)) === "input_required");

  const inputResponses = { name: { action: "accept", content: { name: "Ann" } } };
  await until(async () => {
    if (ending === "cancelled") await rpc(other.url, undefined, "tasks/cancel", { taskId });
    else await rpc(other.url, undefined, "tasks/update", { taskId, inputResponses });
    return (await poll(other)) === ending;
  });
  expect([await poll(runner), [...finalStates]]).toEqual([ending, [ending]]);
});
