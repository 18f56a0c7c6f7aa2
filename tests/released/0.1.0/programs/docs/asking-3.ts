import { setTimeout } from "node:timers/promises";
import { createServer } from "barewire";
import { enableTasks } from "barewire/tasks";

const server = createServer({ name: "reports", version: "1.0.0" });
const tasks = enableTasks(server);
server.tool("yearly_report", { description: "Takes minutes." }, async (_, context) => {
  await tasks.start(context);
  for (let month = 1; month <= 12; month++) {
    await setTimeout(10_000, undefined, { signal: context.signal });
    context.progress(month, 12);
  }
  return "The report.";
});
