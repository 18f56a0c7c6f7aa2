import { setTimeout as sleep } from "node:timers/promises";
import { ToolError } from "barewire";
import { enableTasks } from "barewire/tasks";
import { expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { CAN_ANSWER, deferred, MODERN, peerOf, testServer, textOf, until } from "../support/peer.ts";

const capabilities = { ...CAN_ANSWER, extensions: { "io.modelcontextprotocol/tasks": {} } };

function setUp(work, { definition, store, ...options } = {}) {
  const server = testServer({ store });
  onTestFinished(() => server.close());
  const tasks = enableTasks(server, options);
  server.tool("job", definition?.(tasks) ?? {}, async (_, context) => {
    await tasks.start(context);
    return work(context);
  });
  const peer = peerOf(server, MODERN, { capabilities });
  const get = async (taskId) => (await peer.ask("tasks/get", { taskId })).result;
  const reaches = (taskId, status) => until(async () => get(taskId).then((task) => task?.status === status && task));
  return { server, peer, get, reaches, start: async () => (await peer.call("job")).result.taskId };
}

const untilAborted = ({ signal }) =>
  new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));

test("a task shows its progress, then its checked result", async () => {
  const release = deferred();
  const { peer, get, reaches } = setUp(
    ({ progress }) => {
      progress(1, 4);
      return release.promise;
    },
    { definition: () => ({ output: z.object({ total: z.number() }) }) },
  );
  const { result } = await peer.call("job", {}, { _meta: { progressToken: 1 } });
  expect(result).toMatchObject({
    resultType: "task",
    status: "working",
    taskId: expect.stringMatching(/^[\da-f-]{36}$/),
  });
  expect(await until(async () => (await get(result.taskId)).statusMessage)).toBe("1 of 4");
  release.resolve({ total: 3, secret: 1 });
  expect((await reaches(result.taskId, "completed")).result.structuredContent).toEqual({ total: 3 });
  expect(peer.notified("progress")).toEqual([]);
});

test("a client without tasks gets a plain result, and no task methods", async () => {
  const { server } = setUp(() => "plain");
  for (const peer of [peerOf(server), peerOf(server, "2025-11-25", { capabilities })]) {
    expect(textOf(await peer.call("job"))).toBe("plain");
  }
  expect((await peerOf(server).ask("tasks/get", { taskId: "x" })).error.code).toBe(-32021);
  expect((await peerOf(server).ask("subscriptions/listen", { notifications: { taskIds: ["x"] } })).error.code).toBe(
    -32021,
  );
  expect((await peerOf(server, "2025-11-25").ask("tasks/get", { taskId: "x" })).error.code).toBe(-32601);
});

test("a tool error completes a task, and an exception fails it without leaking", async () => {
  const refused = setUp(() => Promise.reject(new ToolError("No.")));
  expect((await refused.reaches(await refused.start(), "completed")).result.isError).toBe(true);
  const broken = setUp(() => Promise.reject(new Error("hunter2")));
  expect((await broken.reaches(await broken.start(), "failed")).error.message).toContain(
    broken.server.logged[0].reference,
  );
  expect(broken.peer.texts.join()).not.toContain("hunter2");
});

test("only its own caller can see or cancel a task, from any replica", async () => {
  let signal;
  const runner = setUp((context) => {
    ({ signal } = context);
    return untilAborted(context);
  });
  const replica = setUp(untilAborted, { store: runner.server.store });
  const taskId = await runner.start();
  const stranger = peerOf(runner.server, MODERN, { capabilities, caller: { id: "other", scopes: "all" } });
  for (const method of ["tasks/get", "tasks/cancel"])
    expect((await stranger.ask(method, { taskId })).error.code).toBe(-32602);
  expect(signal.aborted).toBe(false);
  await replica.peer.ask("tasks/cancel", { taskId });
  await replica.reaches(taskId, "cancelled");
  expect([signal.aborted, runner.server.logged]).toEqual([true, []]);
});

test("a task needs its tool's scopes, on any replica, even once the tool is gone", async () => {
  const runner = setUp(() => "salaries", { definition: () => ({ scopes: ["pay"] }) });
  const bare = testServer({ store: runner.server.store });
  enableTasks(bare);
  const as = (server, scopes) => peerOf(server, MODERN, { capabilities, caller: { id: "ann", scopes } });
  const { taskId } = (await as(runner.server, ["pay"]).call("job")).result;
  for (const server of [runner.server, bare]) {
    for (const method of ["tasks/get", "tasks/cancel", "tasks/update"]) {
      const { error } = await as(server, ["other"]).ask(method, { taskId, inputResponses: {} });
      expect(error).toMatchObject({ code: 403, data: { requiredScopes: ["pay"] } });
    }
    const get = async () => (await as(server, ["pay"]).ask("tasks/get", { taskId })).result;
    await until(async () => (await get()).status === "completed");
    expect(JSON.stringify(await get())).not.toContain("origin");
  }
  bare.tool("job", { scopes: ["board"] }, () => "");
  expect((await as(bare, ["pay"]).ask("tasks/get", { taskId })).error.data.requiredScopes).toEqual(["pay", "board"]);
});

test.each(["before", "after"])(
  "a task whose replica is cut off has no final state until it is back, if it finishes %s that",
  async (when) => {
    const other = setUp(untilAborted, { leaseMs: 30 });
    let isCutOff = false;
    const set = (...args) => (isCutOff ? Promise.reject(new Error("Cut off")) : other.server.store.set(...args));
    const finish = deferred();
    const runner = setUp(() => finish.promise, { store: { ...other.server.store, set }, leaseMs: 30 });
    const taskId = await runner.start();
    isCutOff = true;
    if (when === "before") finish.resolve("done");
    const error = await until(async () => (await other.peer.ask("tasks/get", { taskId })).error);
    expect(error).toMatchObject({ code: -32603, message: expect.stringContaining("outcome is unknown") });
    // An ending that the store lacks is not shown either.
    expect((await runner.get(taskId))?.status).toBe(when === "before" ? undefined : "working");
    isCutOff = false;
    finish.resolve("done");
    expect(await other.reaches(taskId, "completed")).toEqual(await runner.get(taskId));
  },
);

test("questions and the confirmation travel through the task", async () => {
  const ask = (tasks) => async (_, client, context) => {
    await tasks.start(context);
    return client.form("name", "Name?", z.object({ name: z.string() }));
  };
  const { peer, start, reaches } = setUp(({ answer }) => answer.name, {
    definition: (tasks) => ({ ask: ask(tasks), confirm: "Sure?" }),
  });
  const taskId = await start();
  for (const content of [{ name: "Ada" }, { confirm: true }]) {
    const [key] = Object.keys((await reaches(taskId, "input_required")).inputRequests);
    await peer.ask("tasks/update", { taskId, inputResponses: { unknown: {}, [key]: { action: "accept", content } } });
  }
  expect((await reaches(taskId, "completed")).result.content[0].text).toBe("Ada");
});

test("a task expires, and its work is aborted", async () => {
  const aborted = deferred();
  const { peer, start } = setUp((context) => untilAborted(context).finally(aborted.resolve), { ttlMs: 20 });
  const taskId = await start();
  await aborted.promise;
  expect((await until(async () => (await peer.ask("tasks/get", { taskId })).error)).code).toBe(-32602);
});

test("too many tasks are refused, and closing the server fails those that run", async () => {
  const { server, peer, start, get } = setUp(untilAborted, { maxRunning: 1 });
  const taskId = await start();
  expect((await peer.call("job")).error.code).toBe(503);
  await server.close();
  expect((await get(taskId)).status).toBe("failed");
});

test("a task that its host has dropped fails and frees its place, but one that was only held up does not", async () => {
  const heldUp = setUp(untilAborted, { leaseMs: 30 });
  const heldUpId = await heldUp.start();
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 60);
  // The heartbeat comes at a third of the lease.
  const { setTimeout } = globalThis;
  const timers = vi
    .spyOn(globalThis, "setTimeout")
    .mockImplementation((callback, ms) => (ms === 10 ? undefined : setTimeout(callback, ms)));
  onTestFinished(() => timers.mockRestore());
  expect((await heldUp.get(heldUpId)).status).toBe("working");

  const dropped = setUp(untilAborted, { leaseMs: 30, maxRunning: 1 });
  const first = await dropped.start();
  await sleep(60);
  const second = await dropped.start();
  await sleep(60);
  for (const taskId of [first, second]) expect((await dropped.get(taskId)).status).toBe("failed");
});
