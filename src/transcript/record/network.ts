// The recorder's HTTP and WebSocket proxies.
import type { IncomingHttpHeaders, IncomingMessage, RequestListener } from "node:http";
import type { Authorizer } from "../../client/authorizer.ts";
import { plainHeaders, watchResponse } from "../../client/targets/bytes.ts";
import { Emitter } from "../../client/targets/emitter.ts";
import { causeOf } from "../../client/targets/http.ts";
import { sendRequest } from "../../client/targets/request.ts";
import { openSocket, watchSocket } from "../../client/targets/socket.ts";
import type { HttpHeaders, Side } from "../../client/wire.ts";
import type { Secrets } from "../../support/secrets.ts";
import { type LocalHandlers, readBody } from "../local.ts";
import type { Recorder } from "./recorder.ts";

export interface Upstream {
  url: URL;
  headers: HttpHeaders;
  secrets: Secrets;
  timeoutMs: number;
  authorizer?: Authorizer;
}

type See = Recorder["see"];

/** Not passed on: the headers about one connection, and accept-encoding, so that bodies stay readable. */
const ownHeaders = /^(host|connection|keep-alive|transfer-encoding|upgrade|expect|accept-encoding|sec-websocket-.*)$/;

function forwarded(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !ownHeaders.test(name)));
}

export function httpProxy({ url, headers, secrets, authorizer }: Upstream, see: See): RequestListener {
  let hasBody = false;
  let count = 0;
  const emitter = new Emitter((event) => see(event, hasBody));
  return async (request, response) => {
    const body = await readBody(request, response);
    if (!body) return;
    // Other paths, such as those of OAuth, are passed on but not recorded.
    const [path, query] = (request.url ?? "/").split("?");
    const isEndpoint = path === url.pathname;
    const exchange = isEndpoint && request.method !== "OPTIONS" ? ++count : undefined;
    const { method = "POST" } = request;
    let isOpen = true;
    const finish = (from: Side): void => {
      if (isOpen && exchange) emitter.emit({ kind: "end", from, exchange });
      isOpen = false;
    };
    secrets.noticeAll(request.headers);
    if (exchange) {
      hasBody = body.length > 0;
      emitter.emit({ kind: "request", from: "client", exchange, method, headers: plainHeaders(request.headers) });
      if (hasBody) emitter.message("client", body.toString(), { exchange });
    }
    const options = {
      method,
      ...(isEndpoint && !query ? {} : { path: request.url }),
      headers: { ...forwarded(request.headers), ...(isEndpoint && headers) },
    };
    const fail = (error: unknown): void => {
      finish("server");
      if (response.headersSent) response.destroy();
      else response.writeHead(502).end(`The recorder cannot reach the server: ${causeOf(error)}.\n`);
    };
    const onResponse = (incoming: IncomingMessage): void => {
      const head = forwarded(incoming.headers);
      if (exchange) {
        watchResponse(incoming, exchange, emitter);
        // Without a length, the client has the whole body only at its end, and by then it is on disk.
        delete head["content-length"];
      }
      response.writeHead(incoming.statusCode ?? 502, head).flushHeaders();
      incoming
        .on("end", () => finish("server"))
        .on("error", fail)
        .pipe(response);
    };
    const hangUp = sendRequest(url, options, body, {
      authorizer: isEndpoint ? authorizer : undefined,
      onResponse,
      onError: fail,
    });
    response.on("close", () => {
      if (isOpen) hangUp();
      finish("client");
    });
  };
}

/** A transcript is one conversation, so it takes one socket. */
export function socketProxy(upstream: Upstream, see: See, done: (error?: Error) => void): LocalHandlers["socket"] {
  let isTaken = false;
  return async (client, request) => {
    client.on("error", () => {});
    if (isTaken) return client.close(1013, "The recorder takes one connection.");
    isTaken = true;
    client.pause();
    upstream.secrets.noticeAll(request.headers);
    const headers = { ...plainHeaders(forwarded(request.headers)), ...upstream.headers };
    const { url, timeoutMs, authorizer } = upstream;
    const server = await openSocket(url, headers, timeoutMs, authorizer).catch((error: Error) => done(error));
    if (!server) return client.terminate();
    const emitter = new Emitter((event) => {
      see(event.kind === "end" ? { ...event, code: undefined } : event);
      if (event.kind === "end") emitter.stop();
    });
    const sides = [
      ["client", client, server],
      ["server", server, client],
    ] as const;
    for (const [from, socket, other] of sides) {
      watchSocket(socket, from, emitter);
      socket.on("message", (data, binary) => other.send(data, { binary }));
      socket.on("close", (code, reason) => {
        // These two codes describe a close, and cannot be sent in one.
        if (code === 1005 || code === 1006) other.close();
        else other.close(code, reason);
        if (other.readyState === other.CLOSED) done();
      });
      socket.resume();
    }
  };
}
