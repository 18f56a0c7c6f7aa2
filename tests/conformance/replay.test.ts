import { describe, expect, test } from "vitest";
import { Judge } from "../../src/conformance/rules/judge.ts";
import { REVISIONS } from "../../src/protocol/revisions.ts";
import { transcriptEvents } from "../../src/transcript/events.ts";
import { fixtures } from "./corpus.ts";
import { isSample, testFixtures } from "./suite.ts";

describe.concurrent.each(["memory", "http"])("over %s", (transport) => testFixtures(transport));
// The rest are in replay.full.test.ts.
describe.concurrent.each(["stdio", "ws"])("over %s", (transport) => testFixtures(transport, isSample));

test.each(REVISIONS)("the fixtures of $version use each of its methods and error codes", ({ version, has, modern }) => {
  const bodies = fixtures
    .filter(({ revision }) => revision === version)
    .flatMap(({ steps }) => steps.map(({ body }) => body));
  const answered = fixtures
    .filter(({ revision }) => revision === version)
    .flatMap(({ steps }) =>
      steps.filter(
        ({ body }) => body?.method && steps.some((other) => other.body?.result && other.body.id === body.id),
      ),
    );
  const methods = [
    ...["initialize", "ping", "logging/setLevel", "server/discover", "subscriptions/listen", "completion/complete"],
    ...["tools/list", "tools/call", "prompts/list", "prompts/get"],
    ...["list", "templates/list", "read", "subscribe", "unsubscribe"].map((name) => `resources/${name}`),
  ];
  expect(answered.map(({ body }) => body.method)).toEqual(expect.arrayContaining(methods.filter(has)));
  const codes = [-32700, -32600, -32601, -32602, -32603, ...(modern ? [-32020, -32021, -32022] : [-32002])];
  expect(bodies.map((body) => body?.error?.code)).toEqual(expect.arrayContaining(codes));
});

test.each(fixtures)("$name breaks no MUST when it is judged from the file alone", (fixture) => {
  const judge = new Judge(fixture.header.transport ?? "stdio");
  for (const event of transcriptEvents(fixture)) judge.see(event);
  expect(judge.finish().filter(({ level, status }) => level === "must" && status === "failed")).toEqual([]);
});
