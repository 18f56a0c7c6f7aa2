import { createFetchHandler } from "barewire/http";
import { serveSocket } from "barewire/ws";
import { buildServer } from "./server.js";

const server = buildServer({ secret: Bun.env.MCP_SECRET });
const handle = createFetchHandler(server, { path: "/mcp", allowedHosts: ["localhost"] });

const { url } = Bun.serve({
  hostname: "127.0.0.1",
  port: Bun.env.PORT ?? 8000,
  // By default Bun ends a response that is quiet for ten seconds, as a slow tool's is.
  idleTimeout: 0,
  async fetch(request, bun) {
    if (request.headers.get("upgrade") !== "websocket") return handle(request);
    const caller = await handle.admit(request);
    if (caller instanceof Response) return caller;
    if (!bun.upgrade(request, { data: { caller } })) return new Response("The upgrade failed.", { status: 400 });
  },
  // Bun's sockets have no addEventListener, so each keeps its listeners in `data`.
  websocket: {
    // Past a limit Bun would drop replies. barewire holds requests back instead.
    backpressureLimit: 0,
    open(socket) {
      const adapted = {
        send: (text) => socket.send(text),
        close: (code, reason) => socket.close(code, reason),
        addEventListener: (type, listener) => Object.assign(socket.data, { [type]: listener }),
        get bufferedAmount() {
          return socket.getBufferedAmount();
        },
      };
      serveSocket(server, adapted, { caller: socket.data.caller });
    },
    message: (socket, data) => socket.data.message({ data }),
    close: (socket) => socket.data.close(),
  },
});
console.log(`${url}mcp`);
