// @modelcontextprotocol/server 2.x, which speaks both eras.
import {
  createMcpHandler,
  inputRequired,
  McpServer,
  ResourceTemplate,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import { count, f, register, serveSession } from "./official.mjs";
import { info, setup, text } from "./tools.mjs";

let handler;

function build() {
  const server = new McpServer(info, f ? { capabilities: { resources: { subscribe: true } } } : {});
  register(server, ResourceTemplate);
  if (!f) return server;
  server.registerPrompt("report", { argsSchema: f.Month }, f.report);
  server.registerTool("count", { inputSchema: f.Size }, ({ size }, { mcpReq }) =>
    count(size, mcpReq._meta.progressToken, mcpReq.notify),
  );
  server.registerTool("ask", {}, ({ mcpReq }) => {
    const answer = mcpReq.inputResponses?.name;
    if (answer) return text(f.Name.parse(answer.content).name);
    return inputRequired({ inputRequests: { name: inputRequired.elicit(f.question) } });
  });
  server.registerTool("touch", {}, async () => {
    if (handler) handler.notify.resourceUpdated(f.WATCHED);
    else await server.server.sendResourceUpdated({ uri: f.WATCHED });
    return text("Touched.");
  });
  return server;
}

// Both entries stop at 1,024 listeners by default.
const options = { maxSubscriptions: 20_000 };
if (setup.transport === "stdio") (await import("@modelcontextprotocol/server/stdio")).serveStdio(build, options);
else if (setup.era === "legacy") await serveSession(build(), WebStandardStreamableHTTPServerTransport);
else {
  // For the modern era, the SDK builds a server for each request.
  handler = createMcpHandler(build, options);
  (await import("./listen.mjs")).listenWithFetch(handler.fetch);
}
