import { setTimeout as sleep } from "node:timers/promises";
import { RpcError, type Server, ToolError } from "barewire";
import { enableTasks } from "barewire/tasks";
import * as z from "zod";
import { askName } from "./questions.ts";

const Confirmation = z.object({ confirm: z.boolean().default(false) });

export function addTasks(server: Server): void {
  const tasks = enableTasks(server, { pollIntervalMs: 200 });

  server.tool(
    "greet",
    { description: "Greets at once.", input: z.object({ name: z.string() }) },
    ({ name }) => `Hello, ${name}!`,
  );
  server.tool(
    "slow_compute",
    {
      description: "Waits, as a task if it can.",
      input: z.object({ seconds: z.number().min(0).max(3600).default(1) }),
    },
    async ({ seconds }, context) => {
      if (seconds > 0) await tasks.start(context);
      await sleep(seconds * 1000, undefined, { signal: context.signal });
      return `Computed for ${seconds} s.`;
    },
  );
  server.tool("failing_job", { description: "A task that ends in a tool error." }, async (_, context) => {
    await tasks.start(context, { required: true });
    await sleep(1000);
    throw new ToolError("The job failed.");
  });
  server.tool("protocol_error_job", { description: "A task that ends in a JSON-RPC error." }, async (_, context) => {
    await tasks.start(context);
    throw new RpcError(-32603, "The job broke down.");
  });

  // Questions put after `tasks.start` travel through the task. Those put before it come first, in rounds.
  server.tool(
    "confirm_delete",
    {
      description: "A task that asks one question. It deletes nothing.",
      async ask(_, client, context) {
        await tasks.start(context);
        return client.form("confirmation", "Delete the file?", Confirmation);
      },
    },
    (_, { answer }) => (answer.confirm ? "Deleted." : "Kept."),
  );
  server.tool(
    "multi_input",
    {
      description: "A task that asks two questions at once.",
      async ask(_, client, context) {
        await tasks.start(context);
        const Name = z.object({ name: z.string().optional() });
        return Promise.all([
          client.form("name", "What is your name?", Name),
          client.form("confirmation", "Go on?", Confirmation),
        ]);
      },
    },
    (_, { answer }) => JSON.stringify(answer),
  );
  server.tool(
    "test_tool_with_task",
    { description: "Asks for a name, then becomes a task.", ask: (_, client) => askName(client) },
    async (_, context) => {
      await tasks.start(context, { required: true });
      return `Hello, ${context.answer.name}!`;
    },
  );
}
