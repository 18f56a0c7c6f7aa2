import { replay } from "barewire/testing";
import { expect, test } from "vitest";
import { appliesTo, fixtures, withServer } from "./corpus.ts";

/** One session of each era. */
export const isSample = ({ name }) => /^(2025-11-25|2026-07-28)[\\/]questions\./.test(name);

export function testFixtures(transport, isWanted = (_) => true) {
  const wanted = fixtures.filter((fixture) => appliesTo(fixture, transport) && isWanted(fixture));
  test.each(wanted)("$name", async ({ path, header, steps }) => {
    const { outcomes } = await withServer(transport, (server) => replay(path, server, { timeoutMs: 30_000 }));
    // Our own server leaves nothing to advise on.
    expect(outcomes.filter(({ status }) => status === "failed")).toEqual([]);
    if (transport !== (header.transport ?? "stdio")) return;
    const passed = new Set(outcomes.filter(({ status }) => status === "passed").map(({ id }) => id));
    const claimed = steps.flatMap(({ line }) => line.rules ?? []);
    expect(claimed.filter((rule) => !passed.has(rule))).toEqual([]);
  });
}
