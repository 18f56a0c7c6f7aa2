// Starts one server and talks to it. Requests are built once; only their ids change.
import { once } from "node:events";
import { fileOf } from "./builds.mjs";
import { startProcess } from "./hosts.mjs";
import { links } from "./links.mjs";

const LEGACY = "2025-06-18";
const MODERN = "2026-07-28";
/** Every id has as many digits as this one, so a request's length never changes. */
const FIRST_ID = 100_000_000;
const clientInfo = { name: "bench", version: "1.0.0" };
export const ANSWER = { action: "accept", content: { name: "Ada" } };

export async function startServer(name, setup, nodeFlags = []) {
  const { child, usage, stop } = await startProcess(fileOf(name, setup), setup, nodeFlags);
  const exited = once(child, "exit");
  const { promise: failed, reject: fail } = withResolvers();
  failed.catch(() => {});
  exited.then(([status]) => fail(new Error(`${name} exited with status ${status}.`)));
  child.stdin.on("error", fail);

  // SDK 1.x has tasks only as 2025-11-25 defined them.
  const modern = setup.era === "modern" && name !== "sdk1";
  const capabilities = {
    ...(setup.features === "questions" && { elicitation: {} }),
    ...(setup.features === "tasks" && modern && { extensions: { "io.modelcontextprotocol/tasks": {} } }),
  };
  const envelope = {
    "io.modelcontextprotocol/protocolVersion": MODERN,
    "io.modelcontextprotocol/clientCapabilities": capabilities,
    "io.modelcontextprotocol/clientInfo": clientInfo,
  };
  const pending = new Map();
  let nextId = FIRST_ID;

  function receive(json) {
    client.receivedAt = performance.now();
    try {
      route(JSON.parse(json), json);
    } catch (error) {
      fail(error);
    }
  }

  function route(message, json) {
    if (message.method === "elicitation/create") post({ id: message.id, result: ANSWER });
    else if (message.method) client.onNotification(message);
    else if (!message.result || !pending.has(message.id)) fail(new Error(`${name} answered ${json.slice(0, 300)}`));
    else {
      pending.get(message.id)(message.result);
      pending.delete(message.id);
    }
  }

  function frame({ method, params, ...rest }, asModern = false) {
    let headers = `mcp-protocol-version: ${asModern ? MODERN : LEGACY}\r\n`;
    if (asModern) {
      const subject = params.name ?? params.uri ?? params.taskId;
      headers += `mcp-method: ${method}\r\n${subject ? `mcp-name: ${subject}\r\n` : ""}`;
      params = { ...params, _meta: { ...params._meta, ...envelope } };
    }
    return link.frame(JSON.stringify({ jsonrpc: "2.0", ...rest, method, params }), headers);
  }
  const post = (message) => link.write(frame(message));

  const client = {
    modern,
    /** When the last message arrived, before it was parsed. */
    receivedAt: 0,
    workedMs: 0,
    onNotification() {},
    /** Rejects if the server fails or stalls meanwhile. */
    watch(work) {
      const overdue = setTimeout(() => fail(new Error(`${name} did not finish within a minute.`)), 60_000);
      return Promise.race([work, failed]).finally(() => clearTimeout(overdue));
    },
    /** Gives a function that sends the request, and resolves with its result. */
    prepare(method, params = {}, asModern = modern) {
      const text = frame({ id: FIRST_ID, method, params }, asModern);
      const at = text.indexOf(`"id":${FIRST_ID}`) + 5;
      const before = text.slice(0, at);
      const after = text.slice(at + 9);
      return () =>
        new Promise((resolve) => {
          pending.set(++nextId, resolve);
          link.write(before + nextId + after);
        });
    },
    request: (method, params) => client.prepare(method, params)(),
    usage: () => client.watch(usage()),
    rest: () => link.rest?.(),
    async close() {
      stop();
      const overdue = setTimeout(() => child.kill("SIGKILL"), 10_000);
      await exited;
      clearTimeout(overdue);
      link.close();
    },
  };

  const link = await client.watch(links[setup.transport]({ child, receive, fail }));
  if (!modern) {
    await client.watch(client.request("initialize", { protocolVersion: LEGACY, capabilities, clientInfo }));
    post({ method: "notifications/initialized" });
  }
  return client;
}

/** Promise.withResolvers, which Node 20 lacks. */
export function withResolvers() {
  const parts = {};
  parts.promise = new Promise((resolve, reject) => Object.assign(parts, { resolve, reject }));
  return parts;
}
