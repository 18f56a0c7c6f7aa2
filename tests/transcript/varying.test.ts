// A recording passes against the server that made it, whatever varies, and fails against one that has changed.
import { randomBytes, randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { createServer, ToolError } from "barewire";
import { replay } from "barewire/testing";
import { afterEach, describe, expect, test, vi } from "vitest";
import * as z from "zod";
import { notification, recordInMemory, request, result, scripted, transcriptFile } from "./support.ts";

afterEach(() => vi.useRealTimers());

const json = (value) => ({ content: [{ type: "text", text: JSON.stringify(value) }], structuredContent: value });
const failure = (file, server, options?) =>
  replay(file, server, options).then(
    () => "passed",
    ({ message }) => message,
  );
const nextMonth = () => vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 30 * 86_400_000 + 12_345_678 });

function saying(say, version = "1") {
  const server = createServer({ name: "s", version });
  server.tool("say", { input: z.looseObject({}) }, say);
  return server;
}
const recordSaying = (say, args?) => recordInMemory(saying(say), (client) => client.callTool("say", args));

test.each(["modern", "legacy"])("a new version number is no difference, in the %s era", async (revision) => {
  const file = await recordInMemory(
    saying(() => "hi"),
    (client) => client.callTool("say"),
    { revision },
  );
  await replay(
    file,
    saying(() => "hi", "2"),
  );
  const versionOfThing = await recordSaying(() => json({ serverInfo: { version: "1" } }));
  expect(
    await failure(
      versionOfThing,
      saying(() => json({ serverInfo: { version: "2" } })),
    ),
  ).toContain("differs");
});

describe("times", () => {
  test.each([
    ["ISO", () => `At ${new Date().toISOString()}.`],
    ["SQL", () => `${new Date().toISOString().replace("T", " ").slice(0, 19)} it was`],
    ["today", () => `Today is ${new Date().toISOString().slice(0, 10)}`],
    ["two with spaces", () => `${new Date()} ${new Date().toUTCString()}`],
    ["locale", () => `${new Date().toLocaleString("en-US")}; ${new Date().toLocaleTimeString("en-US")}`],
    ["numbers", () => json({ ms: Date.now(), seconds: Date.now() / 1000, id: `n-${Date.now()}` })],
    ["an expiry", () => json({ expires: new Date(Date.now() + 3_600_000) })],
    [
      "in a blob",
      () => ({
        content: [{ type: "resource", resource: { uri: "a:b", blob: btoa(`at ${new Date().toISOString()}`) } }],
      }),
    ],
  ])("the present replays a month later: %s", async (_, say) => {
    const file = await recordSaying(say);
    nextMonth();
    await replay(file, saying(say));
  });

  test.each([
    ["a date that is data", () => "2020-01-01T00:00:00Z", () => "2020-01-02T00:00:00Z"],
    ["the format", () => new Date().toISOString(), () => new Date().toUTCString()],
    ["the unit", () => json({ at: Date.now() }), () => json({ at: Math.floor(Date.now() / 1000) })],
    ["a clock stuck at zero", () => `At ${new Date().toISOString()}.`, () => `At ${new Date(0).toISOString()}.`],
    ["no time at all", () => `At ${new Date().toISOString()}.`, () => "At Invalid Date."],
    ["the words around it", () => `Paid at ${new Date().toISOString()}`, () => `Owed at ${new Date().toISOString()}`],
  ])("a real change is caught: %s", async (_, before, after) => {
    expect(await failure(await recordSaying(before), saying(after))).toContain("differs");
  });

  test("one that the client sent must come back exactly", async () => {
    const args = { at: new Date().toISOString(), id: randomUUID() };
    const file = await recordSaying(json, args);
    await replay(file, saying(json));
    for (const change of [{ at: new Date(Date.now() + 5000) }, { id: randomUUID() }])
      expect(
        await failure(
          file,
          saying((given) => json({ ...given, ...change })),
        ),
      ).toContain("differs");
  });
});

function notes(newId, { greeting = "Made", read = (text) => text } = {}) {
  const [server, stored] = [createServer({ name: "notes", version: "1" }), new Map()];
  server.tool("make", { input: z.object({ text: z.string() }) }, ({ text }) => {
    const id = newId();
    stored.set(id, text);
    return { ...json({ id }), content: [{ type: "text", text: `${greeting} ${id}.` }] };
  });
  server.tool("read", { input: z.object({ noteId: z.any() }) }, ({ noteId }) => {
    if (!stored.has(noteId)) throw new ToolError("No such note.");
    return `${noteId}: ${read(stored.get(noteId))}`;
  });
  return server;
}

async function useNotes(client) {
  const made = [await client.callTool("make", { text: "one" }), await client.callTool("make", { text: "two" })];
  for (const { structuredContent } of made) await client.callTool("read", { noteId: structuredContent.id });
}

let count = 0;
const idMakers = [
  ["a UUID", randomUUID],
  ["a prefixed UUID", () => `note_${randomUUID()}`],
  ["hexadecimal", () => `n7${randomBytes(6).toString("hex")}`],
  ["base64", () => `7${randomBytes(16).toString("base64")}`],
  ["a long number", () => 5_000_000 + count++],
];

describe.each(idMakers)("an id that the client passes back: %s", (_, newId) => {
  test("replays unedited, and a change behind it is caught", async () => {
    const file = await recordInMemory(notes(newId), useNotes);
    await replay(file, notes(newId));
    expect(await failure(file, notes(newId, { read: () => "lost" }))).toMatch(/: one", got ".*: lost"/);
  });

  test("survives new words around it, and an update", async () => {
    const file = await recordInMemory(notes(newId), useNotes);
    const reworded = () => notes(newId, { greeting: "Created" });
    expect((await failure(file, reworded())).match(/differs in one place/g)).toHaveLength(2);
    await replay(file, reworded(), { update: true });
    await replay(file, reworded());
  });
});

test("one UUID where there were two, or another thing's UUID, is a change", async () => {
  const [one, two] = [randomUUID(), randomUUID()];
  const file = await recordSaying(() => `${one} ${two}`);
  await replay(
    file,
    saying(() => `${randomUUID()} ${randomUUID()}`),
  );
  const same = randomUUID();
  for (const text of [`${two} ${one}`, `${same} ${same}`, `undefined ${two}`])
    expect(
      await failure(
        file,
        saying(() => text),
      ),
    ).toContain("differs");
});

test("a plain name that the client passes back is no id", async () => {
  const names = (...list) => notes(() => list.shift());
  const file = await recordInMemory(names("shopping", "holiday-ideas"), useNotes);
  expect(await failure(file, names("groceries", "holiday-ideas"))).toContain("differs");
});

describe("learn", () => {
  test("captures what varies, and still catches a change beside it", async () => {
    const varying = () => json({ took: `${++count}.5 ms`, load: count / 7, total: 10 });
    const file = await recordSaying(varying);
    expect(await failure(file, saying(varying))).toContain("replay with --learn");
    expect((await replay(file, saying(varying), { learn: true })).notes).toEqual([
      "Captured 4 values that varied from run to run.",
    ]);
    await replay(file, saying(varying));
    expect(
      await failure(
        file,
        saying(() => json({ took: "1.5 ms", load: 1, total: 11 })),
      ),
    ).toContain("expected 10, got 11");
    expect(
      await failure(
        file,
        saying(() => json({ took: "slow ms", load: 1, total: 10 })),
      ),
    ).toContain("slow ms");
  });

  test("reports a real change, and never captures it", async () => {
    const bill = (total) => () => `Bill ${++count} comes to ${total}.`;
    const file = await recordSaying(bill(10));
    expect(await failure(file, saying(bill(11)), { learn: true })).toMatch(/comes to 10\.", got "Bill \d+ comes to 11/);
    expect(readFileSync(file, "utf8")).toContain("Bill {{$varies1}} comes to 10.");
    await replay(file, saying(bill(10)));
  });

  test("takes new wording around a varying word for a real change", async () => {
    const file = await recordSaying(() => `Bill ${++count} is paid.`);
    expect(
      await failure(
        file,
        saying(() => `Sorry, bill ${++count} has bounced!`),
        { learn: true },
      ),
    ).toContain("bounced");
  });

  test("follows a short id into the calls that pass it back", async () => {
    const file = await recordInMemory(
      notes(() => ++count),
      useNotes,
    );
    await replay(
      file,
      notes(() => ++count),
      { learn: true },
    );
    await replay(
      file,
      notes(() => ++count),
    );
    expect(
      await failure(
        file,
        notes(() => ++count, { read: () => "lost" }),
      ),
    ).toContain("lost");
  });

  test("writes out a UUID that comes again, so that its change is caught", async () => {
    const id = randomUUID();
    const file = await recordSaying(() => id);
    await replay(
      file,
      saying(() => id),
      { learn: true },
    );
    expect(
      await failure(
        file,
        saying(() => randomUUID()),
      ),
    ).toContain(`expected "${id}"`);
  });

  test("captures a time that was written out, though two runs fall in one second", async () => {
    const answer = (at) => result(1, { content: [{ type: "text", text: `At ${at}.` }] });
    const file = transcriptFile([
      { client: request(1, "tools/call", { name: "t" }) },
      { server: answer("2025-05-05 05:05:05") },
    ]);
    const clock = scripted((_, send) => send(answer(new Date().toISOString().replace("T", " ").slice(0, 19))));
    await replay(file, clock, { learn: true });
    nextMonth();
    await replay(file, clock);
  });
});

describe("update", () => {
  test.each([
    ["a tool error", { result: { content: [], isError: true } }],
    ["an error", { error: { code: -32603, message: "Broken" } }],
  ])("does not write down %s in place of a success, unless the reply is cut down to its id", async (_, outcome) => {
    const call = { client: request(1, "tools/call", { name: "t" }) };
    const broken = scripted((_, send) => send({ jsonrpc: "2.0", id: 1, ...outcome }));
    const file = transcriptFile([call, { server: result(1, { content: [] }) }]);
    const before = readFileSync(file, "utf8");
    expect(await failure(file, broken, { update: true })).toMatch(/^FAIL.*\n.*what succeeded on line 3 now fails/);
    expect(readFileSync(file, "utf8")).toBe(before);
    const blank = transcriptFile([call, { server: { id: 1 } }]);
    await replay(blank, broken, { update: true });
    await replay(blank, broken);
  });

  const making = (made) => scripted(({ id }, send) => send(result(id, id === 1 ? made : {})));
  const handingBack = (name, value) =>
    transcriptFile([
      { client: request(1, "test/make") },
      { server: result(1, { made: `{{$${name}}}` }), seen: { [name]: value } },
      { client: request(2, "test/use", { made: `{{$${name}}}` }) },
      { server: result(2) },
    ]);

  test.each([
    ["id1", 123456789],
    ["uuid1", randomUUID()],
  ])("records %s anew once it has another form", async (name, value) => {
    const [file, server] = [handingBack(name, value), making({ made: "order-7" })];
    expect(await failure(file, server)).toContain('got "order-7"');
    await replay(file, server, { update: true });
    await replay(file, server);
  });

  test("leaves a file alone whose client would send what no server line captures", async () => {
    const file = handingBack("uuid1", randomUUID());
    const before = readFileSync(file, "utf8");
    expect(await failure(file, making({ made: { id: 7 } }), { update: true })).toContain("Not updated");
    expect(readFileSync(file, "utf8")).toBe(before);
  });
});

describe("log messages", () => {
  const log = (data) => notification("message", { level: "info", data });
  const file = () =>
    transcriptFile([
      { client: request(1, "tools/call", { name: "t" }) },
      { server: log("a"), ms: 0 },
      { server: result(1, { content: [] }) },
      { client: request(2, "ping") },
      { server: log("b"), ms: 0 },
      { server: result(2) },
    ]);
  /** `plan` has what is sent for each request, with `0` for its reply. */
  const logging = (...plan) =>
    scripted(({ id }, send) => {
      for (const each of plan[id - 1]) send(each ? log(each) : result(id, id === 1 ? { content: [] } : {}));
    });
  const options = { timeoutMs: 30 };

  test.each([
    [
      [0, "a"],
      [0, "b"],
    ],
    [["b", "a", 0], [0]],
    [[0], [0, "b", "a"]],
  ])("may come at other moments: %j, %j", (...plan) => replay(file(), logging(...plan), options));

  test.each([
    [[0], ["b", 0], ":3: Expected the notification notifications/message, but it never came."],
    [["x", 0], ["b", 0], ':3: The server\'s answer differs in one place:\n      params.data: expected "a", got "x"'],
    [["a", "a", 0], ["b", 0], "The transcript does not have the notification notifications/message."],
  ])("must all come, and no others: %j, %j", async (first, second, finding) => {
    const path = file();
    expect(await failure(path, logging(first, second), options)).toContain(finding);
    await replay(path, logging(first, second), { ...options, update: true });
    await replay(path, logging(first, second), options);
  });
});

test("an unknown option is refused by name", () =>
  expect(
    replay(
      transcriptFile([]),
      saying(() => ""),
      { updat: true },
    ),
  ).rejects.toThrow('no option "updat"'));
