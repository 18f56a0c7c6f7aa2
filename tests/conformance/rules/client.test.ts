import { expect, test } from "vitest";
import { brokenLines } from "../../../src/conformance/report/terminal.ts";
import {
  answer,
  ask,
  failed,
  hello,
  judge,
  legacy,
  modern,
  modernAnswer,
  modernAsk,
  overHttp,
  pong,
  question,
  refuse,
  rpc,
  session,
  tell,
  withHeaders,
} from "./lines.ts";

const ofClient = (lines, onFinding?) => judge(lines, false, "client", { onFinding });
const respond = (id) => ({ client: rpc({ id, result: {} }) });

test.each(
  Object.entries({
    "tries discovery, and falls back to the handshake": [modernAsk("server/discover"), refuse(-32601), legacy()],
    "pings before the handshake": [pong(), legacy()],
    "uses an id again after another handshake": [legacy(), pong(), legacy(), pong()],
    "uses a modern id again once it is answered": [modern(), modernAsk("tools/list", {}, {}, 0), modernAnswer({}, 0)],
    "answers a ping that came during the handshake": [hello("2025-11-25"), question("ping"), respond("q")],
    "refuses text that it cannot read": [legacy(), { server: "junk" }, { client: refuse(-32700, null).server }],
    "sends a batch in the revision that has them": [legacy("2025-03-26"), { client: [ask("ping").client] }],
    "keeps to its session over HTTP": [overHttp, session(), ask("tools/list"), answer({ tools: [] })],
    "was recorded from the middle of its session": [
      overHttp,
      [ask("tools/list"), respond("q")].map((line) => withHeaders(line, { "mcp-session-id": "earlier" })),
    ],
  }),
)("it is no fault when a client %s", (_, lines) => expect(failed(ofClient(lines))).toEqual([]));

test.each([
  ["gives a request a null id", "client-request-id", [legacy(), ask("ping", undefined, null)]],
  ["sends a request without an id", "client-request-id", [legacy(), { client: rpc({ method: "tools/list" }) }]],
  ["uses a modern id that is open", "client-request-id", [modernAsk("tools/list"), modernAsk("prompts/list")]],
  ["responds in the modern era", "client-response-id", [modern(), respond(1)]],
  ["calls before the handshake over HTTP", "client-handshake-first", [overHttp, ask("tools/list")]],
  ["does not wait for the handshake", "client-initialized", [hello("2025-11-25"), ask("tools/list")]],
  ["cancels the handshake", "client-cancel-target", [legacy(), tell("cancelled", { requestId: 0 })]],
  ["writes a log line", "client-message", [legacy(), { client: "Connected." }]],
  ["sends a batch where there are none", "client-message", [legacy(), { client: [ask("ping").client] }]],
  [
    "opens a stream outside its session",
    "client-http-session",
    [overHttp, session(), withHeaders({ client: null }, { "mcp-protocol-version": "2025-11-25" }, "GET")],
  ],
])("a client that %s breaks %s, and the server nothing", (_, rule, lines) => {
  expect([failed(ofClient(lines)), failed(judge(lines))]).toEqual([[rule], []]);
});

test("every finding is heard as it is made, with its side and its line", () => {
  const heard = [];
  const lines = [legacy(), Array(12).fill(respond(7)), answer({}, 8)];
  const outcomes = ofClient(lines, ({ side, rule, finding }) =>
    heard.push([side, rule.id, finding.events.at(-1).line]),
  );
  expect(heard).toEqual([
    ...Array.from({ length: 12 }, (_, index) => ["client", "client-response-id", 5 + index]),
    ["server", "response-id", 17],
  ]);
  expect(brokenLines("a.jsonl", outcomes).join("\n")).toMatch(
    /client failed client-response-id[\s\S]*a\.jsonl:5: No unanswered request has the id 7\.[\s\S]*and 2 more/,
  );
  expect(brokenLines("a.jsonl", ofClient([legacy()]))).toEqual([]);
});
