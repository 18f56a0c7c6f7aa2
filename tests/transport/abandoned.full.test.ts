import { fork } from "node:child_process";
import { once } from "node:events";
import { Agent, request as httpRequest } from "node:http";
import { afterAll, beforeAll, expect, test } from "vitest";
import { WebSocket } from "ws";
import { root } from "../support/paths.ts";
import { CAN_ANSWER, handshake, MODERN, modernMeta, request } from "../support/peer.ts";

let child;
let port;
const agent = new Agent({ keepAlive: true });

beforeAll(async () => {
  child = fork(`${root}tests/transport/abandoned-server.mjs`, { execArgv: ["--expose-gc"] });
  [port] = await once(child, "message");
});
afterAll(() => child.disconnect());

async function heap() {
  agent.destroy();
  child.send("heap");
  return (await once(child, "message"))[0];
}

/** Reads until `awaited` has arrived and then hangs up, or else reads to the end. */
function send(message, headers = {}, awaited = undefined, path = "/mcp") {
  const all = { "content-type": "application/json", accept: "application/json, text/event-stream", ...headers };
  return new Promise((resolve, reject) => {
    const outgoing = httpRequest(
      { host: "127.0.0.1", port, path, agent, method: message ? "POST" : "GET", headers: all },
      (incoming) => {
        let text = "";
        incoming.on("data", (chunk) => {
          text += chunk;
          if (awaited && text.includes(awaited)) resolve(incoming.destroy());
        });
        incoming.on("end", () =>
          awaited ? reject(new Error(`No ${awaited} in ${text}`)) : resolve({ text, ...incoming.headers }),
        );
      },
    );
    outgoing.on("error", reject).end(JSON.stringify(message));
  });
}

const session = async () => ({ "mcp-session-id": (await send(handshake("2025-11-25", CAN_ANSWER)))["mcp-session-id"] });
const modern = (method, params, awaited) =>
  send(
    request(1, method, { ...params, _meta: modernMeta(CAN_ANSWER) }),
    { "mcp-protocol-version": MODERN, "mcp-method": method, "mcp-name": "risky" },
    awaited,
  );

async function socketWithQuestion() {
  const socket = new WebSocket(`ws://127.0.0.1:${port}/mcp`, "mcp");
  await once(socket, "open");
  for (const message of [handshake("2025-11-25", CAN_ANSWER), request(1, "tools/call", { name: "risky" })]) {
    socket.send(JSON.stringify(message));
    await once(socket, "message");
  }
  socket.terminate();
}

async function repeat(count, action) {
  const worker = async () => {
    for (let done = 0; done < count / 20; done++) await action();
  };
  await Promise.all(Array.from({ length: 20 }, worker));
}

test.each([
  ["sessions", 100_000, session],
  [
    "modern listeners",
    10_000,
    () => modern("subscriptions/listen", { notifications: { toolsListChanged: true } }, "acknowledged"),
  ],
  [
    "modern questions",
    10_000,
    async () => expect((await modern("tools/call", { name: "risky" })).text).toContain("input_required"),
  ],
  ["legacy GET streams", 10_000, async () => send(undefined, await session(), "retry")],
  ["legacy questions", 10_000, async () => send(request(1, "tools/call", { name: "risky" }), await session(), "Sure?")],
  ["WebSockets with a question", 10_000, socketWithQuestion],
  ["HTTP+SSE streams", 10_000, () => send(undefined, {}, "endpoint", "/sse")],
])(
  "%s, %i of them opened and abandoned, leave the heap where it was",
  { timeout: 300_000 },
  async (_, count, action) => {
    // Compiled code is on the heap too.
    await repeat(2000, action);
    const before = await heap();
    await repeat(count, action);
    const after = await heap();
    // A leak of 64 bytes for each would be more than this.
    expect(after - before).toBeLessThan(600_000);
  },
);
