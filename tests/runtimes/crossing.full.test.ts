// What crosses from one request to another. A Worker ties each timer and all I/O to the request that began it.
import { connect, httpTarget } from "barewire/testing";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { networkHosts, stageExamples } from "./hosts.ts";

const { folder, remove } = stageExamples('export { buildServer } from "../../crossing-server.js";');
afterAll(remove);

const elicit = () => ({ action: "accept", content: { confirm: true } });
const call = async (client, name, params, options) =>
  (await client.request("tools/call", { name, arguments: {}, ...params }, options)).content[0].text;
const patiently = { timeout: 30_000 };

describe.each(networkHosts)("$host", ({ start }) => {
  let serving;
  beforeAll(async () => {
    serving = await start(folder);
    return serving.stop;
  });

  async function open(options) {
    const client = await connect(httpTarget(serving.url), { timeoutMs: patiently.timeout, ...options });
    onTestFinished(() => client.close());
    return client;
  }

  describe.each(["legacy", "modern"])("%s", (revision) => {
    test("a handler can use a timer after an answer that came in another request", async () => {
      expect(await call(await open({ revision, elicit }), "confirm")).toBe("Done.");
    });

    test("a cancellation aborts the signal", async () => {
      const client = await open({ revision });
      const controller = new AbortController();
      const options = { signal: controller.signal, onProgress: () => controller.abort() };
      await expect(call(client, "hold", { _meta: { label: revision } }, options)).rejects.toThrow(/abort/i);
      await expect.poll(() => call(client, "aborted"), patiently).toContain(revision);
    });
  });

  test("a change made in one request reaches a listener in another, and so does the next", async () => {
    const heard = [];
    const client = await open({ onNotification: ({ method }) => heard.push(method.split("/").at(-1)) });
    const notifications = { resourceSubscriptions: ["note://watched"] };
    client.send("subscriptions/listen", { notifications });
    for (const expected of ["acknowledged", "acknowledged updated"]) {
      await expect.poll(() => heard.join(" "), patiently).toBe(expected);
      expect(await call(client, "touch")).toBe("Done.");
    }
    await expect.poll(() => heard.join(" "), patiently).toBe("acknowledged updated updated");
  });

  test("a task goes on after its request has ended", async () => {
    const client = await open({ capabilities: { extensions: { "io.modelcontextprotocol/tasks": {} } } });
    expect(await call(client, "job", {}, { signal: AbortSignal.timeout(patiently.timeout) })).toBe("Done.");
  });
});
