import { createFetchHandler } from "barewire/http";
import { serveSocket } from "barewire/ws";
import { buildServer } from "./server.js";

const server = buildServer({ secret: Deno.env.get("MCP_SECRET") });
const handle = createFetchHandler(server, { path: "/mcp", allowedHosts: ["localhost"] });

const { addr } = Deno.serve({ hostname: "127.0.0.1", port: Number(Deno.env.get("PORT") ?? 8000) }, (request) => {
  if (request.headers.get("upgrade") !== "websocket") return handle(request);
  if (request.headers.has("origin")) return new Response("Web pages may not connect.", { status: 403 });
  const { socket, response } = Deno.upgradeWebSocket(request, { protocol: "mcp" });
  serveSocket(server, socket);
  return response;
});
console.log(`http://127.0.0.1:${addr.port}/mcp`);
