// An ordinary server on mcp-lite, which speaks HTTP alone.
import { getRequestListener } from "@hono/node-server";
import { McpServer, StreamableHttpTransport } from "mcp-lite";
import { z } from "zod";
import { listen } from "./serve.js";

const server = new McpServer({
  name: "mcp-lite-peer",
  version: "1.0.0",
  schemaAdapter: (schema) => z.toJSONSchema(schema),
});
server.tool("add", {
  description: "Add two numbers.",
  inputSchema: z.object({ a: z.number(), b: z.number() }),
  handler: ({ a, b }) => ({ content: [{ type: "text", text: String(a + b) }] }),
});
server.resource("note://readme", { name: "readme", mimeType: "text/plain" }, async (uri) => ({
  contents: [{ uri: uri.href, type: "text", mimeType: "text/plain", text: "Read me." }],
}));
server.prompt("report", {
  arguments: z.object({ month: z.string() }),
  handler: ({ month }) => ({ messages: [{ role: "user", content: { type: "text", text: `Analyse ${month}.` } }] }),
});

const handle = new StreamableHttpTransport().bind(server);
listen(getRequestListener((request) => handle(request)));
