// The loopback listener behind `record --url` and `mock --http`.

import { once } from "node:events";
import { createServer, type IncomingMessage, type RequestListener, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import type { WebSocket } from "ws";
import { maxMessageBytes } from "../client/wire.ts";
import { isLoopbackName } from "../support/loopback.ts";

function isLoopback(address: string): boolean {
  return URL.canParse(address) && isLoopbackName(new URL(address).hostname);
}

/** Host and Origin must be this machine's. Otherwise any web page could use the recorder's credentials. */
function isLocal({ headers: { host, origin } }: IncomingMessage): boolean {
  return isLoopback(`http://${host}`) && (origin === undefined || isLoopback(origin));
}

export interface LocalHandlers {
  request?: RequestListener;
  socket?: (socket: WebSocket, request: IncomingMessage) => void;
}

/** With a `prefix`, only a request whose path starts with it is served, and the handlers see the rest of the path. */
export async function listenLocally(
  port: number,
  handlers: LocalHandlers,
  prefix = "",
): Promise<{ server: Server; host: string }> {
  function admit(request: IncomingMessage): boolean {
    if (!isLocal(request) || !request.url?.startsWith(`${prefix}/`)) return false;
    request.url = request.url.slice(prefix.length);
    return true;
  }
  const server = createServer((request, response) => {
    if (!admit(request)) response.writeHead(403).end("Connect from this machine, to the address that was printed.\n");
    else if (handlers.request) handlers.request(request, response);
    else response.writeHead(426).end("This is a WebSocket endpoint.\n");
  });
  const { socket: accept } = handlers;
  if (accept) {
    const { WebSocketServer } = await import("ws");
    const sockets = new WebSocketServer({ noServer: true, maxPayload: maxMessageBytes });
    server.on("upgrade", (request, stream, head) => {
      if (admit(request)) sockets.handleUpgrade(request, stream, head, (socket) => accept(socket, request));
      else stream.on("error", () => {}).end("HTTP/1.1 403 Forbidden\r\nconnection: close\r\n\r\n");
    });
  }
  await once(server.listen(port, "127.0.0.1"), "listening").catch((error: NodeJS.ErrnoException) => {
    throw new Error(`Cannot listen on port ${port}: ${error.code === "EADDRINUSE" ? "it is in use" : error.message}.`);
  });
  return { server, host: `127.0.0.1:${(server.address() as AddressInfo).port}` };
}

/** The whole body, or `undefined` if it was too large or cut short, which has been dealt with. */
export function readBody(request: IncomingMessage, response: ServerResponse): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  let size = 0;
  return new Promise((resolve) => {
    request.on("data", (chunk: Buffer) => {
      if (size > maxMessageBytes) return;
      size += chunk.length;
      if (size <= maxMessageBytes) chunks.push(chunk);
      else response.writeHead(413, { connection: "close" }).end();
    });
    request.on("end", () => resolve(size <= maxMessageBytes ? Buffer.concat(chunks) : undefined));
    request.on("error", () => resolve(undefined));
  });
}
