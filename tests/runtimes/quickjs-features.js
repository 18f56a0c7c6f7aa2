// One feature for each thing that the core takes from its host.
import { createServer } from "barewire";
import { enableTasks } from "barewire/tasks";

globalThis.build = (options) => {
  const server = createServer({ name: "bare", version: "1.0.0", ...options });
  const tasks = enableTasks(server);
  server.tool("plain", {}, async () => "Done.");
  server.tool("signal", {}, (_, { signal }) => (signal.aborted ? "Aborted." : "Done."));
  server.tool("confirm", { confirm: "Go on?" }, () => "Done.");
  server.tool("task", {}, (_, context) => tasks.start(context).then(() => "Done."));
  server.tool("crash", {}, () => {
    throw new Error("An accident.");
  });
  server.resource("data://bytes", {}, () => Uint8Array.of(71, 73, 70));
  return server;
};
