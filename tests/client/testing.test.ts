import { RpcError } from "barewire";
import { connect, httpTarget, ReplayError, replay, stdioTarget, webSocketTarget } from "barewire/testing";
import { describe, expect, test } from "vitest";
import { createFixtureServer } from "../../fixtures/server.mjs";
import { withServer } from "../conformance/corpus.ts";
import { linesOf } from "../support/files.ts";
import { root } from "../support/paths.ts";
import { elicit, request, result, scripted, transcriptFile } from "../transcript/support.ts";

const textOf = ({ content }) => content[0].text;
const tasks = { extensions: { "io.modelcontextprotocol/tasks": {} } };

describe.each(["memory", "http", "ws"])("the client over %s", (transport) => {
  const using = (options, use) =>
    withServer(transport, async (server) => {
      const client = await connect(server, options);
      await use(client).finally(() => client.close());
    });

  describe.each(["modern", "legacy"])("in the %s era", (revision) => {
    test("pages, calls, reads and gets", () =>
      using({ revision }, async (client) => {
        expect([client.era, client.serverInfo.name]).toEqual([revision, "fixtures"]);
        // Before any list, so over HTTP the client must find out for itself that region goes in a header.
        expect(textOf(await client.callTool("echo", { text: "Hi", region: " 上海" }))).toBe("Hi");
        expect((await client.list("tools")).map(({ name }) => name)).toEqual(expect.arrayContaining(["add", "change"]));
        expect((await client.readResource("note://n/%E6%BC%A2")).contents[0].text).toBe('{"id":"漢"}');
        expect((await client.getPrompt("report", { month: "May" })).messages[0].content.text).toBe("Analyse May.");
        const error = await client.callTool("nothing").catch((thrown) => thrown);
        expect([error instanceof RpcError, error.code]).toEqual([true, -32602]);
      }));

    test("hears progress and logs, and answers questions", async () => {
      const heard = [];
      const onNotification = ({ params }) => params.level && heard.push(params.data);
      const roots = () => ({ roots: [{ uri: "file:///a" }] });
      const sample = () => ({ role: "assistant", model: "m", content: { type: "text", text: "Red" } });
      await using({ revision, logLevel: "debug", onNotification, elicit, roots, sample }, async (client) => {
        await client.callTool("count", {}, { onProgress: ({ progress }) => heard.push(progress) });
        expect(heard).toEqual(["Starting.", 1, "Halfway.", 2]);
        expect(textOf(await client.callTool("archive", { project: "p" }))).toBe("Archived p in cold.");
        expect(textOf(await client.callTool("consult"))).toBe("Red for file:///a");
      });
    });

    test("cancels", async () => {
      const events = [];
      await using({ revision, onEvent: (event) => events.push(event) }, async (client) => {
        const controller = new AbortController();
        const onProgress = () => controller.abort(new Error("Enough."));
        await expect(client.callTool("wait", {}, { signal: controller.signal, onProgress })).rejects.toThrow("Enough.");
      });
      const sign = transport === "http" && revision === "modern" ? "end" : "notifications/cancelled";
      expect(
        events.filter(({ from }) => from === "client").map(({ kind, message }) => message?.method ?? kind),
      ).toContain(sign);
    });
  });

  test("follows a task through its question, and cancels one", () =>
    using({ capabilities: tasks, elicit }, async (client) => {
      expect(textOf(await client.callTool("survey"))).toBe("You chose blue.");
      const controller = new AbortController();
      let taskId;
      const onTask = (task) => {
        taskId = task.taskId;
        controller.abort();
      };
      await expect(client.callTool("export", {}, { signal: controller.signal, onTask })).rejects.toThrow("aborted");
      expect(await client.request("tasks/get", { taskId })).toMatchObject({ status: "cancelled" });
    }));
});

test("the client gives up on pages and rounds that never end, and on silence", async () => {
  const endless = { supportedVersions: ["2026-07-28"], nextCursor: "again" };
  const asking = { resultType: "input_required", inputRequests: { q: { method: "roots/list" } } };
  const server = scripted(
    ({ id, method }, send) => method !== "quiet" && send(result(id, method === "tools/call" ? asking : endless)),
  );
  const client = await connect(server, { roots: () => ({ roots: [] }) });
  await expect(client.list("tools")).rejects.toThrow("its pages never end");
  await expect(client.callTool("t")).rejects.toThrow("still wants input after 100 rounds");
  await expect(client.request("quiet", {}, { timeoutMs: 10 })).rejects.toThrow("did not answer within 0.01 s");
});

test("replay rejects with the report when the server has changed", async () => {
  const server = createFixtureServer({ instructions: "New." });
  const error = await replay(`${root}fixtures/2025-06-18/lifecycle.jsonl`, server).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(ReplayError);
  expect(error.message).toMatch(/lifecycle.jsonl:3: .*\n\s+result.instructions: expected "Each tool.*, got "New."/);
});

test("replay applies the rules, even where the transcript agrees with the server", async () => {
  const reply = { id: 1, result: {} };
  const file = transcriptFile([{ client: request(1, "ping") }, { server: reply }]);
  const { suite } = await replay(
    file,
    scripted((_, send) => send(reply)),
  ).catch((thrown) => thrown);
  expect(suite.outcomes.filter(({ status }) => status === "failed").map(({ id }) => id)).toEqual(["envelope"]);
});

test("an update over HTTP keeps a response's head first when it becomes a stream", async () => {
  const params = { name: "count", _meta: { progressToken: 1 } };
  const http = { status: 200, headers: { "content-type": "application/json" } };
  const lines = [{ client: request(1, "tools/call", params) }, { server: { id: 1 }, http }];
  const file = transcriptFile(lines, { transport: "http" });
  await withServer("http", async (server) => {
    await replay(file, server, { update: true });
    await replay(file, server);
  });
  const [, , first, ...rest] = linesOf(file);
  expect(first.http.headers).toEqual({ "content-type": "text/event-stream" });
  expect([rest.some((line) => line.http), textOf(rest.at(-1).server.result)]).toEqual([false, "Counted."]);
});

test("a server that answers the probe only after initialize has been sent is still found to be modern", async () => {
  const slow = {
    connect(send) {
      const connection = createFixtureServer().connect(send);
      let held = [];
      const receive = (text) => {
        if (!held) return connection.receive(text);
        if (held.push(text) < 2) return;
        for (const each of held) connection.receive(each);
        held = undefined;
      };
      return { receive, close: () => connection.close() };
    },
  };
  expect((await connect(slow)).era).toBe("modern");
});

test("a misspelt option is refused by name", async () => {
  await expect(connect(createFixtureServer(), { timeout: 1 })).rejects.toThrow('no option "timeout"');
  expect(() => httpTarget("http://127.0.0.1/", { header: {} })).toThrow('no option "header"');
  expect(() => webSocketTarget("ws://127.0.0.1/", { header: {} })).toThrow('no option "header"');
  expect(() => stdioTarget(["node"], { stderr: "pipe" })).toThrow('no option "stderr"');
});

test("a recording of nothing does not pass", async () => {
  const file = transcriptFile([{ end: "client" }, { end: "server", code: 0 }]);
  await expect(replay(file, createFixtureServer())).rejects.toThrow("is without any message");
});

test.each([undefined, "node server.js", { default: {} }])(
  "%j is no server, and connect says what is",
  async (given) => {
    await expect(connect(given)).rejects.toThrow("Pass a server from createServer");
  },
);
