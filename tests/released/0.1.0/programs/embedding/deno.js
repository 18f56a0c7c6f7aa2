import { createFetchHandler } from "barewire/http";
import { serveSocket } from "barewire/ws";
import { buildServer } from "./server.js";

const server = buildServer({ secret: Deno.env.get("MCP_SECRET") });
const handle = createFetchHandler(server, { path: "/mcp", allowedHosts: ["localhost"] });

const port = Number(Deno.env.get("PORT") ?? 8000);
const { addr } = Deno.serve({ hostname: "127.0.0.1", port }, async (request) => {
  if (request.headers.get("upgrade") !== "websocket") return handle(request);
  const caller = await handle.admit(request);
  if (caller instanceof Response) return caller;
  const { socket, response } = Deno.upgradeWebSocket(request, { protocol: "mcp" });
  serveSocket(server, socket, { caller });
  return response;
});
console.log(`http://127.0.0.1:${addr.port}/mcp`);
