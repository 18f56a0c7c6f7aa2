// mcp-lite, which speaks two legacy revisions, over HTTP alone. It is fastest without sessions, but needs them to stream.
import { InMemoryClientRequestAdapter, InMemorySessionAdapter, McpServer, StreamableHttpTransport } from "mcp-lite";
import { z } from "zod";
import { listenWithFetch } from "./listen.mjs";
import { info, setup, structured, text, tools } from "./tools.mjs";

const server = new McpServer({ ...info, schemaAdapter: (schema) => z.toJSONSchema(schema) });
for (const { name, description, input, run } of tools) {
  server.tool(name, { description, inputSchema: input, handler: (args) => text(run(args)) });
}

if (setup.features) {
  const f = await import("./features.mjs");
  server.tool("add_later", { inputSchema: f.Numbers, handler: async (args) => text(await f.addLater(args)) });
  server.tool("orders", { inputSchema: f.Size, outputSchema: f.Orders, handler: (args) => structured(f.orders(args)) });
  server.tool("count", {
    inputSchema: f.Size,
    async handler({ size }, context) {
      for (let progress = 1; progress <= size; progress++) await context.progress({ progress, total: size });
      return text("Counted.");
    },
  });
  // A plain copy: it mistakes what Zod returns for a schema still to be converted.
  const schema = structuredClone(z.toJSONSchema(f.Name));
  server.tool("ask", {
    handler: async (_, context) => text((await context.elicit({ message: f.QUESTION, schema })).content.name),
  });
  server.prompt("report", { arguments: f.Month, handler: f.report });
  for (const template of f.templates) server.resource(template, {}, (uri, { item }) => f.contents(uri.href, item));
}

const adapters = setup.streams && {
  sessionAdapter: new InMemorySessionAdapter({ maxEventBufferSize: 1024 }),
  clientRequestAdapter: new InMemoryClientRequestAdapter({ defaultTimeoutMs: 30_000 }),
};
listenWithFetch(new StreamableHttpTransport(adapters || {}).bind(server));
