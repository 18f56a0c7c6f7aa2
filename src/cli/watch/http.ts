// Holds the port, and passes each request to the newest version of the server, which makes every check of Origin, Host
// and credentials. A stream of notifications stays open to the client, and is opened anew to each version.
import { once } from "node:events";
import { createServer, request as httpRequest, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer, text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { createParser } from "eventsource-parser";
import { isReply } from "../../client/message.ts";
import { parseJson } from "../../client/wire.ts";
import { isObject, toJson } from "../../protocol/json.ts";
import type { JsonObject } from "../../protocol/types.ts";
import { ACKNOWLEDGED, amendAcknowledgement, amendResponse, LISTEN, listsChanged, mayAmend, STOPPED } from "./lists.ts";
import { keepLoaded, retire, type Version, type Watch } from "./reload.ts";

/** A larger body is none of the requests that are looked into here, so it is passed on as it arrives. */
const MAX_READ_BYTES = 1024 * 1024;

/** Sends a client's request to the newest version. */
type Send = () => Promise<IncomingMessage>;

/** Without the headers about one connection, and without the length, which changes if the answer is rewritten. */
function headersOf({ headers }: IncomingMessage): IncomingMessage["headers"] {
  const ownHeaders = /^(connection|keep-alive|content-length|transfer-encoding)$/;
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !ownHeaders.test(name)));
}

class Relay {
  /** For each open stream, what it does after a reload. */
  readonly #streams = new Set<() => void>();
  newest!: Version;

  adopt(version: Version): void {
    if (this.newest) retire(this.newest.child);
    this.newest = version;
    for (const reopen of this.#streams) reopen();
  }

  async handle(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method, url: path, headers } = incoming;
    const body = Number(headers["content-length"]) <= MAX_READ_BYTES ? await buffer(incoming) : undefined;
    const parsed = parseJson(`${body}`);
    const request = isObject(parsed) ? parsed : {};
    // To a modern server, a client that hangs up has cancelled.
    const hangUp = new AbortController();
    response.on("close", () => hangUp.abort());
    const send: Send = () =>
      new Promise((resolve, reject) => {
        const options = { method, path, headers, signal: hangUp.signal, agent: false };
        const outgoing = httpRequest(this.newest.url as string, options, resolve);
        outgoing.on("error", reject);
        if (body || method === "GET") outgoing.end(body);
        else incoming.pipe(outgoing);
      });

    const answer = await send().catch(() => undefined);
    if (!answer) {
      response.writeHead(503, { "content-type": "application/json" });
      return void response.end(toJson({ jsonrpc: "2.0", id: request.id, error: STOPPED }));
    }
    const status = answer.statusCode as number;
    const isEvents = answer.headers["content-type"]?.startsWith("text/event-stream");
    if (request.method === LISTEN && isEvents) return this.#keepOpen(response, answer, send, request);
    // With Last-Event-ID, a client comes back for the rest of a call. A server with nothing to announce answers 405.
    const isSessionStream = method === "GET" && headers["mcp-session-id"] && !headers["last-event-id"];
    if (isSessionStream && (isEvents || status === 405)) return this.#keepOpen(response, answer, send);
    if (mayAmend(request) && !isEvents) {
      const original = await text(answer);
      const reply = parseJson(original);
      const amended = isObject(reply) && amendResponse(request, reply);
      return void response
        .writeHead(amended ? 200 : status, headersOf(answer))
        .end(amended ? toJson(amended) : original);
    }
    response.writeHead(status, headersOf(answer));
    if (isEvents) response.flushHeaders();
    await pipeline(answer, response);
  }

  #keepOpen(response: ServerResponse, first: IncomingMessage, send: Send, listen?: JsonObject): void {
    response.writeHead(200, { ...headersOf(first), "content-type": "text/event-stream" }).flushHeaders();
    const emit = (message: JsonObject): boolean => response.write(`data: ${toJson(message)}\n\n`);
    function passOn(answer: IncomingMessage): void {
      const parser = createParser({
        onEvent({ data }) {
          const message = parseJson(data);
          // A response would end the subscription, which outlives this version.
          if (!isObject(message) || isReply(message)) return;
          if (message.method !== ACKNOWLEDGED) emit(message);
          else if (listen && answer === first) emit(amendAcknowledgement(listen, message));
        },
      });
      answer.setEncoding("utf8").on("data", (chunk: string) => parser.feed(chunk));
      // The version has ended, or the client has gone.
      answer.on("error", () => {});
    }
    async function reopen(): Promise<void> {
      const answer = await send().catch(() => undefined);
      if (answer) passOn(answer);
      for (const change of listsChanged(listen)) emit(change);
    }
    passOn(first);
    this.#streams.add(reopen);
    response.on("close", () => this.#streams.delete(reopen));
  }
}

export async function watchOnHttp(watch: Watch, port: number, host: string): Promise<undefined> {
  const relay = new Relay();
  await keepLoaded(watch, (version) => relay.adopt(version));
  // The child has listened on the address that was asked for, so it has checked that this is safe.
  const inner = new URL(relay.newest.url as string);
  const listener = createServer((incoming, response) =>
    relay.handle(incoming, response).catch(() => response.destroy()),
  );
  await once(listener.listen(port, host), "listening");
  const outer = Object.assign(new URL(inner), { port: (listener.address() as AddressInfo).port });
  console.error(relay.newest.banner?.replaceAll(inner.origin, outer.origin));

  async function stop(): Promise<void> {
    const { child } = relay.newest;
    retire(child);
    if (child.connected) await once(child, "exit");
    process.exit(0);
  }
  process.once("SIGTERM", stop).once("SIGINT", stop);
}
