// The server that the command-line, overload and replica tests run. It knows nothing of guards.
import { setTimeout as sleep } from "node:timers/promises";
import { createServer } from "barewire";
import { enableTasks } from "barewire/tasks";
import { z } from "zod";

const server = createServer({ name: "team", version: "1.0.0" });
const tasks = enableTasks(server, { pollIntervalMs: 20, leaseMs: 3000 });
const replica = process.env.REPLICA ?? "only";
const Wait = z.object({ ms: z.number().default(0), mark: z.string().optional() });

async function wait({ ms, mark }, { signal }) {
  if (mark) console.error(`began ${mark}`);
  await sleep(ms, undefined, { signal });
  return replica;
}

server.tool("whoami", {}, (_, { caller }) => caller.id);
server.tool("staff", { scopes: ["staff"] }, () => "staff");
server.tool("wait", { input: Wait }, wait);
server.tool("job", { input: Wait }, (args, context) => tasks.start(context).then(() => wait(args, context)));
server.tool("careful", { confirm: "Sure?" }, () => "confirmed");
const askName = (client) => client.form("name", "Who?", z.object({ name: z.string() }));
const greet = (_, { answer }) => `Hello, ${answer.name}!`;
server.tool("greet", { ask: (_, client) => askName(client) }, greet);
server.tool("greet_later", { ask: (_, client, context) => tasks.start(context).then(() => askName(client)) }, greet);
server.tool("hang_up", {}, async (_, { disconnect, log }) => {
  disconnect();
  log("info", "missed");
  await sleep(50);
  return replica;
});
server.resource("news://today", { subscribe: true }, () => "News.");
server.tool("announce", {}, () => server.resourceUpdated("news://today") ?? replica);
server.tool("memory", {}, () => {
  globalThis.gc();
  return JSON.stringify(process.memoryUsage());
});
if (process.env.GREETING) {
  server.store.set("greeting", process.env.GREETING, 600_000);
  server.store.increment("starts", 600_000);
}

export default server;
