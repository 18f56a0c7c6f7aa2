import { Refusal } from "barewire";
import { afterEach, describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { CAN_ANSWER, cancellation, MODERN, peerOf, testServer, textOf, turn, until } from "../support/peer.ts";

const Name = z.object({ name: z.string().min(2) });
const accept = (content) => ({ action: "accept", content });
const yes = accept({ confirm: true });
const SECRET = "s".repeat(32);

function asking(definition, options) {
  const server = testServer(options);
  const runs = [];
  server.tool("t", definition, (_, { answer }) => {
    runs.push(answer);
    return JSON.stringify(answer) ?? "ran";
  });
  const peer = (version, answer, more) => peerOf(server, version, { capabilities: CAN_ANSWER, answer, ...more });
  return { server, runs, peer };
}
const askName = (_, client) => client.form("name", "Name?", Name);

afterEach(() => vi.useRealTimers());

describe.each(["2025-11-25", MODERN])("under %s", (version) => {
  const run = (setup, answer) => setup.peer(version, answer).complete("tools/call", { name: "t" });

  test("every kind of question is answered, and then the handler runs once", async () => {
    const setup = asking({
      async ask(_, client) {
        const [{ name }, roots] = await Promise.all([client.form("name", "Name?", Name), client.roots("roots")]);
        await client.url("link", "Sign in", "https://example.com");
        const { content } = await client.sample("__proto__", {
          messages: [{ role: "user", content: { type: "text", text: name } }],
          maxTokens: 9,
        });
        return [name, roots[0].uri, content.text];
      },
    });
    const asked = [];
    await run(setup, ({ method, params }) => {
      asked.push(`${method} ${params.mode} ${typeof params.elicitationId}`);
      if (method === "roots/list") return { roots: [{ uri: "file:///r" }] };
      if (method === "elicitation/create") return accept({ name: "Ada" });
      return {
        role: "assistant",
        model: "m",
        content: { type: "text", text: `Hi ${params.messages[0].content.text}` },
      };
    });
    expect(setup.runs).toEqual([["Ada", "file:///r", "Hi Ada"]]);
    expect(asked).toHaveLength(4);
    expect(asked[2]).toBe(`elicitation/create url ${version === MODERN ? "undefined" : "string"}`);
  });

  test.each([
    { action: "decline" },
    { action: "cancel", content: { name: "Ada" } },
    accept({ name: "A" }),
    accept(),
    { action: "yes" },
    {},
    null,
  ])("the answer %j never lets the handler run", async (answer) => {
    const setup = asking({ ask: askName });
    const response = await run(setup, () => answer);
    expect(response.error?.code ?? response.result.isError).toBeTruthy();
    expect([setup.runs, setup.server.logged]).toEqual([[], []]);
  });

  test("a refusal can be handled", async () => {
    const setup = asking({
      ask: (_, client) => askName(_, client).catch((error) => error instanceof Refusal && error.action),
    });
    await run(setup, () => ({ action: "decline" }));
    expect(setup.runs).toEqual(["decline"]);
  });

  test("a question that is never awaited still holds the handler back", async () => {
    const setup = asking({
      ask: (_, client) => ({ forgotten: askName(_, client), other: client.form("b", "B?", Name) }),
    });
    expect(textOf(await run(setup, () => ({ action: "decline" })))).toContain("declined");
    expect(setup.runs).toEqual([]);
  });

  test("prompts and resources ask too", async () => {
    const { server, peer } = asking({});
    server.prompt("p", { ask: askName }, (_, { answer }) => answer.name);
    server.resource(
      "a://b",
      { ask: askName, cache: { ttlMs: 9, cacheScope: "public" } },
      (_, { answer }) => answer.name,
    );
    const client = peer(version, () => accept({ name: "Ada" }));
    expect((await client.complete("prompts/get", { name: "p" })).result.messages[0].content.text).toBe("Ada");
    const {
      contents,
      ttlMs = 0,
      cacheScope = "private",
    } = (await client.complete("resources/read", { uri: "a://b" })).result;
    expect([contents[0].text, ttlMs, cacheScope]).toEqual(["Ada", 0, "private"]);
  });

  test.each([
    [yes, 1],
    [accept({ confirm: false }), 0],
    [accept({ confirm: "true" }), 0],
    [accept({}), 0],
    [{ action: "cancel" }, 0],
  ])("confirm with %j runs the tool %i times", async (answer, times) => {
    const setup = asking({ confirm: () => "Sure?" });
    await run(setup, () => answer);
    expect(setup.runs).toHaveLength(times);
  });

  test.each([{}, { elicitation: { url: {} } }])(
    "a client with the capabilities %j is not asked, and nothing runs",
    async (capabilities) => {
      const setup = asking({ confirm: "Sure?" });
      const peer = setup.peer(version, undefined, { capabilities });
      const error = { code: -32021, data: { requiredCapabilities: { elicitation: { form: {} } } } };
      expect(await peer.call("t")).toMatchObject(version === MODERN ? { error } : { result: { isError: true } });
      expect([setup.runs.length, peer.received.length]).toEqual([0, 1]);
    },
  );
});

describe("requestState", () => {
  const retry = (peer, { result }, answer, args = {}, change = {}) => {
    const inputResponses = Object.fromEntries(Object.keys(result.inputRequests).map((key) => [key, answer]));
    return peer.call("t", args, { inputResponses, requestState: result.requestState, ...change });
  };

  test("questions started together share a round", async () => {
    const { peer } = asking({ ask: (_, client) => Promise.all([askName(_, client), client.roots("roots")]) });
    expect(Object.keys((await peer(MODERN).call("t")).result.inputRequests)).toEqual(["name", "roots"]);
  });

  test("is refused when changed, expired, or brought by another caller, call or server", async () => {
    const setup = asking({ ask: askName });
    const peer = setup.peer(MODERN);
    const first = await peer.call("t", { a: 1, b: 2 });
    const { requestState } = first.result;
    const answer = accept({ name: "Ada" });
    const stranger = setup.peer(MODERN, undefined, { caller: { id: "other", scopes: "all" } });
    const changed = [`${requestState}x`, requestState.replace(/\d/, "9"), requestState.slice(0, -1), "", 7];
    const attempts = [
      ...changed.map((state) => retry(peer, first, answer, { a: 1, b: 2 }, { requestState: state })),
      retry(peer, first, answer, { a: 1, b: 3 }),
      retry(stranger, first, answer, { a: 1, b: 2 }),
      retry(asking({ ask: askName }).peer(MODERN), first, answer, { a: 1, b: 2 }),
    ];
    for (const attempt of attempts) expect((await attempt).error.code).toBe(-32602);
    expect(setup.runs).toEqual([]);
    expect(textOf(await retry(peer, first, answer, { b: 2, a: 1 }))).toContain("Ada");
    vi.setSystemTime(Date.now() + 601_000);
    expect((await retry(peer, first, answer, { a: 1, b: 2 })).error.message).toContain("expired");
  });

  test("is good on any server with the same secret", async () => {
    const [one, two] = [1, 2].map(() => asking({ ask: askName }, { secret: SECRET }).peer(MODERN));
    expect(textOf(await retry(two, await one.call("t"), accept({ name: "Ada" })))).toContain("Ada");
  });

  test("an answer counts only for the question that was shown", async () => {
    let files = 3;
    const setup = asking({ ask: (_, client) => client.form("name", `Name the ${files} files?`, Name) });
    const peer = setup.peer(MODERN);
    const first = await peer.call("t");
    files = 5;
    const again = await retry(peer, first, accept({ name: "Ada" }));
    expect(again.result.inputRequests.name.params.message).toBe("Name the 5 files?");
    await retry(peer, again, accept({ name: "Bob" }));
    expect(setup.runs).toEqual([{ name: "Bob" }]);
  });

  test("one yes runs a tool once, however often and wherever it is sent", async () => {
    const [setup, replica] = [1, 2].map(() => asking({ confirm: "Sure?" }, { secret: SECRET }));
    const peer = setup.peer(MODERN);
    const first = await peer.call("t");
    const responses = await Promise.all([1, 2, 3].map(() => retry(peer, first, yes)));
    expect(responses.map(({ result }) => result.isError ?? false).sort()).toEqual([false, true, true]);
    expect((await retry(replica.peer(MODERN), first, yes)).result.resultType).toBe("input_required");
    expect((await retry(peer, first, yes, {}, { requestState: undefined })).result.resultType).toBe("input_required");
    expect([setup.runs.length, replica.runs.length]).toEqual([1, 0]);
  });

  test("a yes is for the words that were shown, and a no cannot be taken back", async () => {
    let rows = 3;
    const setup = asking({ confirm: () => `Delete ${rows} rows?` });
    const peer = setup.peer(MODERN);
    const first = await peer.call("t");
    rows = 3000;
    const second = await retry(peer, first, yes);
    expect(Object.values(second.result.inputRequests)[0].params.message).toBe("Delete 3000 rows?");
    await retry(peer, second, { action: "decline" });
    await retry(peer, second, yes);
    expect(setup.runs).toEqual([]);
  });
});

describe("a legacy question", () => {
  async function open(options) {
    const setup = asking({ ask: askName }, options);
    const peer = setup.peer("2025-06-18");
    const response = peer.call("t");
    return { ...setup, peer, response, question: await until(() => peer.received[0]) };
  }

  test("is withdrawn when its time runs out", async () => {
    const { peer, response, question } = await open({ answerTimeoutMs: 1 });
    expect(textOf(await response)).toContain("not answered");
    expect(peer.notified("cancelled")).toEqual([{ requestId: question.id }]);
  });

  test("is withdrawn with its call, and a late answer runs nothing", async () => {
    const { peer, question, runs } = await open();
    peer.send(cancellation(1));
    peer.send({ jsonrpc: "2.0", id: question.id, result: accept({ name: "Ada" }) });
    await turn();
    expect(peer.received.slice(1)).toEqual([cancellation(question.id)]);
    expect(runs).toEqual([]);
  });

  test("fails its call when the client sends an error, or its input ends", async () => {
    const [failed, left] = [await open(), await open()];
    failed.peer.send({ jsonrpc: "2.0", id: failed.question.id, error: { code: -1, message: "No display" } });
    await left.peer.connection.drain();
    expect(textOf(await failed.response)).toContain("No display");
    expect(textOf(await left.response)).toContain("has left");
  });

  test("has only the form keywords of its revision", async () => {
    const Form = z.object({ mail: z.email().default("a@b.co"), id: z.uuid(), on: z.boolean().default(true) });
    const peer = asking({ ask: (_, client) => client.form("f", "?", Form) }).peer("2025-06-18");
    peer.call("t");
    expect((await until(() => peer.received[0])).params.requestedSchema).toEqual({
      type: "object",
      properties: {
        mail: { type: "string", format: "email" },
        id: { type: "string" },
        on: { type: "boolean", default: true },
      },
      required: ["id"],
    });
  });

  test("is not put in a revision that has no forms", async () => {
    expect(textOf(await asking({ ask: askName }).peer("2025-03-26").call("t"))).toContain("cannot be asked");
  });
});

test.each([
  [[{ type: "tool_result", toolUseId: "u", content: [] }], "input_required"],
  [[{ type: "tool_result", toolUseId: "other", content: [] }], "complete"],
  [
    [
      { type: "tool_result", toolUseId: "u", content: [] },
      { type: "text", text: "more" },
    ],
    "complete",
  ],
])("sampling goes out only if each tool use has just its result: %j", async (content, resultType) => {
  const messages = [
    { role: "assistant", content: { type: "tool_use", id: "u", name: "n", input: {} } },
    { role: "user", content },
  ];
  const setup = asking({ ask: (_, client) => client.sample("s", { messages, maxTokens: 1 }) });
  const { result } = await setup.peer(MODERN, undefined, { capabilities: { sampling: { tools: {} } } }).call("t");
  expect([result.resultType, setup.server.logged.length]).toEqual([resultType, resultType === "complete" ? 1 : 0]);
});
