// Raw messages to a server in this process, with no client library in between.
import { createServer } from "barewire";
import { vi } from "vitest";

export const MODERN = "2026-07-28";
export const LEGACY = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"];
export const CAN_ANSWER = { elicitation: { form: {}, url: {} }, sampling: {}, roots: {} };

export const modernMeta = (capabilities = {}, more = {}) => ({
  "io.modelcontextprotocol/protocolVersion": MODERN,
  "io.modelcontextprotocol/clientCapabilities": capabilities,
  ...more,
});
export const request = (id, method, params) => ({ jsonrpc: "2.0", id, method, params });
export const cancellation = (requestId) => ({
  jsonrpc: "2.0",
  method: "notifications/cancelled",
  params: { requestId },
});
export const handshake = (protocolVersion, capabilities = {}) =>
  request("init", "initialize", { protocolVersion, capabilities, clientInfo: { name: "test", version: "1" } });
export const until = (check) => vi.waitUntil(check, { timeout: 30_000, interval: 2 });
export const turn = () => new Promise((resolve) => setImmediate(resolve));
export const textOf = (response) => response.result.content[0].text;

/** A server whose unexpected exceptions are kept in `logged`. */
export function testServer(options = {}) {
  const logged = [];
  const onError = (error, reference) => logged.push({ error, reference });
  return Object.assign(createServer({ name: "test", version: "1.0.0", onError, ...options }), { logged });
}

export function deferred() {
  const handle = {};
  handle.promise = new Promise((resolve) => {
    handle.resolve = resolve;
  });
  return handle;
}

/** `answer` gets each request from the server, and returns its result. */
export function peerOf(server, version = MODERN, { capabilities = {}, answer, ...options } = {}) {
  const texts = [];
  const received = [];
  const waiting = new Map();
  let lastId = 0;
  const send = (message) => connection.receive(typeof message === "string" ? message : JSON.stringify(message));
  const connection = server.connect((text) => {
    const message = JSON.parse(text);
    texts.push(text);
    received.push(message);
    if (!message.method) waiting.get(message.id)?.(message);
    else if ("id" in message && answer)
      queueMicrotask(() => send({ jsonrpc: "2.0", id: message.id, result: answer(message) }));
  }, options);
  let opened;
  if (version !== MODERN) {
    send(handshake(version, capabilities));
    opened = received.splice(0)[0]?.result;
    texts.length = 0;
  }
  const ask = (method, params = {}, id = ++lastId) =>
    new Promise((resolve) => {
      waiting.set(id, resolve);
      send(
        request(id, method, version === MODERN ? { ...params, _meta: modernMeta(capabilities, params._meta) } : params),
      );
    });

  /** Follows input-required rounds to the end. */
  async function complete(method, params) {
    let response = await ask(method, params);
    while (response.result?.resultType === "input_required") {
      const { inputRequests, requestState } = response.result;
      const inputResponses = Object.fromEntries(
        Object.entries(inputRequests).map(([key, each]) => [key, answer(each)]),
      );
      response = await ask(method, { ...params, inputResponses, requestState });
    }
    return response;
  }
  const call = (name, args, more) => ask("tools/call", { name, arguments: args, ...more });
  const notified = (method) =>
    received.filter((message) => message.method === `notifications/${method}`).map(({ params }) => params);
  return { connection, texts, received, opened, send, ask, call, complete, notified };
}
