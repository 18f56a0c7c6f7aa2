// An ordinary server on the official SDK 1.x, with sessions on HTTP.
import { randomUUID } from "node:crypto";
import { completable } from "@modelcontextprotocol/sdk/server/completable.js";
import { McpServer, ResourceTemplate } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { count, question, register, text } from "./official.js";
import { listen, wantsHttp } from "./serve.js";

function build() {
  const server = new McpServer({ name: "sdk1-peer", version: "1.0.0" }, { capabilities: { logging: {} } });
  const { month, report } = register(server, { ResourceTemplate, completable });
  server.registerPrompt("report", { argsSchema: { month } }, report);
  server.registerTool("count", { description: "Count to three." }, (extra) =>
    count(extra._meta?.progressToken, extra.sendNotification),
  );
  server.registerTool("greet", { description: "Ask for a name, and greet it." }, async (extra) => {
    const answer = await server.server.elicitInput(question, { relatedRequestId: extra.requestId });
    return text(`Hello, ${answer.content?.name ?? "stranger"}!`);
  });
  return server;
}

const sessions = new Map();

async function open() {
  const transport = new StreamableHTTPServerTransport({
    sessionIdGenerator: randomUUID,
    onsessioninitialized: (id) => sessions.set(id, transport),
    onsessionclosed: (id) => sessions.delete(id),
  });
  await build().connect(transport);
  return transport;
}

if (wantsHttp) {
  listen(async (request, response) => {
    const id = request.headers["mcp-session-id"];
    const transport = id === undefined ? await open() : sessions.get(id);
    if (transport) await transport.handleRequest(request, response);
    else response.writeHead(404).end();
  });
} else await build().connect(new StdioServerTransport());
