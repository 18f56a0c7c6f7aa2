import { limit } from "barewire/guards";
import { connectRedis } from "barewire/redis";
import { enableTasks } from "barewire/tasks";
import { Redis } from "ioredis";
import { expect, onTestFinished, test } from "vitest";
import { barewire } from "../cli/support.ts";
import { endpointOf } from "../support/http.ts";
import { MODERN, peerOf, request, testServer, textOf, turn, until } from "../support/peer.ts";
import { freePort, startRedis } from "./cluster.ts";
import { CAPABILITIES, serveCommand, TEAM_SERVER } from "./support.ts";

async function storeAt(url, options) {
  const log = [];
  const store = await connectRedis({ url, name: "shop", log: (message) => log.push(message), ...options });
  onTestFinished(store.close);
  return Object.assign(store, { log });
}

const works = (store) =>
  store.get("x").then(
    () => true,
    () => false,
  );

test("values, counters and messages are shared within a name and a database, and no further", async () => {
  const { url } = await startRedis();
  const stores = [
    await storeAt(url),
    await storeAt(url),
    await storeAt(url, { name: "sho*" }),
    await storeAt(url.replace(/1$/, "2")),
  ];
  const heard = stores.map(() => []);
  for (const [index, store] of stores.entries()) store.subscribe("news", (message) => heard[index].push(message));
  await stores[0].set("k", "é漢", 600_000);
  expect(await Promise.all(stores.map((store) => store.get("k")))).toEqual(["é漢", "é漢", undefined, undefined]);
  await stores[1].set("k", "", 0);
  expect(await stores[0].get("k")).toBeUndefined();
  const counts = await Promise.all(
    Array.from({ length: 100 }, (_, index) => stores[index % 2].increment("n", 600_000)),
  );
  expect(new Set(counts).size).toBe(100);
  for (const index of [0, 2, 3]) await stores[index].publish("news", `from ${index}`);
  await until(() => heard.every((messages) => messages.length));
  expect(heard).toEqual([["from 0"], ["from 0"], ["from 2"], ["from 3"]]);
});

test("the keys are those of format 1, and each expires", async () => {
  const { url } = await startRedis();
  const server = testServer({ store: await storeAt(url) });
  const tasks = enableTasks(server);
  limit(server, { rate: { calls: 5 } });
  server.tool("job", { confirm: "Sure?" }, (_, context) => tasks.start(context).then(() => "done"));
  server.resource("news://today", { subscribe: true }, () => "");
  const answer = () => ({ action: "accept", content: { confirm: true } });
  await peerOf(server, MODERN, { capabilities: CAPABILITIES, answer }).complete("tools/call", { name: "job" });
  const { session, post } = await endpointOf(server);
  const headers = await session();
  await post(request(1, "logging/setLevel", { level: "debug" }), headers);
  await post(request(2, "resources/subscribe", { uri: "news://today" }), headers);
  await server.close();
  const redis = new Redis(url);
  onTestFinished(() => redis.disconnect());
  const keys = (await redis.keys("*")).sort();
  expect(keys.map((key) => key.replace(headers["mcp-session-id"], "ID").replace(/[\w-]{16,}/, "ID"))).toEqual([
    "barewire:1:shop:confirmations",
    "barewire:1:shop:confirmed:ID",
    "barewire:1:shop:rate-end:5/60000 tools/call job local",
    "barewire:1:shop:rate:5/60000 tools/call job local",
    "barewire:1:shop:session:ID anonymous",
    "barewire:1:shop:store-id",
    'barewire:1:shop:subscribed:"news://today":ID anonymous',
    'barewire:1:shop:task-lease:["local","ID"]',
    'barewire:1:shop:task:["local","ID"]',
  ]);
  for (const key of keys) expect(await redis.pttl(key)).not.toBe(-1);
});

test("a wrong password or URL is refused at the start, and not repeated", async () => {
  const { url } = await startRedis();
  const error = await connectRedis({ url: url.replace("hunter2", "hunter3"), name: "shop" }).catch((thrown) => thrown);
  expect(error.message).toContain("refused the connection: WRONGPASS");
  expect(error.message).not.toContain("hunter3");
  await expect(connectRedis({ url: "localhost:6379", name: "shop" })).rejects.toThrow("must look like redis://");
});

test("a Redis that starts late is found, and until then each replica limits by itself", async () => {
  const port = await freePort();
  const store = await storeAt(`redis://:hunter2@127.0.0.1:${port}`);
  const server = testServer({ store });
  limit(server, { rate: { calls: 1 } });
  server.tool("quick", {}, () => "done");
  const peer = peerOf(server);
  expect(textOf(await peer.call("quick"))).toBe("done");
  expect((await peer.call("quick")).error.code).toBe(429);
  const heard = [];
  store.subscribe("news", (message) => heard.push(message));
  await startRedis(port);
  await until(() =>
    store.publish("news", "back").then(
      () => heard.length,
      () => false,
    ),
  );
  expect(store.log[0]).toContain("is unavailable");
});

test("a Redis that hangs fails its commands, and is used again when it wakes", async () => {
  const { url, child } = await startRedis();
  const store = await storeAt(url, { timeoutMs: 500 });
  await until(() => works(store));
  child.kill("SIGSTOP");
  await expect(store.get("x")).rejects.toMatchObject({ status: 503, data: { retryAfterMs: 1000 } });
  // Once the connection is dropped, a command fails within the turn that made it.
  await until(() =>
    Promise.race([
      works(store).then((did) => !did),
      turn()
        .then(turn)
        .then(() => false),
    ]),
  );
  child.kill("SIGCONT");
  await until(() => works(store));
});

test("a session that has ended stays ended in every replica while Redis is down", async () => {
  const { url, stop } = await startRedis();
  const stores = [await storeAt(url), await storeAt(url)];
  const [one, two] = await Promise.all(stores.map((store) => endpointOf(testServer({ store }))));
  const [ended, open] = [await one.session(), await one.session()];
  let heard = false;
  stores[1].subscribe("sessions", () => {
    heard = true;
  });
  expect((await one.send("DELETE", ended)).status).toBe(204);
  await until(() => heard);
  await stop();
  for (const { post } of [one, two]) {
    expect((await post(request(1, "ping"), ended)).status).toBe(404);
    expect((await post(request(1, "ping"), open)).status).toBe(200);
  }
});

test("a change made while Redis is down is announced when it is back", async () => {
  const { url, port, stop } = await startRedis();
  const store = await storeAt(url);
  const server = testServer({ store, listChanged: true });
  const heard = [];
  store.subscribe("changes", (message) => heard.push(JSON.parse(message).kind));
  await stop();
  await until(async () => !(await works(store)));
  server.tool("late", {}, () => "");
  await startRedis(port);
  await until(() => heard.length);
  expect(heard).toEqual(["tools"]);
});

test("what a module stores while it loads reaches Redis, or the command does not start", async () => {
  const { url, stop } = await startRedis();
  const env = { BAREWIRE_SECRET: "s".repeat(32), BAREWIRE_REDIS_URL: url, GREETING: "Hello" };
  await Promise.all([1, 2].map(() => serveCommand(["run", TEAM_SERVER], env)));
  const store = await storeAt(url, { name: "team" });
  expect([await store.get("greeting"), await store.increment("starts", 1000)]).toEqual(["Hello", 3]);
  await stop();
  const { status, stderr } = await barewire(["run", TEAM_SERVER, "--http", "--port", "0"], { env });
  expect([status, stderr]).toEqual([2, expect.stringContaining("would be lost")]);
});
