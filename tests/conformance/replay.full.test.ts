import { describe } from "vitest";
import { isSample, testFixtures } from "./suite.ts";

describe.concurrent.each(["stdio", "ws"])("over %s", (transport) =>
  testFixtures(transport, (fixture) => !isSample(fixture)),
);
