// Legacy calls on the fetch handler, on each runtime. They are judged by the server's CPU time, since Bun and Deno can
// answer faster than the load generator asks.
import { either, nearFloor, times } from "../goals.mjs";
import { rate } from "../measures.mjs";
import { add, serversFor } from "./work.mjs";

export const runtimes = ["Node", "Bun", "Deno", "workerd"].map((title) => {
  const runtime = title.toLowerCase();
  const setup = { transport: "fetch", era: "legacy", ...(runtime !== "node" && { runtime }) };
  return {
    name: `fetch-${runtime}`,
    title: `Legacy calls on the fetch handler, ${title}`,
    servers: serversFor(setup),
    ...rate(setup, add(), { byCpu: true }),
    goal: either(times(3), nearFloor(15)),
  };
});
