import { describe } from "vitest";
import { isStdioSample, testFixtures } from "./suite.ts";

describe.concurrent("over stdio", () => testFixtures("stdio", (fixture) => !isStdioSample(fixture)));
