import { httpTarget, replay, webSocketTarget } from "barewire/testing";
import { expect, test } from "vitest";
import { appliesTo, fixtures } from "../conformance/corpus.ts";

export const targetAt = (url, transport) =>
  transport === "http" ? httpTarget(url) : webSocketTarget(url.replace("http", "ws"));

/** One test for each fixture that the transport can play. `targetFor` gets the fixture. */
export function testCorpus(transport, targetFor) {
  const played = fixtures.filter((fixture) => appliesTo(fixture, transport));
  test.each(played)("$name", async (fixture) => {
    const { outcomes } = await replay(fixture.path, await targetFor(fixture), { timeoutMs: 30_000 });
    expect(outcomes.filter(({ status }) => status === "failed")).toEqual([]);
  });
}
