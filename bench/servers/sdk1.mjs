// @modelcontextprotocol/sdk 1.x, which speaks the legacy revisions.
import { McpServer, ResourceTemplate } from "@modelcontextprotocol/sdk/server/mcp.js";
import { count, f, register, serveSession } from "./official.mjs";
import { info, setup, text } from "./tools.mjs";

const tasks = setup.features === "tasks" && (await import("@modelcontextprotocol/sdk/experimental/tasks"));
const server = new McpServer(
  info,
  tasks
    ? { capabilities: { tasks: { requests: { tools: { call: {} } } } }, taskStore: new tasks.InMemoryTaskStore() }
    : {},
);
register(server, ResourceTemplate);

if (f) {
  server.registerPrompt("report", { argsSchema: f.Month.shape }, f.report);
  server.registerTool("count", { inputSchema: f.Size }, ({ size }, extra) =>
    count(size, extra._meta.progressToken, extra.sendNotification),
  );
  server.registerTool("ask", {}, async ({ requestId }) =>
    text((await server.server.elicitInput(f.question, { relatedRequestId: requestId })).content.name),
  );
}
if (tasks) {
  server.experimental.tasks.registerToolTask(
    "job",
    { inputSchema: f.Numbers },
    {
      async createTask(args, { taskStore }) {
        const task = await taskStore.createTask({ ttl: 3_600_000 });
        f.addLater(args).then((sum) => taskStore.storeTaskResult(task.taskId, "completed", text(sum)));
        return { task };
      },
      getTask: (_, { taskStore, taskId }) => taskStore.getTask(taskId),
      getTaskResult: (_, { taskStore, taskId }) => taskStore.getTaskResult(taskId),
    },
  );
}

if (setup.transport === "stdio") {
  const { StdioServerTransport } = await import("@modelcontextprotocol/sdk/server/stdio.js");
  await server.connect(new StdioServerTransport());
} else {
  const http = await import("@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js");
  await serveSession(server, http.WebStandardStreamableHTTPServerTransport);
}
