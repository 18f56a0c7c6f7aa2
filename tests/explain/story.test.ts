import { readdirSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { explain } from "../../src/explain/explain.ts";
import { compacted, indented } from "../../src/explain/json.ts";
import { barsAlong } from "../../src/explain/page/wire/lanes.ts";
import { isProblem } from "../../src/explain/story.ts";
import { terminalLines } from "../../src/explain/terminal.ts";
import { plain } from "../../src/support/terminal.ts";
import { readTranscript } from "../../src/transcript/file.ts";
import { parseTranscript } from "../../src/transcript/read.ts";
import { root } from "../support/paths.ts";
import { jsonLines, notification, request, result } from "../transcript/support.ts";
import { asks, call, damaged, faulty, opening, overlapping, retry, said } from "./sessions.ts";

const storyOf = (lines, header = {}) => explain(parseTranscript(jsonLines([{ transcript: 1, ...header }, ...lines])));
const fixture = (name) => explain(readTranscript(`${root}fixtures/${name}`));
const meaningsAt = ({ entries, clauses }, index) => entries.at(index).meanings.map((at) => clauses[at]);
const faultsOf = ({ entries, clauses }, whose = "server") =>
  entries.flatMap(({ line, faults = [] }) =>
    faults.filter(({ side }) => side === whose).map(({ rule }) => `${line} ${clauses[rule].name}`),
  );

test("links replies that come out of order, and times them", () => {
  expect(storyOf(faulty).entries.slice(3, 7)).toMatchObject([
    { label: "tools/call slow", reply: 6, fate: undefined },
    { label: "tools/call quick", reply: 5 },
    { gist: "Quick answer", parent: 4, took: 1.5 },
    { gist: "Slow answer", parent: 3, took: 1500 },
  ]);
});

test("keeps the ids of the two sides apart", () => {
  const { entries } = storyOf([
    { client: call(1, "ask") },
    { server: request(1, "roots/list") },
    { client: result(1, { roots: [] }) },
    { server: said(1, "Done") },
  ]);
  expect(entries.map(({ parent, reply }) => [parent, reply])).toEqual([
    [undefined, 3],
    [0, 2],
    [1, undefined],
    [0, undefined],
  ]);
});

test("does not draw a reply with the wrong id as an answer", () => {
  const story = storyOf([{ client: request(1, "ping") }, { server: result("1") }]);
  expect(story.entries).toMatchObject([{ fate: "no reply" }, { parent: undefined }]);
  expect(faultsOf(story)).toEqual(["3 response-id"]);
});

test("links a reply on a resumed stream to its request", () => {
  const stream = { server: null, http: { status: 200, headers: { "content-type": "text/event-stream" } } };
  const resumed = [{ client: null, http: { method: "GET" } }, stream, { server: said(1, "Late") }];
  const { entries } = storyOf([{ client: call(1, "slow") }, stream, { end: "client" }, ...resumed], {
    transport: "http",
  });
  expect(entries[0]).toMatchObject({ reply: 5, fate: undefined });
});

test("tells a cancelled request from those that were answered", () => {
  const { entries } = fixture("2026-07-28/tutorial-cancelling.jsonl");
  const fates = entries.filter(({ kind }) => kind === "request").map(({ fate }) => fate);
  expect(fates).toEqual(["cancelled", undefined, undefined]);
});

test.each([
  ["2026-07-28", "cancelled", /cancels the request/],
  ["2025-11-25", "no reply", /cancels nothing/],
])("in %s, hanging up leaves a request as %s", (revision, fate, meaning) => {
  const meta = { "io.modelcontextprotocol/protocolVersion": revision };
  const story = storyOf([{ client: call(1, "slow", meta) }, { end: "client" }], { transport: "http" });
  expect(story.entries[0].fate).toBe(fate);
  expect(meaningsAt(story, 1)[0].text).toMatch(meaning);
});

test("cites the revision of each request, where a session mixes the eras", () => {
  const modern = { "io.modelcontextprotocol/protocolVersion": "2026-07-28" };
  const story = storyOf([
    ...opening,
    { client: call(1, "a", modern) },
    { client: call(2, "a") },
    { server: said(1, "") },
  ]);
  const cited = [3, 4, 5].map((index) => /\d{4}-\d\d-\d\d/.exec(meaningsAt(story, index)[0].link)[0]);
  expect(cited).toEqual(["2026-07-28", "2025-06-18", "2026-07-28"]);
});

test("shows a capture's recorded value, and blames nobody for a placeholder", () => {
  const listing = (tools) => [
    ...opening,
    { client: request(1, "tools/list") },
    { server: result(1, { tools, nextCursor: "{{$page}}" }), seen: { page: "abc" } },
  ];
  const vague = storyOf(listing("{{any}}"));
  expect(vague.entries[4].text).toContain('{"tools":"{{any}}","nextCursor":"abc"}');
  expect(faultsOf(vague)).toEqual([]);
  expect(faultsOf(storyOf(listing("none")))).toEqual(["6 result-shape"]);
});

test("takes a header for absent only where the transcript says so", () => {
  const refused = (headers) => [...opening, { client: call(1, "a") }, { server: null, http: { status: 401, headers } }];
  const found = (headers) => faultsOf(storyOf(refused(headers), { transport: "http" })).join();
  expect(found({})).not.toContain("auth-challenge");
  expect(found({ "www-authenticate": null })).toContain("auth-challenge");
});

test("every fixture is explained with no finding, and every method that it serves has a meaning", () => {
  const names = readdirSync(`${root}fixtures`, { recursive: true }).filter((name) => name.endsWith(".jsonl"));
  expect(names.length).toBeGreaterThan(50);
  for (const name of names) {
    const story = fixture(name);
    expect(faultsOf(story), name).toEqual([]);
    for (const [index, { from, kind, line, reply }] of story.entries.entries()) {
      const isReal = story.entries[reply]?.kind === "result" || (from === "server" && kind !== "error");
      if (isReal) expect(meaningsAt(story, index)[0].text, `${name}:${line}`).not.toMatch(/no revision defines/);
    }
  }
});

test("any JSON from either side can be told, and prints with no control character", () => {
  const value = fc.jsonValue({ maxDepth: 2, stringUnit: "binary" });
  const word = fc.constantFrom("initialize", "tools/call", "notifications/cancelled", "cursor", "__proto__", 1);
  const part = fc.oneof(
    value,
    fc.dictionary(fc.constantFrom("name", "tools", "content", "code", "inputRequests", "_meta"), value),
  );
  const fields = { id: fc.oneof(word, value), method: word, params: part, result: part, error: part };
  const message = fc.record(fields, { requiredKeys: [] });
  const line = fc.tuple(fc.constantFrom("client", "server"), fc.oneof(message, fc.array(message), value));
  const property = fc.property(fc.array(line), (lines) => {
    const story = storyOf(lines.map(([side, body]) => ({ [side]: JSON.stringify(body) })));
    expect(story.entries).toHaveLength(lines.length);
    expect([...terminalLines(story, { columns: 80, paint: plain, verbose: true })].join("")).not.toMatch(/\p{Cc}/u);
  });
  fc.assert(property, { seed: 5, numRuns: 200 });
});

test("a message nested too deeply to be written again is still shown", () => {
  const deep = `${"[".repeat(20_000)}${"]".repeat(20_000)}`;
  const { entries } = storyOf([{ client: `{"id":${deep},"method":"a","params":${deep}}` }]);
  expect(entries[0].text).toContain(deep);
});

test("lays JSON out as JSON.stringify does", () => {
  const property = fc.property(fc.jsonValue(), (value) => {
    expect(indented(JSON.stringify(value))).toBe(JSON.stringify(value, null, 2));
    expect(compacted(JSON.stringify(value, null, "\t"))).toBe(JSON.stringify(value));
  });
  fc.assert(property, { seed: 5, examples: [[{ "\\": '\\", [', "": "\\\\" }]] });
  const escapes = JSON.stringify("\n".repeat(10_000_000));
  expect(indented(compacted(escapes)).length).toBe(escapes.length);
});

test("overlapping requests get a lane each, and a free lane is used again", () => {
  const { entries } = storyOf([
    { client: call(1, "a") },
    { client: call(2, "b") },
    { client: notification("cancelled", { requestId: 1 }) },
    { client: call(3, "c") },
    { server: said(2, "") },
    { server: said(3, "") },
  ]);
  const lanes = barsAlong(entries).map((bars) => bars.map(({ first, lane }) => `${first}@${lane}`));
  expect(lanes.map(String)).toEqual(["0@0", "0@0,1@1", "0@0,1@1", "1@1,3@0", "1@1,3@0", "3@0"]);
});

test("each retry is linked to its own question, however the calls overlap", () => {
  const links = ({ entries }) => entries.map(({ question, retry }) => question ?? retry ?? "-").join(" ");
  expect(links(storyOf(overlapping))).toBe("- - 4 5 2 3");
  // With no state, or the same one, only the arguments tell the calls apart.
  for (const state of [undefined, "same"]) {
    const calls = ["a", "b"].map((file, id) => ({ client: retry(id, file) }));
    const questions = [0, 1].map((id) => ({ server: asks(id, state) }));
    const retries = ["a", "b"].map((file, id) => ({
      client: retry(id + 2, file, { requestState: state, inputResponses: {} }),
    }));
    expect(links(storyOf([...calls, ...questions, ...retries]))).toBe("- - 4 5 2 3");
  }
});

test.each([
  ["given", "a", "given", /back unchanged/],
  ["given", "a", "altered", /is not the one that the server gave/],
  ["given", "a", undefined, /without the `requestState`/],
  ["given", "b", "given", /arguments differ/],
  [undefined, "a", undefined, /gave no state/],
  [undefined, "a", "invented", /is not the one that the server gave/],
])("after the state %s, a retry for %s with %s gets a true meaning", (given, file, requestState, meaning) => {
  const lines = [{ client: retry(1, "a") }, { server: asks(1, given) }];
  const story = storyOf([...lines, { client: retry(2, file, { requestState, inputResponses: {} }) }]);
  expect(meaningsAt(story, 2)[0].text).toMatch(meaning);
  expect(story.entries[2].question).toBe(1);
});

test("a retry is the same call with its arguments in another order", () => {
  const [first, again] = [{ arguments: { a: 1, b: 2 } }, { arguments: { b: 2, a: 1 }, requestState: "s" }];
  const story = storyOf([{ client: retry(1, "", first) }, { server: asks(1, "s") }, { client: retry(2, "", again) }]);
  expect(meaningsAt(story, 2)[0].text).toContain("back unchanged");
});

test("answers that nobody asked for, and a task's answers, are not called retries", () => {
  const unasked = storyOf([{ client: retry(1, "a", { inputResponses: {} }) }]);
  expect(meaningsAt(unasked, 0)[0].text).toMatch(/no earlier result here asked/);
  const tasks = fixture("2026-07-28/tasks.jsonl");
  const update = tasks.entries.find(({ label, question }) => label === "tasks/update" && question !== undefined);
  expect(meaningsAt(tasks, update.index).map(({ text }) => text)).toEqual(["Answers a task's questions."]);
  expect(tasks.entries[update.question].text).toContain("inputRequests");
});

test("every damaged reply is a problem, and so is a request whose reply is missing", () => {
  const { entries } = storyOf(damaged);
  const problems = entries.filter(isProblem);
  expect(problems.filter(({ kind }) => kind === "result")).toHaveLength(15);
  expect(problems.filter(({ fate }) => fate === "no reply")).toMatchObject([{ id: "16" }]);
});

test("a probe that a legacy server refuses or ignores is no problem, once the client falls back", () => {
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
  };
  const probe = { client: request("probe", "server/discover", { _meta }) };
  const refusal = { server: { jsonrpc: "2.0", id: "probe", error: { code: -32601, message: "Method not found" } } };
  const clientInfo = { name: "client", version: "1" };
  const agreed = { protocolVersion: "2025-11-25", capabilities: {} };
  const fallback = [
    { client: request(1, "initialize", { ...agreed, clientInfo }) },
    { server: result(1, { ...agreed, serverInfo: clientInfo }) },
  ];
  const problems = (...lines) => storyOf(lines).entries.filter(isProblem);
  expect(problems(probe, refusal, ...fallback)).toEqual([]);
  expect(problems(probe, ...fallback, refusal)).toEqual([]);
  expect(problems(probe, ...fallback)).toEqual([]);
  expect(problems(probe, refusal)).toMatchObject([{ label: "error -32601" }]);
});

test("an open subscription is no problem", () => {
  const story = fixture("2026-07-28/subscriptions.jsonl");
  const cut = story.entries.findIndex(({ label }) => label.endsWith("acknowledged"));
  const lines = story.entries.slice(0, cut + 1).flatMap(({ from, text }) => (text ? { [from]: JSON.parse(text) } : []));
  expect(storyOf(lines).entries.at(-2)).toMatchObject({ label: "subscriptions/listen", fate: "open" });
});

test("a hidden credential excuses only itself", () => {
  const reply = (jsonrpc) => ({
    ...result(1, { content: [{ type: "image", mimeType: "image/png", data: "{{string}}" }] }),
    jsonrpc,
  });
  const found = (jsonrpc) => faultsOf(storyOf([...opening, { client: call(1, "a") }, { server: reply(jsonrpc) }]));
  const texts = result(1, { content: ["{{string}}", 5].map((text) => ({ type: "text", text })) });
  expect(faultsOf(storyOf([...opening, { client: call(1, "a") }, { server: texts }]))).toEqual(["6 result-shape"]);
  expect(found("2.0")).toEqual([]);
  expect(found("1.0")).toEqual([expect.stringMatching(/^6 /)]);
});

test("a client's fault is the client's", () => {
  const story = storyOf([...opening, { client: result(7) }]);
  expect([faultsOf(story), faultsOf(story, "client")]).toEqual([[], ["5 client-response-id"]]);
  expect(story.verdict).toMatch(/0 failed.*The client broke 1 rule\./);
});

test("a long name keeps its end", () => {
  const { entries } = storyOf([{ client: call(1, `${"long_".repeat(100)}end`) }]);
  expect(entries[0].label).toMatch(/^tools\/call long_.{100,150}_end$/);
});
