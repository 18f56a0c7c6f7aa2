import { replay } from "barewire/testing";
import { describe, expect, test } from "vitest";
import { REVISIONS } from "../../src/protocol/revisions.ts";
import { Judge } from "../../src/replay/rules/judge.ts";
import { transcriptEvents } from "../../src/replay/transcript/events.ts";
import { appliesTo, fixtures, withServer } from "./corpus.ts";

describe.concurrent.each(["memory", "stdio", "http", "ws"])("over %s", (transport) => {
  test.each(fixtures.filter((fixture) => appliesTo(fixture, transport)))("$name", async ({ path, header, steps }) => {
    const { outcomes } = await withServer(transport, (server) => replay(path, server, { timeoutMs: 30_000 }));
    // Our own server leaves nothing to advise on.
    expect(outcomes.filter(({ status }) => status === "failed")).toEqual([]);
    if (transport !== (header.transport ?? "stdio")) return;
    const passed = new Set(outcomes.filter(({ status }) => status === "passed").map(({ id }) => id));
    const claimed = steps.flatMap(({ line }) => line.rules ?? []);
    expect(claimed.filter((rule) => !passed.has(rule))).toEqual([]);
  });
});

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
