import { ToolError } from "barewire";
import { circuitBreaker, limit } from "barewire/guards";
import { enableTasks } from "barewire/tasks";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { endpointOf } from "../support/http.ts";
import { cancellation, deferred, MODERN, peerOf, testServer, textOf, turn, until } from "../support/peer.ts";
import { CAPABILITIES, VERSIONS } from "./support.ts";

beforeEach(() => vi.useFakeTimers({ toFake: ["Date", "setTimeout", "clearTimeout", "performance"] }));
afterEach(() => vi.useRealTimers());

function limited(limits, options) {
  const server = testServer({ listChanged: true, ...options });
  const gates = [];
  const slow = (_, { signal }) => gates[gates.push({ ...deferred(), signal }) - 1].promise;
  server.tool("quick", {}, () => "done");
  server.tool("other", {}, () => "done");
  server.tool("slow", {}, slow);
  server.tool("careful", { confirm: "Sure?" }, slow);
  server.resource("item://{id}", {}, () => "item");
  server.resource("slow://thing", {}, slow);
  limit(server, limits);
  return { server, gates, slow };
}

describe.each(VERSIONS)("%s", (version) => {
  test("the rate is counted per caller and tool, and a refusal says when the window ends", async () => {
    const { server } = limited({ rate: { calls: 2, tools: { other: 1 } } });
    const [ann, bob] = ["ann", "bob"].map((id) => peerOf(server, version, { caller: { id, scopes: [] } }));
    await ann.call("quick");
    vi.advanceTimersByTime(20_000);
    expect(textOf(await ann.call("quick"))).toBe("done");
    expect((await ann.call("quick")).error).toEqual({
      code: 429,
      message: "The limit is 2 calls to quick in 60 s. Retry in 40 s.",
      data: { retryAfterMs: 40_000 },
    });
    expect(textOf(await bob.call("quick"))).toBe("done");
    expect(textOf(await ann.call("other"))).toBe("done");
    expect((await ann.call("other")).error.code).toBe(429);
    vi.advanceTimersByTime(40_000);
    expect(textOf(await ann.call("quick"))).toBe("done");
  });

  test("a new URI or an unknown name does not get a new allowance", async () => {
    const peer = peerOf(limited({ rate: { calls: 1 } }).server, version);
    expect(await peer.ask("resources/read", { uri: "item://1" })).toHaveProperty("result");
    expect((await peer.ask("resources/read", { uri: "item://2" })).error.code).toBe(429);
    expect((await peer.call("a")).error.code).toBe(-32602);
    expect((await peer.call("b")).error.code).toBe(429);
  });

  test("calls beyond the cap are refused until one ends, and lists stay open", async () => {
    const { server, gates } = limited({ maxInFlight: 2 });
    const peer = peerOf(server, version);
    const calls = [peer.call("slow"), peer.call("slow")];
    expect((await peer.call("quick")).error).toMatchObject({ code: 503, data: { retryAfterMs: 1000 } });
    expect(await peer.ask("tools/list")).toHaveProperty("result");
    gates[0].resolve("first");
    await calls[0];
    expect(textOf(await peer.call("quick"))).toBe("done");
  });

  test("a cancelled call keeps its place until its handler stops, but not for ever", async () => {
    const { server } = limited({ maxInFlight: 1 });
    const peer = peerOf(server, version);
    peer.ask("tools/call", { name: "slow" }, "first");
    peer.send(cancellation("first"));
    expect((await peer.call("quick")).error.code).toBe(503);
    vi.advanceTimersByTime(10_000);
    expect(textOf(await peer.call("quick"))).toBe("done");
  });

  test("the time limit aborts the signal and answers, though the handler never returns", async () => {
    const { server, gates } = limited({ timeoutMs: 5000 });
    const peer = peerOf(server, version);
    const [call, read] = [peer.call("slow"), peer.ask("resources/read", { uri: "slow://thing" })];
    vi.advanceTimersByTime(4999);
    expect(gates[0].signal.aborted).toBe(false);
    vi.advanceTimersByTime(1);
    expect(gates[0].signal.reason.name).toBe("TimeoutError");
    expect((await call).result).toMatchObject({ isError: true, content: [{ text: expect.stringContaining("5 s") }] });
    expect((await read).error.code).toBe(-32603);
    expect(server.logged).toEqual([]);
  });
});

test("an open question holds no place and stops the clock, and both resume with the answer", async () => {
  const { server, gates } = limited({ maxInFlight: 1, timeoutMs: 5000 });
  const peer = peerOf(server, "2025-11-25", { capabilities: CAPABILITIES });
  const call = peer.call("careful");
  await turn();
  vi.advanceTimersByTime(60_000);
  expect(textOf(await peer.call("quick"))).toBe("done");
  peer.send({
    jsonrpc: "2.0",
    id: peer.received.find(({ method }) => method === "elicitation/create").id,
    result: { action: "accept", content: { confirm: true } },
  });
  await turn();
  expect(gates).toHaveLength(1);
  expect((await peer.call("quick")).error.code).toBe(503);
  vi.advanceTimersByTime(5000);
  expect(textOf(await call)).toContain("stopped at the limit");
});

test("subscriptions and tasks hold no place and have no time limit", async () => {
  const { server, gates, slow } = limited({ maxInFlight: 1, timeoutMs: 5000 });
  const tasks = enableTasks(server);
  server.tool("job", {}, (args, context) => tasks.start(context).then(() => slow(args, context)));
  const peer = peerOf(server, MODERN, { capabilities: CAPABILITIES });
  peer.ask("subscriptions/listen", { notifications: { promptsListChanged: true } });
  const { taskId } = (await peer.call("job")).result;
  await turn();
  vi.advanceTimersByTime(60_000);
  expect(textOf(await peer.call("quick"))).toBe("done");
  server.prompt("new", {}, () => "");
  gates[0].resolve("finished");
  await turn();
  expect(peer.notified("prompts/list_changed")).toHaveLength(1);
  expect(textOf((await peer.ask("tasks/get", { taskId })).result)).toBe("finished");
});

test("over HTTP a refusal has its status and Retry-After, and runs none of the author's middleware", async () => {
  vi.useRealTimers();
  const server = testServer();
  const seen = [];
  server.use((context, next) => seen.push(context.method) && next());
  server.tool("slow", {}, () => new Promise(() => {}));
  limit(server, { rate: { calls: 1, windowMs: 3_600_000 }, maxInFlight: 1 });
  const { modern } = await endpointOf(server, "fetch");
  await modern("tools/call", { name: "none" });
  const tooOften = await modern("tools/call", { name: "none" });
  expect([tooOften.status, Math.ceil(tooOften.headers.get("retry-after") / 60)]).toEqual([429, 60]);
  modern("tools/call", { name: "slow" });
  await until(() => seen.length === 2);
  const busy = await modern("tools/call", { name: "slow" });
  expect([busy.status, busy.headers.get("retry-after"), seen.length]).toEqual([503, "1", 2]);
});

test.each([{ maxInFlight: 0 }, { timeoutMs: 2 ** 31 }, { rate: {} }, { rate: { calls: 1, tools: { a: 0.5 } } }])(
  "%j is refused",
  (limits) => expect(() => limit(testServer(), limits)).toThrow("must be an integer"),
);

describe("a circuit breaker", () => {
  const failWith = (breaker, error = new Error("down")) =>
    breaker(() => Promise.reject(error)).catch((thrown) => thrown);

  test("opens after failures in a row, lets one call try, and closes when it succeeds", async () => {
    const breaker = circuitBreaker({ name: "Billing", failures: 2, resetMs: 10_000 });
    await failWith(breaker);
    await breaker(() => "fine");
    await failWith(breaker);
    expect((await failWith(breaker)).message).toBe("down");
    vi.advanceTimersByTime(3000);
    const refusal = await failWith(breaker);
    expect(refusal).toBeInstanceOf(ToolError);
    expect(refusal.message).toBe("Billing is failing, so it was not called. Retry in 7 s.");
    vi.advanceTimersByTime(7000);
    expect((await failWith(breaker)).message).toBe("down");
    expect((await failWith(breaker)).retryAfterMs).toBe(10_000);
    vi.advanceTimersByTime(10_000);
    const trial = deferred();
    const trying = breaker(() => trial.promise);
    expect(await failWith(breaker)).toBeInstanceOf(ToolError);
    trial.resolve("back");
    expect(await trying).toBe("back");
    expect(await breaker(() => "fine")).toBe("fine");
  });

  test("is not closed by work that began before it opened", async () => {
    const breaker = circuitBreaker({ name: "Billing", failures: 1 });
    const early = deferred();
    const straggler = breaker(() => early.promise);
    await failWith(breaker);
    early.resolve();
    await straggler;
    expect(await failWith(breaker)).toBeInstanceOf(ToolError);
  });

  test("counts a call that hit the time limit, but no cancellation and no ToolError", async () => {
    const breaker = circuitBreaker({ name: "Billing", failures: 1 });
    const { server } = limited({ timeoutMs: 1000 });
    server.tool("bill", {}, (_, { signal }) =>
      breaker(() => new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)))),
    );
    const peer = peerOf(server);
    await failWith(breaker, new ToolError("No such customer."));
    peer.ask("tools/call", { name: "bill" }, "first");
    peer.send(cancellation("first"));
    await turn();
    const hung = peer.call("bill");
    vi.advanceTimersByTime(1000);
    expect(textOf(await hung)).toContain("stopped at the limit");
    await turn();
    expect(textOf(await peer.call("bill"))).toContain("Billing is failing");
  });
});
