// Opens and watches a WebSocket. It is kept out of ws.ts, whose types are public: users lack the ws package's types.
import type { WebSocket } from "ws";
import type { Authorizer, ResponseHead } from "../authorizer.ts";
import { type HttpHeaders, maxMessageBytes, type Side } from "../wire.ts";
import type { Emitter } from "./emitter.ts";
import { causeOf, publicName } from "./http.ts";
import { headOf, withToken } from "./request.ts";

/** The socket is paused, so that nothing is lost before the caller listens and resumes it. */
export async function openSocket(
  url: URL,
  headers: HttpHeaders | undefined,
  timeoutMs = 10_000,
  authorizer?: Authorizer,
): Promise<WebSocket> {
  const { WebSocket } = await import("ws");
  const unreachable = (cause: string): Error => new Error(`Cannot reach ${publicName(url)}: ${cause}.`);
  const shakeHands = (token: string | undefined): Promise<ResponseHead & { socket?: WebSocket }> =>
    new Promise((resolve, reject) => {
      const limits = { handshakeTimeout: timeoutMs, maxPayload: maxMessageBytes };
      const socket = new WebSocket(url, "mcp", { headers: withToken(headers, token), ...limits });
      socket.on("error", (error) => reject(unreachable(causeOf(error))));
      socket.once("open", () => {
        socket.pause();
        resolve({ status: 101, socket });
      });
      socket.once("unexpected-response", (_, response) => {
        resolve(headOf(response));
        socket.terminate();
      });
    });
  const { status, socket } = await (authorizer && !headers?.authorization
    ? authorizer.authorize(shakeHands)
    : shakeHands(undefined));
  if (!socket) throw unreachable(`Unexpected server response: ${status}`);
  return socket;
}

export function watchSocket(socket: WebSocket, from: Side, emitter: Emitter): void {
  let error: string | undefined;
  socket.on("message", (data, binary) => emitter.message(from, String(data), binary ? { flaw: "binary-frame" } : {}));
  socket.on("error", (cause) => {
    error = causeOf(cause);
  });
  socket.on("close", (code) => emitter.emit({ kind: "end", from, code, error }));
}
