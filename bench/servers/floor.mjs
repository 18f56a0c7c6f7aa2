// No library: it parses, calls and stringifies, and checks nothing. It holds the same Zod schemas and lists them, so
// what a server takes beyond it, in start-up time and memory, is that server's own share.
import { z } from "zod";
import { info, setup, text, tools } from "./tools.mjs";

const byName = new Map(tools.map((tool) => [tool.name, tool]));
let listed;
const methods = {
  initialize: ({ protocolVersion }) => ({ protocolVersion, capabilities: { tools: {} }, serverInfo: info }),
  "tools/call": (params) => text(byName.get(params.name).run(params.arguments)),
  "tools/list"() {
    listed ??= tools.map(({ name, description, input }) => ({ name, description, inputSchema: z.toJSONSchema(input) }));
    return { tools: listed };
  },
};

function answer(json) {
  const { id, method, params } = JSON.parse(json);
  return id === undefined ? "" : JSON.stringify({ jsonrpc: "2.0", id, result: methods[method](params) });
}

const headers = { "content-type": "application/json" };

if (setup.transport === "stdio") {
  let rest = "";
  process.stdin.setEncoding("utf8").on("data", (chunk) => {
    rest += chunk;
    if (!chunk.includes("\n")) return;
    const lines = rest.split("\n");
    rest = lines.pop();
    let replies = "";
    for (const line of lines) {
      const reply = answer(line);
      if (reply) replies += `${reply}\n`;
    }
    process.stdout.write(replies);
  });
} else if (setup.transport === "fetch") {
  const { listenWithFetch } = await import("./listen.mjs");
  listenWithFetch(async (request) => new Response(answer(await request.text()), { headers }));
} else {
  const ws = setup.transport === "ws" && (await import("ws"));
  const server = (await import("./listen.mjs")).listen((request, response) => {
    let body = "";
    request.on("data", (chunk) => {
      body += chunk;
    });
    request.on("end", () => {
      const reply = answer(body);
      response.writeHead(200, { ...headers, "content-length": Buffer.byteLength(reply) }).end(reply);
    });
  });
  if (ws) {
    new ws.WebSocketServer({ server }).on("connection", (webSocket, { socket }) => {
      webSocket.on("message", (data) => {
        if (!socket.writableCorked) {
          socket.cork();
          process.nextTick(() => socket.uncork());
        }
        const reply = answer(String(data));
        if (reply) webSocket.send(reply);
      });
    });
  }
}
