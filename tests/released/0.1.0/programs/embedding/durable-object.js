import { DurableObject } from "cloudflare:workers";
import { createFetchHandler } from "barewire/http";
import { serveSocket } from "barewire/ws";
import { buildServer } from "./server.js";

export class Mcp extends DurableObject {
  server = buildServer({ secret: this.env.MCP_SECRET });
  handle = createFetchHandler(this.server, { path: "/mcp", allowedHosts: [this.env.MCP_HOST] });

  async fetch(request) {
    if (request.headers.get("upgrade") !== "websocket") return this.handle(request);
    const caller = await this.handle.admit(request);
    if (caller instanceof Response) return caller;
    const [theirs, ours] = Object.values(new WebSocketPair());
    ours.accept();
    serveSocket(this.server, ours, { caller });
    return new Response(null, { status: 101, webSocket: theirs, headers: { "sec-websocket-protocol": "mcp" } });
  }
}

export default { fetch: (request, env) => env.MCP.getByName("main").fetch(request) };
