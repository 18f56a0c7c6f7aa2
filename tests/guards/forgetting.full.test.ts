// Confirmations and tasks, while a real Redis crashes, fails over, evicts and comes back.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createServer as createTlsServer } from "node:tls";
import { connectRedis } from "barewire/redis";
import { enableTasks } from "barewire/tasks";
import { expect, onTestFinished, test, vi } from "vitest";
import { folderWith } from "../cli/support.ts";
import { root } from "../support/paths.ts";
import { deferred, MODERN, peerOf, testServer, textOf, until } from "../support/peer.ts";
import { follow, redisWithDisk } from "./cluster.ts";
import { CAPABILITIES } from "./support.ts";

async function replicaAt(url, { leaseMs = 15_000, work = () => "done", caller = undefined } = {}) {
  const store = await connectRedis({ url, name: "s", timeoutMs: 10_000, log() {} });
  const server = testServer({ name: "s", secret: "s".repeat(32), store });
  onTestFinished(() => server.close().finally(store.close));
  const tasks = enableTasks(server, { leaseMs });
  let payments = 0;
  server.tool("pay", { confirm: "Pay?" }, () => `payment ${++payments}`);
  server.tool("job", {}, (_, context) => tasks.start(context).then(() => work(context)));
  const peer = peerOf(server, MODERN, { capabilities: CAPABILITIES, caller });
  /** Asks again for as long as Redis is away. */
  const ask = (method, params) =>
    until(async () => {
      const reply = await peer.ask(method, params);
      return reply.error?.code !== 503 && reply;
    });
  async function newYes() {
    const { requestState } = (await ask("tools/call", { name: "pay" })).result;
    const inputResponses = { "barewire/confirm": { action: "accept", content: { confirm: true } } };
    return { name: "pay", requestState, inputResponses };
  }
  const outcomeOf = (yes) =>
    ask("tools/call", yes).then((reply) =>
      reply.result.resultType === "input_required" ? "asked again" : textOf(reply),
    );
  const start = async () => (await ask("tools/call", { name: "job" })).result.taskId;
  const statusOf = (taskId) =>
    ask("tasks/get", { taskId }).then(({ result, error }) => result?.status ?? error.message);
  return { store, newYes, outcomeOf, start, statusOf };
}

test.each([
  ["with INFO", []],
  ["where INFO is forbidden", ["--user", "default", "on", "nopass", "~*", "&*", "+@all", "-info"]],
])("a yes does not run again after Redis returns from a snapshot, %s", async (_, flags) => {
  const warnings = vi.spyOn(console, "warn").mockImplementation(() => {});
  onTestFinished(() => warnings.mockRestore());
  const redis = await redisWithDisk(...flags);
  const { newYes, outcomeOf } = await replicaAt(redis.url);
  const yes = await newYes();
  await redis.admin.save();
  expect(await outcomeOf(yes)).toBe("payment 1");
  await redis.crash();
  await redis.start();
  // A 0.1.0 replica goes by this key alone, so it must change without waiting for a call to a newer one.
  await until(async () => !yes.requestState.includes(await redis.admin.get("barewire:1:s:store-id")));
  expect(await outcomeOf(yes)).toBe("asked again");
  expect(await outcomeOf(await newYes())).toBe("payment 2");
});

test("a yes does not run again after a failover that lost its use, nor after the way back", async () => {
  const [primary, standby] = [await redisWithDisk(), await redisWithDisk()];
  await follow(standby, primary);
  const before = await replicaAt(primary.url);
  const yes = await before.newYes();
  await until(() => standby.admin.get("barewire:1:s:store-id"));
  await standby.admin.replicaof("NO", "ONE");
  expect(await before.outcomeOf(yes)).toBe("payment 1");
  // The same process is the primary again, with the standby's contents.
  await follow(primary, standby);
  await primary.admin.replicaof("NO", "ONE");
  expect(await before.outcomeOf(yes)).toBe("asked again");
  expect(await (await replicaAt(standby.url)).outcomeOf(yes)).toBe("asked again");
});

test("one of a hundred uses at once runs, and none after any key is evicted", async () => {
  const { url, admin } = await redisWithDisk();
  const one = await replicaAt(url);
  const first = await one.newYes();
  // A replica that starts in the meantime does not make anyone confirm again.
  const replicas = [one, await replicaAt(url)];
  const outcomes = await Promise.all(Array.from({ length: 100 }, (_, index) => replicas[index % 2].outcomeOf(first)));
  expect(outcomes.filter((outcome) => !outcome.includes("has been used"))).toEqual(["payment 1"]);
  for (const lost of [["confirmed:*"], ["confirmations"], ["store-id"], ["confirm*"], ["*"]]) {
    const yes = await one.newYes();
    expect(await one.outcomeOf(yes)).toMatch(/^payment/);
    await admin.del(await admin.keys(`barewire:1:s:${lost}`));
    expect(await one.outcomeOf(yes)).toMatch(/asked again|has been used/);
  }
});

test("a yes does not run if Redis forgets between the check of its ticket and the count of its use", async () => {
  const { url, admin } = await redisWithDisk();
  const { store, newYes, outcomeOf } = await replicaAt(url);
  const yes = await newYes();
  expect(await outcomeOf(yes)).toBe("payment 1");
  const { generation } = store;
  vi.spyOn(store, "generation").mockImplementationOnce(() => generation().finally(() => admin.flushall()));
  expect(await outcomeOf(yes)).toBe("asked again");
});

test("a task outlives an outage that is longer than its lease", async () => {
  const redis = await redisWithDisk();
  const finish = deferred();
  const runner = await replicaAt(redis.url, { leaseMs: 600_000, work: () => finish.promise });
  const other = await replicaAt(redis.url);
  const taskId = await runner.start();
  await redis.admin.del(await redis.admin.keys("*task-lease*"));
  await redis.admin.save();
  await redis.crash();
  await redis.start();
  await runner.statusOf(taskId);
  expect(await other.statusOf(taskId)).toBe("working");
  finish.resolve("done");
  await until(async () => (await other.statusOf(taskId)) === "completed");
});

test("a task whose ending Redis forgot is neither working again nor failed", async () => {
  const redis = await redisWithDisk();
  const finish = deferred();
  const { start, statusOf } = await replicaAt(redis.url, { leaseMs: 3000, work: () => finish.promise });
  const taskId = await start();
  // The snapshot has the lease too, which is still good when Redis is back.
  await redis.admin.save();
  finish.resolve("done");
  await until(async () => (await statusOf(taskId)) === "completed");
  await redis.crash();
  await redis.start();
  expect(await statusOf(taskId)).toContain("outcome is unknown");
});

test("a write of progress that reaches Redis late does not undo the task's ending", async () => {
  const { url } = await redisWithDisk();
  const [reported, finish] = [deferred(), deferred()];
  const work = ({ progress }) => reported.promise.then(() => progress(1)).then(() => finish.promise);
  const { store, start, statusOf } = await replicaAt(url, { work });
  const taskId = await start();
  const { swap } = store;
  const timedOut = vi.spyOn(store, "swap").mockRejectedValueOnce(new Error("Timed out"));
  reported.resolve();
  const late = await until(() => timedOut.mock.calls[0]);
  finish.resolve("done");
  await until(async () => (await statusOf(taskId)) === "completed");
  await swap(...late);
  expect(await statusOf(taskId)).toBe("completed");
});

test("the keys that 0.1.0 wrote still read", async () => {
  const sample = JSON.parse(readFileSync(`${root}tests/released/0.1.0/redis-keys.json`, "utf8"));
  vi.useFakeTimers({ toFake: ["Date"], now: new Date(sample.at), shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  const { url, admin } = await redisWithDisk();
  await admin.mset(sample.keys);
  const caller = { id: "anonymous", scopes: [] };
  const { statusOf, outcomeOf, newYes } = await replicaAt(url, { leaseMs: 100, caller });
  expect([await statusOf(sample.finished), await statusOf(sample.abandoned)]).toEqual(["completed", "working"]);
  await admin.del(await admin.keys("*task-lease*"));
  expect(await statusOf(sample.abandoned)).toContain("has stopped");
  expect(await outcomeOf(sample.usedYes)).toBe("asked again");
  // This is how a 0.1.0 replica uses a yes, and how it knows that one has been used.
  const yes = await newYes();
  const { ticket } = JSON.parse(yes.requestState.slice(0, yes.requestState.lastIndexOf(" ")));
  expect(await admin.get("barewire:1:s:store-id")).toBe(ticket.store);
  await admin.incr(`barewire:1:s:confirmed:${ticket.id}`);
  expect(await outcomeOf(yes)).toContain("has been used");
  expect(await admin.get(`barewire:1:s:confirmed:${ticket.id}`)).toBe("2");
});

test.each([
  ["localhost", ["localhost"]],
  ["127.0.0.1", []],
])("rediss://%s sends the server names %j", async (host, expected) => {
  const folder = folderWith();
  const certify = "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key.pem -out cert.pem";
  execFileSync("openssl", certify.split(" "), { cwd: folder, stdio: "ignore" });
  const [key, cert] = ["key.pem", "cert.pem"].map((name) => readFileSync(join(folder, name)));
  const names = new Set();
  const SNICallback = (name, done) => done(null, void names.add(name));
  const listener = createTlsServer({ key, cert, SNICallback }).listen(0, "127.0.0.1");
  onTestFinished(() => void listener.close());
  await once(listener, "listening");
  const log = [];
  const store = await connectRedis({
    url: `rediss://${host}:${listener.address().port}`,
    name: "s",
    log: (text) => log.push(text),
  });
  store.close();
  expect([...names]).toEqual(expected);
  expect(log[0]).toContain("self-signed certificate");
});
