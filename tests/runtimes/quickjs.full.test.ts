import { writeFileSync } from "node:fs";
import { connect } from "barewire/testing";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { root } from "../support/paths.ts";
import { testCorpus } from "./corpus.ts";
import { bundle, stageExamples } from "./hosts.ts";
import { inQuickJs } from "./quickjs.ts";

const { folder, remove } = stageExamples();
afterAll(remove);
writeFileSync(`${folder}guest.js`, 'import { buildServer } from "./server.js"; globalThis.build = buildServer;');
const fixtureScript = await bundle(`${folder}guest.js`, "iife");
const featureScript = await bundle(`${root}tests/runtimes/quickjs-features.js`, "iife");

async function start(script, supplied) {
  const guest = await inQuickJs(script, supplied);
  onTestFinished(guest.dispose);
  return guest;
}

test("the engine is bare", async () => {
  const { run } = await start(fixtureScript);
  const names = [
    "TextDecoder",
    "TextEncoder",
    "AbortController",
    "setTimeout",
    "queueMicrotask",
    "crypto",
    "btoa",
    "URL",
    "console",
  ];
  expect(names.filter((name) => run(`typeof ${name}`) !== "undefined")).toEqual([]);
});

test("the engine has less than 4 MB", async () => {
  const { run } = await start(fixtureScript);
  expect(() => run("Array.from({ length: 40 }, () => new ArrayBuffer(100_000)).length")).toThrow("out of memory");
});

/** A fixture gets only what the manual says that its features need. */
function needsOf({ steps, revision }) {
  const uses = (pattern) => steps.some(({ body }) => pattern.test(JSON.stringify(body) ?? ""));
  const modern = revision === "2026-07-28";
  return [
    ...(uses(/"blob"/) ? ["btoa"] : []),
    ...(uses(/"requestState"/) ? ["sign"] : []),
    ...(!modern && uses(/elicitation\/create|sampling\/createMessage|roots\/list"/) ? ["timers"] : []),
    ...(uses(/"taskId"/) ? ["timers", "randomUUID"] : []),
  ];
}

describe("the corpus", () => {
  testCorpus("memory", async (fixture) => {
    const guest = await start(fixtureScript, needsOf(fixture));
    return {
      connect(send) {
        const connection = guest.connect(send);
        function receive(text) {
          // This tool builds an 11 MiB text, so the limit is lifted for that one call. Another test has it meet the limit.
          if (text.includes('"name":"flood"')) guest.unconfined(() => connection.receive(text));
          else connection.receive(text);
        }
        return { ...connection, receive };
      },
    };
  });
});

const call = (client, name) => client.request("tools/call", { name, arguments: {} });

test("a tool that runs out of memory fails alone", async () => {
  const guest = await start(fixtureScript);
  const client = await connect(guest);
  expect(await call(client, "flood")).toMatchObject({ isError: true });
  expect(guest.errors).toEqual([expect.stringContaining("out of memory")]);
  expect(await call(client, "release")).toMatchObject({ content: [{ text: "Done." }] });
});

const elicit = () => ({ action: "accept", content: { confirm: true } });
const tasks = { extensions: { "io.modelcontextprotocol/tasks": {} } };
const tool = (name) => async (client) => (await call(client, name)).content[0].text;
const bytes = async (client) => (await client.request("resources/read", { uri: "data://bytes" })).contents[0].blob;

describe.each([
  { feature: "context.signal", needs: { AbortController: "AbortController" }, use: tool("signal") },
  { feature: "a legacy question", needs: { timers: "setTimeout" }, use: tool("confirm"), revision: "legacy" },
  { feature: "a modern question", needs: { sign: "crypto" }, use: tool("confirm") },
  { feature: "a resource of bytes", needs: { btoa: "btoa" }, use: bytes, gives: "R0lG" },
  { feature: "a task", needs: { randomUUID: "crypto", timers: "set(Timeout|Interval)" }, use: tool("task") },
])("$feature", ({ needs, use, revision, gives = "Done." }) => {
  async function attempt(supplied) {
    const guest = await start(featureScript, supplied);
    const client = await connect(guest, { revision, elicit, capabilities: tasks });
    const outcome = await use(client).catch((error) => error);
    expect(await tool("plain")(client)).toBe("Done.");
    return { outcome, errors: guest.errors };
  }

  test("works when the host supplies what it needs", async () => {
    expect(await attempt(Object.keys(needs))).toEqual({ outcome: gives, errors: [] });
  });

  test.each(Object.entries(needs))("without %s, is an error that names it", async (missing, name) => {
    const { outcome, errors } = await attempt(Object.keys(needs).filter((each) => each !== missing));
    expect(outcome).not.toBe(gives);
    expect(errors).toEqual([expect.stringMatching(new RegExp(`This host has no ${name}, which .* needs`))]);
  });
});

test("an exception is answered on a host that has neither a console nor onError", async () => {
  const client = await connect(await start(`delete options.onError;${featureScript}`));
  expect(await call(client, "crash")).toMatchObject({ isError: true });
});
