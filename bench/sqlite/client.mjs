import { spawn } from "node:child_process";
import { once } from "node:events";
import { Agent, request as httpRequest } from "node:http";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

// Clients start servers without it, and Node 20 alone would spend 35 ms reading the certificates.
delete process.env.NODE_EXTRA_CA_CERTS;

export const here = (path) => fileURLToPath(new URL(path, import.meta.url));

const REVISION = "2025-11-25";

/** Returns a function that sends a message, and resolves to its reply if it is a request. */
function overStdio(child) {
  const waiting = new Map();
  let unfinished = "";
  child.stdout.setEncoding("utf8").on("data", (chunk) => {
    const lines = (unfinished + chunk).split("\n");
    unfinished = lines.pop();
    // Requests that these replies set off leave in one write, so that the client is not what is measured.
    child.stdin.cork();
    for (const line of lines) {
      const reply = JSON.parse(line);
      waiting.get(reply.id)?.(reply);
      waiting.delete(reply.id);
    }
    queueMicrotask(() => process.nextTick(() => child.stdin.uncork()));
  });
  return (message) => {
    child.stdin.write(`${JSON.stringify(message)}\n`);
    return message.id && new Promise((resolve) => waiting.set(message.id, resolve));
  };
}

/** The same for a server that prints its address on stderr. */
async function overHttp(child) {
  let port;
  for await (const line of createInterface(child.stderr)) {
    port = /127\.0\.0\.1:(\d+)/.exec(line)?.[1];
    if (port > 0) break;
  }
  child.stderr.resume();
  const headers = {
    "content-type": "application/json",
    accept: "application/json, text/event-stream",
    "mcp-protocol-version": REVISION,
  };
  const target = { host: "127.0.0.1", port, path: "/mcp", method: "POST", agent: new Agent({ keepAlive: true }) };
  return (message) =>
    new Promise((resolve, reject) => {
      const onResponse = (response) => {
        if (response.headers["mcp-session-id"]) headers["mcp-session-id"] = response.headers["mcp-session-id"];
        let body = "";
        response.setEncoding("utf8").on("data", (chunk) => {
          body += chunk;
        });
        // The reply is JSON, or an event stream of one event.
        response.on("end", () => resolve(message.id && JSON.parse(body.slice(body.indexOf("{")))));
      };
      httpRequest({ ...target, headers }, onResponse)
        .on("error", reject)
        .end(JSON.stringify(message));
    });
}

/** A server, after its handshake. `call` throws if the tool fails, and adds the result's `text`. */
export async function connect([program, ...args], { http = false } = {}) {
  const child = spawn(program, args, { stdio: ["pipe", "pipe", http ? "pipe" : "ignore"] });
  const send = http ? await overHttp(child) : overStdio(child);
  let lastId = 0;
  const request = async (method, params) => {
    const { result, error } = await send({ jsonrpc: "2.0", id: ++lastId, method, params });
    return result ?? { isError: true, content: [{ text: error.message }] };
  };
  const clientInfo = { name: "bench", version: "1" };
  await request("initialize", { protocolVersion: REVISION, capabilities: {}, clientInfo });
  await send({ jsonrpc: "2.0", method: "notifications/initialized" });
  return {
    pid: child.pid,
    request,
    async call(name, input = {}) {
      const result = await request("tools/call", { name, arguments: input });
      result.text = result.content.map((part) => part.text ?? "").join("");
      if (result.isError) throw new Error(result.text);
      return result;
    },
    close() {
      child.kill();
      return once(child, "exit");
    },
  };
}

export const BAREWIRE = [process.execPath, here("../../dist/cli.js"), "sqlite"];

export const barewire = (...args) => connect([...BAREWIRE, ...args]);
