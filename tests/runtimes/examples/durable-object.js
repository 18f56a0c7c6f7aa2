import { DurableObject } from "cloudflare:workers";
import { createFetchHandler } from "barewire/http";
import { serveSocket } from "barewire/ws";
import { buildServer } from "./server.js";

export class Mcp extends DurableObject {
  server = buildServer({ secret: this.env.MCP_SECRET });
  handle = createFetchHandler(this.server, { path: "/mcp", allowedHosts: [this.env.MCP_HOST] });

  fetch(request) {
    if (request.headers.get("upgrade") !== "websocket") return this.handle(request);
    if (request.headers.has("origin")) return new Response("Web pages may not connect.", { status: 403 });
    const [theirs, ours] = Object.values(new WebSocketPair());
    ours.accept();
    serveSocket(this.server, ours);
    return new Response(null, { status: 101, webSocket: theirs, headers: { "sec-websocket-protocol": "mcp" } });
  }
}

export default { fetch: (request, env) => env.MCP.getByName("main").fetch(request) };
