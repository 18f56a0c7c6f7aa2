import { appendFileSync, chmodSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parseJson } from "../../src/client/wire.ts";
import { explain } from "../../src/explain/explain.ts";
import { follow } from "../../src/explain/live/follow.ts";
import { keptEntries, LiveStory } from "../../src/explain/live/live-story.ts";
import { tap } from "../../src/explain/live/tap.ts";
import { fromTheStart, noStory, updated } from "../../src/explain/page/growing.ts";
import { Secrets } from "../../src/support/secrets.ts";
import { parseTranscript } from "../../src/transcript/read.ts";
import { scratch } from "../support/files.ts";
import { barewire, jsonLines } from "../transcript/support.ts";
import { eventually, started, studio, visit } from "./live.ts";
import { damaged, faulty, manyCalls, overlapping, said } from "./sessions.ts";

async function inspecting(flags = [], env = {}) {
  const { url } = await started(["inspect", ...flags, "--", ...studio], env);
  const page = visit(url);
  await page.until(({ panels }) => Object.keys(panels.catalog ?? {}).length === 4);
  return { url, page };
}

function reader(live) {
  let [story, cursor] = [noStory, fromTheStart];
  return () => {
    while (live.hasNews(cursor)) {
      const update = JSON.parse(JSON.stringify(live.since(cursor)));
      [story, cursor] = [updated(story, update), update.cursor];
    }
    return story;
  };
}

test("whenever a reader looks, they end up with the story that the whole file tells", () => {
  const property = fc.property(
    fc.constantFrom(faulty, overlapping, damaged),
    fc.infiniteStream(fc.boolean()),
    (lines, looks) => {
      const text = jsonLines([{ transcript: 1 }, ...lines]);
      const live = new LiveStory("file", () => {});
      const look = reader(live);
      for (const line of text.split("\n")) {
        live.read(line);
        if (looks.next().value) look();
      }
      live.finish();
      expect(look()).toEqual(explain(parseTranscript(text, "file")));
    },
  );
  fc.assert(property, { seed: 5, numRuns: 15 });
});

test("whatever either side sends can be recorded and told", () => {
  const word = fc.constantFrom(
    "tools/call",
    "initialize",
    "{{$x}}",
    "{{any}}",
    "Bearer abcdefgh123",
    "__proto__",
    1,
    null,
  );
  const value = fc.oneof(word, fc.jsonValue({ maxDepth: 2 }));
  const part = fc.dictionary(
    fc.constantFrom("name", "taskId", "requestState", "cursor", "nextCursor", "password", "tools"),
    value,
  );
  const message = fc.record({ id: word, method: word, params: part, result: part }, { requiredKeys: [] });
  const text = fc.oneof(
    fc.string({ unit: "binary" }),
    fc.oneof(message, fc.array(message), value).map((each) => JSON.stringify(each)),
  );
  const property = fc.property(fc.array(fc.tuple(fc.constantFrom("client", "server"), text)), (sent) => {
    const live = new LiveStory("file", () => {});
    const record = tap("stdio", new Secrets(), (line) => live.read(line));
    for (const [from, text] of sent) record({ kind: "message", from, ms: 0, text, message: parseJson(text) });
    expect(reader(live)().entries).toHaveLength(sent.length);
  });
  fc.assert(property, { seed: 5, numRuns: 100 });
});

test("a followed file may lack its last line break, and one that is overwritten ends the view", async () => {
  const [file, live] = [scratch(), new LiveStory("file", () => {})];
  const look = reader(live);
  const notes = () => look().entries.map(({ line, note }) => `${line} ${note}`);
  writeFileSync(file, '{"transcript":1}\n{"note":"a"}');
  const following = follow(file, live, new AbortController().signal);
  await eventually(notes).toEqual(["2 a"]);
  appendFileSync(file, '\r\n{"note":"b"}\n{"note":"}');
  await eventually(notes).toEqual(["2 a", "3 b"]);
  writeFileSync(file, '{"transcript":1}\n');
  await expect(following).rejects.toThrow("has been overwritten");
});

test("a broken line is noted, and the story goes on", () => {
  const live = new LiveStory("file", () => {});
  for (const line of ['\ufeff{"transcript":1}\r', "", "{", '{"end":"client"}\r']) live.read(line);
  expect(reader(live)().entries).toMatchObject([
    { line: 3, note: expect.stringContaining("not JSON") },
    { line: 4, kind: "end" },
  ]);
});

test("a live story drops its oldest lines, by number and by size, and a reader who was away catches up", () => {
  const live = new LiveStory("file", () => {});
  const look = reader(live);
  for (const line of [{ transcript: 1 }, ...manyCalls(1)]) live.read(JSON.stringify(line));
  look();
  for (let count = 0; count < keptEntries + 10; count++) live.read('{"note":""}');
  const { entries } = look();
  expect(entries.length).toBeLessThanOrEqual(keptEntries);
  expect([entries.at(-1).index, entries.at(-1).index - entries[0].index + 1]).toEqual([
    keptEntries + 11,
    entries.length,
  ]);
  const large = JSON.stringify({ server: said(1, "x".repeat(2_100_000)) });
  for (let count = 0; count < 17; count++) live.read(large);
  expect(look().entries.length).toBeLessThan(17);
  expect(look().entries.at(-1).cut).toBeGreaterThan(100_000);
});

test("only the page itself, with the token, can ask for anything, and never for a command or a URL", async () => {
  const [opener, opened] = [scratch("browser.sh"), scratch("opened")];
  writeFileSync(opener, `#!/bin/sh\nprintf %s "$1" > ${opened}.part && mv ${opened}.part ${opened}\n`);
  chmodSync(opener, 0o755);
  const { url, page } = await inspecting([], { BROWSER: opener });
  const { origin, port, hash } = new URL(url);
  // The kernel's table of sockets shows that it listens on 127.0.0.1 alone.
  const listening = `0100007F:${Number(port).toString(16).toUpperCase().padStart(4, "0")} 00000000:0000 0A`;
  if (process.platform === "linux") expect(readFileSync("/proc/net/tcp", "utf8")).toContain(listening);
  for (const path of ["/update", "/action", "/transcript"]) {
    for (const [headers, status] of [
      [{ authorization: "" }, 401],
      [{ authorization: `Bearer ${"x".repeat(32)}` }, 401],
      [{ origin: "https://evil.example" }, 403],
      [{ origin: "http://127.0.0.1:1" }, 403],
      [{ origin: "null" }, 403],
    ])
      expect((await page.post(path, { type: "refresh" }, headers)).status, JSON.stringify([path, headers])).toBe(
        status,
      );
  }
  const rebound = {
    host: `evil.example:${port}`,
    origin: `http://evil.example:${port}`,
    authorization: `Bearer ${hash.slice(1)}`,
  };
  const refusal = await new Promise((resolve) =>
    request(`${origin}/transcript`, { method: "POST", headers: rebound }, resolve).end(),
  );
  expect(refusal.resume().statusCode).toBe(403);

  const response = await fetch(origin);
  expect(response.headers.get("content-security-policy")).toBe("frame-ancestors 'none'");
  const html = await response.text();
  expect(html).toMatch(/default-src 'none';.* script-src 'sha256-[^' ]+';/);
  expect(html).not.toContain(hash.slice(1));

  for (const action of [
    { type: "restart", command: ["true"] },
    { type: "raw", text: "{}", path: "/other" },
    { type: "run" },
    null,
  ])
    await expect(page.act(action)).rejects.toThrow("no such request");
  for (const name of ["host", "Authorization", "cookie"])
    await expect(page.act({ type: "raw", text: "{}", headers: { [name]: "x" } })).rejects.toThrow("cannot be set");

  // What a browser is started with can be read by other users, so it works only once.
  await eventually(() => existsSync(opened)).toBe(true);
  const launched = visit(readFileSync(opened, "utf8"));
  expect((await launched.post("/transcript")).status).toBe(200);
  expect((await launched.post("/transcript")).status).toBe(401);
});

test("no credential reaches the page or the saved transcript", async () => {
  const { page } = await inspecting([], { STUDIO_TOKEN: "from-the-environment" });
  await page.tool("log_in", { password: "typed-by-the-user" });
  expect((await page.call("log_in")).result.content[0].text).toBe("You said [hidden], and mine is [hidden].");
  expect(await page.until(({ panels }) => panels.stderr)).toBe("Trying [hidden] with [hidden]\n");
  const saved = await (await page.post("/transcript")).text();
  expect(saved).toContain("log_in");
  expect(page.received + saved).not.toMatch(/from-the-environment|typed-by-the-user/);
});

test.each(["modern", "legacy"])(
  "a %s session is saved as a transcript that replays, and survives a crash",
  async (era) => {
    const { page } = await inspecting(["--revision", era]);
    const ask = async () => {
      await page.tool("archive", { project: "apollo" });
      return (await page.until(({ panels }) => panels.questions?.[0])).id;
    };
    await page.act({ type: "answer", question: await ask(), result: { action: "decline" } });
    await page.call("archive");
    await page.tool("grow");
    await page.until(({ panels }) => panels.catalog.tools.items.some(({ name }) => name === "grown"));
    const file = scratch();
    writeFileSync(file, await (await page.post("/transcript")).text());
    expect(await barewire(["replay", file, "--", ...studio])).toMatchObject({ status: 0 });

    // A question goes with the call that it was for.
    const question = await ask();
    await page.act({ type: "cancel", call: (await page.call("archive", ({ state }) => state === "running")).id });
    await page.until(({ panels }) => panels.questions.length === 0);
    await expect(page.act({ type: "answer", question })).rejects.toThrow("no longer open");

    await page.tool("die");
    expect((await page.call("die")).error.message).toContain("out of cheese");
    await expect(page.tool("add")).rejects.toThrow("Restart it first");
    await page.act({ type: "restart", revision: era });
    await page.until(
      ({ panels, story }) => panels.connection.state === "ready" && story.entries.some(({ note }) => note),
    );
    await page.tool("add", { a: 1, b: 2 });
    expect((await page.call("add")).result.structuredContent).toEqual({ sum: 3 });
    const { entries } = page.story;
    expect(entries.filter(({ faults }) => faults?.some(({ side }) => side === "client"))).toEqual([]);
    expect(new Set(entries.map(({ line }) => line)).size).toBe(entries.length);
    expect(entries.find(({ label }) => label === "tools/call die").fate).toBe("no reply");
    expect(await (await page.post("/transcript")).text()).not.toContain("apollo");
  },
);

test("a server that cannot start is an error, and one that dies at once is explained on the page", async () => {
  await expect(started(["inspect", "--", "no-such-program"])).rejects.toThrow("no such command");
  const { url } = await started(["inspect", "--", process.execPath, "missing.js"]);
  const cause = await visit(url).until(
    ({ panels }) => panels.connection?.cause?.includes("missing.js") && panels.connection,
  );
  expect(cause.state).toBe("stopped");
});

test("a recording given to inspect is sent on to the commands that take one", async () => {
  expect((await barewire(["inspect", "session.jsonl"])).stderr).toContain("barewire explain session.jsonl");
});

test("learn names its page, and writes a copy if asked", async () => {
  const copy = scratch("learn.html");
  const [opened] = await Promise.all(
    [[], ["--html", copy]].map((flags) => barewire(["learn", ...flags], { env: { BROWSER: "none" } })),
  );
  expect(readFileSync(new URL(/file:\S+/.exec(opened.stderr)[0]), "utf8")).toBe(readFileSync(copy, "utf8"));
});
