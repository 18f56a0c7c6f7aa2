// An ordinary server on tmcp, which speaks both eras.
import { getRequestListener } from "@hono/node-server";
import { ZodJsonSchemaAdapter } from "@tmcp/adapter-zod";
import { HttpTransport } from "@tmcp/transport-http";
import { StdioTransport } from "@tmcp/transport-stdio";
import { McpServer } from "tmcp";
import { z } from "zod";
import { listen, wantsHttp } from "./serve.js";

const server = new McpServer(
  { name: "tmcp-peer", version: "1.0.0", description: "An ordinary server." },
  { adapter: new ZodJsonSchemaAdapter(), capabilities: { tools: { listChanged: true }, prompts: {}, resources: {} } },
);
server.tool(
  { name: "add", description: "Add two numbers.", schema: z.object({ a: z.number(), b: z.number() }) },
  ({ a, b }) => ({ content: [{ type: "text", text: String(a + b) }] }),
);
server.resource({ name: "readme", description: "A note.", uri: "note://readme" }, (uri) => ({
  contents: [{ uri, mimeType: "text/plain", text: "Read me." }],
}));
server.prompt({ name: "report", description: "A report.", schema: z.object({ month: z.string() }) }, ({ month }) => ({
  messages: [{ role: "user", content: { type: "text", text: `Analyse ${month}.` } }],
}));

if (wantsHttp) {
  const transport = new HttpTransport(server, { path: "/mcp", allowedOrigins: [] });
  listen(
    getRequestListener(async (request) => (await transport.respond(request)) ?? new Response(null, { status: 404 })),
  );
} else new StdioTransport(server).listen();
