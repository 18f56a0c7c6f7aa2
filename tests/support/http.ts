// Raw HTTP to an endpoint, through either adapter.
import { request as httpRequest } from "node:http";
import { Readable } from "node:stream";
import { createFetchHandler } from "barewire/http";
import { serveHttp } from "barewire/node";
import { createParser } from "eventsource-parser";
import { onTestFinished } from "vitest";
import { handshake, MODERN, modernMeta, request } from "./peer.ts";

export const ADAPTERS = ["node", "fetch"];

/** Unlike fetch, this sends any header, and none unasked. */
function nodeFetch(url, { method, headers, body, signal }) {
  return new Promise((resolve, reject) => {
    const outgoing = httpRequest(url, { method, headers, signal, agent: false }, (incoming) => {
      const stream = incoming.statusCode === 204 ? null : Readable.toWeb(incoming);
      resolve(new Response(stream, { status: incoming.statusCode, headers: incoming.headers }));
    });
    outgoing.on("error", reject).end(body);
  });
}

export async function endpointOf(server, adapter = "node", options = {}) {
  let url = "http://localhost/mcp";
  let serving;
  let fetcher = nodeFetch;
  if (adapter === "node") {
    serving = await serveHttp(server, { port: 0, shutdownTimeoutMs: 50, ...options });
    onTestFinished(() => serving.close());
    url = serving.url;
  } else {
    const handler = createFetchHandler(server, options);
    fetcher = (target, init) => handler(new Request(target, init));
  }

  function send(method, headers = {}, body = undefined, { path = "/mcp", signal } = {}) {
    const all = { "content-type": "application/json", accept: "application/json, text/event-stream", ...headers };
    const given = Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined));
    return fetcher(new URL(path, url), { method, headers: given, body, signal });
  }
  const post = (message, headers, more) =>
    send("POST", headers, typeof message === "string" ? message : JSON.stringify(message), more);
  function modern(method, params = {}, headers = {}, more = {}) {
    const routing = { "mcp-protocol-version": MODERN, "mcp-method": method, "mcp-name": params.name ?? params.uri };
    return post(
      request(1, method, { ...params, _meta: { ...modernMeta(), ...params._meta } }),
      { ...routing, ...headers },
      more,
    );
  }
  /** Gives the headers that continue the new session. */
  async function session(version = "2025-11-25", capabilities = {}, headers = {}) {
    const response = await post(handshake(version, capabilities), headers);
    await response.text();
    return { "mcp-session-id": response.headers.get("mcp-session-id"), "mcp-protocol-version": version, ...headers };
  }
  return { url, serving, send, post, modern, session };
}

/** Reads a response's events one at a time. `next` gives nothing once the stream has ended. */
export function eventsOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  const events = [];
  const parser = createParser({
    onEvent: ({ id, data }) => events.push({ id, ...(data && { message: JSON.parse(data) }) }),
  });
  async function next() {
    while (events.length === 0) {
      const { value, done } = await reader.read();
      if (done) return undefined;
      parser.feed(value);
    }
    return events.shift();
  }
  async function rest() {
    const all = [];
    for (let event = await next(); event; event = await next()) all.push(event);
    return all;
  }
  return { next, rest, leave: () => reader.cancel() };
}
