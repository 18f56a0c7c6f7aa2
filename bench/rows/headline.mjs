import { both, either, halfOfReleasedShare, nearFloor, ofFloor, ownShare, times } from "../goals.mjs";
import { afterStart, rate, roundTrip, startUp } from "../measures.mjs";
import { add, echo, listTools, serversFor } from "./work.mjs";

const stdio = { transport: "stdio", era: "legacy" };
const httpLegacy = { transport: "http", era: "legacy" };
const httpModern = { transport: "http", era: "modern" };

const row = (name, title, setup, measure, goal) => ({ name, title, servers: serversFor(setup), ...measure, goal });
const resident = async (client) => [(await client.usage()).residentBytes / 1e6];

export const headline = [
  row("stdio-calls", "stdio, pipelined calls", stdio, rate(stdio, add(), { byCpu: true }), both(times(5), ofFloor(85))),
  row(
    "stdio-list",
    "stdio, `tools/list` round trip",
    stdio,
    roundTrip(stdio, listTools(), "µs"),
    either(times(5), nearFloor(15)),
  ),
  row(
    "http-legacy",
    "HTTP legacy calls, 32 connections",
    httpLegacy,
    rate(httpLegacy, add()),
    both(times(2.5), ofFloor(95)),
  ),
  row(
    "http-modern",
    "HTTP modern calls, 32 connections",
    httpModern,
    rate(httpModern, add()),
    both(times(5), ofFloor(95)),
  ),
  row("start", "Spawn to `tools/list`", stdio, startUp(stdio, listTools()), both(times(1.2), halfOfReleasedShare(9))),
  row(
    "memory",
    "Resident memory after start",
    stdio,
    { ...afterStart(stdio, listTools(), "MB", resident), rounds: 3 },
    both(times(1), ownShare(3, "MB")),
  ),
  row("echo", "3 MB echo over stdio", stdio, roundTrip(stdio, echo(3e6), "ms"), nearFloor(25)),
];
