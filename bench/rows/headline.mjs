import { afterStart, rate, roundTrip, startUp } from "../measures.mjs";
import { add, echo, listTools, serversFor } from "./work.mjs";

const stdio = { transport: "stdio", era: "legacy" };
const httpLegacy = { transport: "http", era: "legacy" };
const httpModern = { transport: "http", era: "modern" };

// A goal reads `ratio`, which is how many times better than the best peer we are, our figure and the floor's.
const times = (least) => ({ text: `${least}x`, met: ({ ratio }) => ratio >= least });
const ownShare = (most, unit) => ({
  text: `ahead; own share under ${most} ${unit}`,
  met: ({ ratio, ours, floor }) => ratio > 1 && ours - floor < most,
  detail: ({ ours, floor }) => `${(ours - floor).toFixed(1)} ${unit}`,
});
const nearFloor = (most) => ({
  text: `within ${most}x of the floor`,
  met: ({ ours, floor }) => ours / floor <= most,
  detail: ({ ours, floor }) => `${(ours / floor).toFixed(2)}x`,
});

const row = (name, title, setup, measure, goal) => ({ name, title, servers: serversFor(setup), ...measure, goal });
const resident = async (client) => [(await client.usage()).residentBytes / 1e6];

export const headline = [
  row("stdio-calls", "stdio, pipelined calls", stdio, rate(stdio, add(), { byCpu: true }), times(4)),
  row("stdio-list", "stdio, `tools/list` round trip", stdio, roundTrip(stdio, listTools(), "µs"), times(8)),
  row("http-legacy", "HTTP legacy calls, 32 connections", httpLegacy, rate(httpLegacy, add()), times(2)),
  row("http-modern", "HTTP modern calls, 32 connections", httpModern, rate(httpModern, add()), times(5)),
  row("start", "Spawn to `tools/list`", stdio, startUp(stdio, listTools()), ownShare(15, "ms")),
  row(
    "memory",
    "Resident memory after start",
    stdio,
    afterStart(stdio, listTools(), "MB", resident),
    ownShare(3, "MB"),
  ),
  row("echo", "3 MB echo over stdio", stdio, roundTrip(stdio, echo(3e6), "ms"), nearFloor(1.25)),
];
