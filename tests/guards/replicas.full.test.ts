import { execFile } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { get } from "node:https";
import { join } from "node:path";
import { promisify } from "node:util";
import { createTaskSessionFromClient, resultFromTaskOutcome } from "@modelcontextprotocol/ext-tasks/client";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { CLIENTS, connectOfficial } from "../support/clients.ts";
import { linesOf, scratch } from "../support/files.ts";
import { node24, root } from "../support/paths.ts";
import { MODERN, request, textOf, until } from "../support/peer.ts";
import { startCluster, startRedis } from "./cluster.ts";
import { bearer, CAPABILITIES, callTool, openSocket, rpc } from "./support.ts";

vi.setConfig({ testTimeout: 300_000 });
const TOKEN = "a-token-that-is-long-enough";
const env = { BAREWIRE_TOKEN: TOKEN };
const yes = { action: "accept", content: { confirm: true, name: "Ann" } };
const times = (count) => Array.from({ length: count }, (_, index) => index);

async function taskWhen(url, taskId, status) {
  return until(async () => {
    const { result } = await rpc(url, TOKEN, "tasks/get", { taskId });
    return result?.status === status && result;
  });
}

describe("three replicas behind round-robin", () => {
  test.each(CLIENTS)("%s completes calls, questions, subscriptions and tasks", async (kind) => {
    const { url } = await startCluster({ env });
    const isModern = kind.endsWith("modern");
    const options = {
      headers: bearer(TOKEN),
      onElicit: () => yes,
      capabilities: { extensions: CAPABILITIES.extensions },
    };
    const client = await connectOfficial(kind, { url }, options);
    onTestFinished(() => client.close());
    const call = async (name) => (await client.callTool({ name, arguments: {} })).content[0].text;
    const served = new Set();
    for (const _ of times(6)) served.add(await call("wait"));
    expect(served.size).toBe(3);
    for (const _ of times(4))
      expect([await call("greet"), await call("careful")]).toEqual(["Hello, Ann!", "confirmed"]);

    const heard = [];
    client.fallbackNotificationHandler = ({ method, params }) => method.endsWith("/updated") && heard.push(params.uri);
    const uri = "news://today";
    await (isModern ? client.listen({ resourceSubscriptions: [uri] }) : client.subscribeResource({ uri }));
    const announcers = new Set();
    while (announcers.size < 3) {
      const before = heard.length;
      announcers.add(await call("announce"));
      await until(() => heard.length === before + 1);
    }

    // Tasks exist in the modern era alone. A legacy client calls the same tools, and waits.
    if (!isModern) {
      expect(await call("greet_later")).toBe("Hello, Ann!");
      for (const _ of times(3)) expect(await call("hang_up")).toMatch(/^[012]$/);
      return;
    }
    const methods = new Set();
    const session = createTaskSessionFromClient(client, {
      endpointId: "team",
      // The client cannot read a task result, so its Tasks package leaves the sending to the application.
      async rawDispatch({ method, params }) {
        methods.add(method);
        const { result, error } = await rpc(url, TOKEN, method, params);
        return error ? { kind: "error", error } : { kind: "result", result };
      },
      v2RequestFraming: {
        protocolVersion: MODERN,
        clientInfo: { name: "test", version: "1" },
        clientCapabilities: CAPABILITIES,
      },
      onInputRequest: async () => yes,
    });
    const { outcome } = await (await session.callTool("greet_later", {})).settle();
    expect(resultFromTaskOutcome(outcome).content[0].text).toBe("Hello, Ann!");
    expect([...methods]).toEqual(expect.arrayContaining(["tasks/get", "tasks/update"]));
    await session.close();
  });

  test.each(["2025-11-25", "2026-07-28"])("the official suite passes for %s", async (revision) => {
    const { url, accesses } = await startCluster({ module: `${root}examples/everything/server.ts` });
    const results = scratch("results");
    const suite = `${root}tests/outside/node_modules/.bin/conformance`;
    await promisify(execFile)(node24, [suite, "server", "--url", url, "--requirements", revision, "-o", results]);
    const checks = readdirSync(results).flatMap((each) => JSON.parse(readFileSync(join(results, each, "checks.json"))));
    expect(checks.filter(({ status }) => status === "FAILURE" || status === "WARNING")).toEqual([]);
    expect(checks.filter(({ status }) => status === "SUCCESS").length).toBeGreaterThan(80);
    expect(new Set(accesses().map(({ port }) => port)).size).toBe(3);
  });

  test("the rate limit, a used confirmation, a task and an ended session are known to all", async () => {
    const { url, tls, replicas } = await startCluster({ env, flags: ["--rate-limit", "10"] });
    const calls = await Promise.all(times(30).map(() => callTool(url, TOKEN, "whoami")));
    expect(calls.filter(({ status }) => status === 200)).toHaveLength(10);
    expect(calls.filter(({ status }) => status === 429)).toHaveLength(20);

    const { requestState } = (await callTool(url, TOKEN, "careful")).result;
    const again = { requestState, inputResponses: { "barewire/confirm": yes } };
    const uses = await Promise.all(replicas.map((each) => callTool(each.url, TOKEN, "careful", {}, again)));
    expect(uses.map(textOf).filter((text) => text === "confirmed")).toHaveLength(1);
    expect(uses.map(textOf).filter((text) => text.includes("has been used"))).toHaveLength(2);

    const { taskId } = (await callTool(replicas[0].url, TOKEN, "job", { ms: 600_000 })).result;
    await rpc(replicas[1].url, TOKEN, "tasks/cancel", { taskId });
    await taskWhen(replicas[2].url, taskId, "cancelled");

    const client = await connectOfficial("sdk 1.x", { url }, { headers: bearer(TOKEN) });
    const headers = { ...bearer(TOKEN), "mcp-session-id": client.transport.sessionId };
    await client.transport.terminateSession();
    await client.close();
    for (const each of replicas) expect((await fetch(each.url, { headers })).status).toBe(404);

    const socket = await openSocket(url, bearer(TOKEN));
    socket.send(request(1, "tools/call", { name: "staff" }));
    expect(textOf(await socket.next())).toBe("staff");
    socket.leave();
    const [overTls] = await once(get({ ...tls, path: "/health", agent: false }), "response");
    expect(overTls.resume().statusCode).toBe(200);
  });

  /** Calls without pause on 24 connections, in both eras, until it is stopped. */
  function startLoad(url) {
    const outcomes = [];
    let going = true;
    async function legacy(args) {
      const body = JSON.stringify(request(1, "tools/call", { name: "wait", arguments: args }));
      const headers = { "content-type": "application/json", ...bearer(TOKEN) };
      const response = await fetch(url, { method: "POST", headers, body });
      return { status: response.status, ...(response.ok ? await response.json() : { text: await response.text() }) };
    }
    const lanes = times(24).map(async (lane) => {
      const args = { ms: lane < 12 ? 0 : lane * 10 };
      while (going) outcomes.push(await (lane % 2 ? legacy(args) : callTool(url, TOKEN, "wait", args)));
    });
    /** Resolves once each of these replicas has answered 50 more calls. */
    function answeredBy(...replicas) {
      const from = outcomes.length;
      const countOf = (replica) =>
        outcomes.slice(from).filter((each) => each.result && textOf(each) === `${replica}`).length;
      return until(() => replicas.every((replica) => countOf(replica) >= 50));
    }
    async function stop() {
      going = false;
      await Promise.all(lanes);
      return { total: outcomes.length, failed: outcomes.filter(({ result }) => !result || result.isError) };
    }
    return { answeredBy, stop };
  }

  test("a rolling restart under load loses no call and no task, and each call ran once", async () => {
    const audit = scratch("audit.jsonl");
    const { url, replicas, startReplica } = await startCluster({
      env,
      flags: ["--rate-limit", "off", "--audit", audit],
    });
    const load = startLoad(url);
    for (const index of [0, 1, 2, 0, 1, 2]) {
      await load.answeredBy(0, 1, 2);
      const { taskId } = (await callTool(replicas[index].url, TOKEN, "job", { ms: 1000 })).result;
      expect(await replicas[index].stop()).toBe(0);
      expect((await rpc(url, TOKEN, "tasks/get", { taskId })).result.status).toBe("completed");
      replicas[index] = await startReplica(index);
    }
    await load.answeredBy(0, 1, 2);
    const { total, failed } = await load.stop();
    expect(failed).toEqual([]);
    expect(linesOf(audit).filter(({ name, outcome }) => name === "wait" && outcome === "ok")).toHaveLength(total);
    console.log(`${total} calls through six restarts`);
  });

  test("after kill -9 of one replica only its own calls fail, and a poll of its task says so", async () => {
    const { url, replicas, ports, accesses } = await startCluster({ env, flags: ["--rate-limit", "off"] });
    const start = async ({ url: direct }) => (await callTool(direct, TOKEN, "job", { ms: 600_000 })).result.taskId;
    const [doomed, spared] = [await start(replicas[0]), await start(replicas[1])];
    const load = startLoad(url);
    await load.answeredBy(0, 1, 2);
    const long = [];
    while (!replicas[0].stderr().includes("began")) {
      long.push(callTool(url, TOKEN, "wait", { ms: 5000, mark: `${long.length}.` }));
      await until(() => replicas.some(({ stderr }) => stderr().includes(`began ${long.length - 1}.`)));
    }
    await replicas[0].stop("SIGKILL");
    const silence = await until(async () => (await rpc(url, TOKEN, "tasks/get", { taskId: doomed })).error);
    expect(silence).toMatchObject({ code: -32603, message: expect.stringContaining("has stopped") });
    await load.answeredBy(1, 2);
    const { total, failed } = await load.stop();
    failed.push(...(await Promise.all(long)).filter(({ status }) => status !== 200));
    expect(failed.length).toBeGreaterThan(0);
    expect(failed.length).toBeLessThan(total / 4);
    await until(() => accesses().filter(({ status }) => status !== 200).length >= failed.length);
    expect(accesses().filter(({ status }) => status !== 200)).toEqual(
      failed.map(() => ({ status: 502, port: ports[0] })),
    );
    expect((await rpc(url, TOKEN, "tasks/get", { taskId: spared })).result.status).toBe("working");
    console.log(`${failed.length} of ${total} calls failed, all on the killed replica`);
  });

  test("while Redis is down, what needs it says so and plain calls go on; then it all recovers", async () => {
    const { url, redis, replicas } = await startCluster({ env, flags: ["--rate-limit", "1000"] });
    const client = await connectOfficial("sdk 1.x", { url }, { headers: bearer(TOKEN), onElicit: () => yes });
    onTestFinished(() => client.close());
    await redis.stop();
    for (const _ of times(3)) {
      expect(textOf(await callTool(url, TOKEN, "whoami"))).toBe("token:shared");
      expect((await client.callTool({ name: "whoami" })).content[0].text).toBe("token:shared");
      for (const name of ["job", "careful"]) {
        expect(await callTool(url, TOKEN, name)).toMatchObject({
          status: 503,
          error: { message: expect.stringContaining("Redis, which is unavailable. Retry in 1 s.") },
        });
      }
    }
    await startRedis(redis.port);
    for (const { stderr } of replicas) {
      await until(() => stderr().includes(`${redis.port} is back`));
      expect(stderr().match(/is unavailable/g), stderr()).toHaveLength(1);
      expect(stderr()).not.toContain("hunter2");
    }
    await taskWhen(url, (await callTool(url, TOKEN, "job")).result.taskId, "completed");
    for (const _ of times(3)) expect((await client.callTool({ name: "greet" })).content[0].text).toBe("Hello, Ann!");
  });
});
