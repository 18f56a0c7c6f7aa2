// No library: it parses, calls and stringifies, and checks nothing. It holds the same Zod schemas and lists them, so
// what a server takes beyond it, in start-up time and memory, is that server's own share.
// A `peer` has `reply(text)`, for the answer, and `send(text)`, for what goes before it.
import { z } from "zod";
import { info, setup, text, tools } from "./tools.mjs";

const byName = new Map(tools.map((tool) => [tool.name, tool]));
const listing = ({ name, description, input }) => ({ name, description, inputSchema: z.toJSONSchema(input) });
let listed;

/** A method gives its result, or replies by itself. */
const methods = {
  initialize: ({ protocolVersion }) => ({ protocolVersion, capabilities: { tools: {} }, serverInfo: info }),
  "notifications/initialized": (_params, peer) => peer.reply(""),
  "tools/call": (params) => text(byName.get(params.name).run(params.arguments)),
  "tools/list"(_params, peer, id) {
    listed ??= JSON.stringify({ tools: tools.map(listing) });
    peer.reply(`{"jsonrpc":"2.0","id":${id},"result":${listed}}`);
  },
};
if (setup.features) Object.assign(methods, (await import("./floor-features.mjs")).methodsBeside(methods));

function receive(json, peer) {
  const { id, method = "response", params, result: answer } = JSON.parse(json);
  const result = methods[method](params ?? answer, peer, id);
  if (result) peer.reply(JSON.stringify({ jsonrpc: "2.0", id, result }));
}

const headers = { "content-type": "application/json" };

function serveStdio() {
  let rest = "";
  let unsent = "";
  function flush() {
    process.stdout.write(unsent);
    unsent = "";
  }
  function send(message) {
    if (!message) return;
    if (!unsent) process.nextTick(flush);
    unsent += `${message}\n`;
  }
  const peer = { send, reply: send };
  process.stdin.setEncoding("utf8").on("data", (chunk) => {
    rest += chunk;
    if (!chunk.includes("\n")) return;
    const lines = rest.split("\n");
    rest = lines.pop();
    for (const line of lines) receive(line, peer);
  });
}

/** A reply is plain JSON unless something was sent before it. The events of one turn go out in one write. */
class HttpPeer {
  unsent = "";
  constructor(response) {
    this.response = response;
  }
  send(message) {
    if (!this.response.headersSent) this.response.writeHead(200, { "content-type": "text/event-stream" });
    if (!this.unsent) process.nextTick(() => this.unsent && this.response.write(this.take()));
    this.unsent += `data: ${message}\n\n`;
  }
  take() {
    const { unsent } = this;
    this.unsent = "";
    return unsent;
  }
  reply(message) {
    if (this.response.headersSent) this.response.end(`${this.take()}data: ${message}\n\n`);
    else {
      // This is quicker than `end(message)`, which hands the socket two pieces.
      this.response.writeHead(200, { "content-length": Buffer.byteLength(message), ...headers }).write(message);
      this.response.socket.uncork();
      this.response.end();
    }
  }
}

function onRequest(request, response) {
  let body = "";
  request.on("data", (chunk) => {
    body += chunk;
  });
  request.on("end", () => receive(body, new HttpPeer(response)));
}

async function onFetch(request) {
  let body;
  receive(await request.text(), { reply: (message) => (body = message) });
  return new Response(body, { headers });
}

function onSocket(webSocket, { socket }) {
  const peer = { reply: (message) => message && webSocket.send(message) };
  webSocket.on("message", (data) => {
    if (!socket.writableCorked) {
      socket.cork();
      process.nextTick(() => socket.uncork());
    }
    receive(String(data), peer);
  });
}

if (setup.transport === "stdio") serveStdio();
else if (setup.transport === "fetch") (await import("./listen.mjs")).listenWithFetch(onFetch);
else {
  const ws = setup.transport === "ws" && (await import("ws"));
  const server = await (await import("./listen.mjs")).listen(onRequest);
  if (ws) new ws.WebSocketServer({ server }).on("connection", onSocket);
}
