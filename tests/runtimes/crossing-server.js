// Tools whose state crosses from one request to another, for a runtime that ties I/O and timers to a request.
import { createServer } from "barewire";
import { enableTasks } from "barewire/tasks";

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export function buildServer(options) {
  const server = createServer({ name: "crossing", version: "1.0.0", ...options });
  const tasks = enableTasks(server, { pollIntervalMs: 10 });
  const aborted = [];

  server.tool("confirm", { confirm: "Go on?" }, () => sleep(1).then(() => "Done."));
  server.tool("hold", {}, async (_, { signal, progress, meta }) => {
    // workerd notices that a client has left only when it next writes.
    for (let step = 1; !signal.aborted; step++) {
      progress(step);
      // There the signal is handed to the runtime, as it would be for a fetch.
      await (globalThis.scheduler?.wait?.(20, { signal }) ?? sleep(20)).catch(() => {});
    }
    aborted.push(meta.label);
    return "Held.";
  });
  server.tool("aborted", {}, () => aborted.join());
  server.resource("note://watched", { subscribe: true }, () => "Watched.");
  server.tool("touch", {}, () => {
    server.resourceUpdated("note://watched");
    return sleep(1).then(() => "Done.");
  });
  server.tool("job", {}, async (_, context) => {
    await tasks.start(context, { required: true });
    await sleep(100);
    return "Done.";
  });
  return server;
}
