// An ordinary server on the official SDK 2.x, which speaks both eras.
import { localhostHostValidation, localhostOriginValidation, toNodeHandler } from "@modelcontextprotocol/node";
import {
  completable,
  createMcpHandler,
  inputRequired,
  McpServer,
  ResourceTemplate,
} from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";
import { count, question, register, text } from "./official.js";
import { listen, wantsHttp } from "./serve.js";

function build() {
  const server = new McpServer({ name: "sdk2-peer", version: "1.0.0" }, { capabilities: { logging: {} } });
  const { month, report } = register(server, { ResourceTemplate, completable });
  server.registerPrompt("report", { argsSchema: z.object({ month }) }, report);
  server.registerTool("count", { description: "Count to three." }, ({ mcpReq }) =>
    count(mcpReq._meta?.progressToken, mcpReq.notify),
  );
  server.registerTool("greet", { description: "Ask for a name, and greet it." }, ({ mcpReq }) => {
    const answer = mcpReq.inputResponses?.name;
    if (answer) return text(`Hello, ${answer.content?.name ?? "stranger"}!`);
    return inputRequired({
      inputRequests: { name: inputRequired.elicit(question) },
      requestState: crypto.randomUUID(),
    });
  });
  return server;
}

if (wantsHttp) {
  const guards = [localhostHostValidation(), localhostOriginValidation()];
  const handle = toNodeHandler(createMcpHandler(build));
  listen((request, response) => guards.every((guard) => guard(request, response)) && handle(request, response));
} else serveStdio(build);
