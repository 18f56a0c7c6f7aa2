import { describe, expect, test } from "vitest";
import { schemaRefusals } from "../../../src/conformance/rules/catalogue/real-clients.ts";
import { rules } from "../../../src/conformance/rules/catalogue.ts";
import { cases } from "./cases/all.ts";
import { failed, judge } from "./lines.ts";

test("every rule has a passing and a failing transcript", () => {
  // The refusals in a schema are data, which advice.test.ts and tests/schema put to the test.
  expect(Object.keys(cases).sort()).toEqual([...rules.keys()].filter((id) => !(id in schemaRefusals)).sort());
});

describe.each(Object.keys(cases))("%s", (id) => {
  const { side } = rules.get(id);

  test("passes", () => {
    const outcomes = judge(cases[id](false), false, side);
    expect(failed(outcomes)).toEqual([]);
    expect(outcomes.find((outcome) => outcome.id === id).status).toBe("passed");
  });

  test("fails", () => {
    const outcomes = judge(cases[id](true), id === "stdio-exit", side);
    expect(failed(outcomes)).toEqual([id]);
    const [finding] = outcomes.find((outcome) => outcome.id === id).findings;
    expect(finding.message).not.toMatch(/undefined|\[object/);
    expect(finding.events.at(-1).line).toBeGreaterThan(1);
  });
});

test("the client gets the same outcomes when it is judged alone", () => {
  for (const lines of Object.values(cases).map((linesOf) => linesOf(true))) {
    const [alone, beside] = [{ only: "client" }, {}].map((options) => judge(lines, false, "client", options));
    expect(JSON.stringify(alone)).toBe(JSON.stringify(beside));
  }
});

test("with no events, no rule is observed", () => {
  expect(new Set(judge([]).map(({ status }) => status))).toEqual(new Set(["not observed"]));
});
