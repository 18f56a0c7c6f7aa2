import { createServer, ToolError } from "barewire";
import { serveStdio } from "barewire/stdio";
import { z } from "zod";

const server = createServer({ name: "call", version: "1.0.0" });
const input = z.object({ code: z.string(), count: z.int().optional(), tags: z.array(z.number()).optional() });
server.tool("echo", { description: "Gives it back.", input }, (args) => JSON.stringify(args));
server.tool("fail", {}, () => {
  throw new ToolError("It failed.");
});
server.tool("escape", {}, (_, { log, progress }) => {
  log("info", "\x1b]0;title\x07");
  progress(1, 2, "\x1b[2Jhalf");
  return "\x1b[31mred\x9b";
});
server.tool("wait", {}, (_, { progress, signal }) => {
  signal.addEventListener("abort", () => console.error("The tool saw the cancellation."));
  progress(1, 100, "waiting");
  return new Promise(() => {});
});
const Trip = z.object({ city: z.enum(["Oslo", "Lima"]), nights: z.int(), note: z.string().optional() });
server.tool(
  "book",
  { ask: (_, client) => client.form("trip", "Where to?", Trip), confirm: "Pay now?" },
  (_, { answer }) => JSON.stringify(answer),
);
server.resource("note://{id}", {}, ({ id }) => (id === "1" ? "First note" : undefined));
server.prompt("echo", { input: z.object({ year: z.string() }) }, ({ year }) => `Review ${year}.`);
serveStdio(server);
