import { once } from "node:events";
import type { WebSocket } from "ws";
import { finishesWithin } from "../wait.ts";
import { type HttpHeaders, maxMessageBytes, type Side, type Target } from "../wire.ts";
import { Emitter } from "./emitter.ts";
import { causeOf, publicName, type UrlTargetOptions } from "./http.ts";

/** The socket is paused, so that nothing is lost before the caller listens and resumes it. */
export async function openSocket(url: URL, headers: HttpHeaders | undefined, timeoutMs = 10_000): Promise<WebSocket> {
  const { WebSocket } = await import("ws");
  const socket = new WebSocket(url, "mcp", { headers, handshakeTimeout: timeoutMs, maxPayload: maxMessageBytes });
  socket.once("open", () => socket.pause());
  await once(socket, "open").catch((error) => {
    throw new Error(`Cannot reach ${publicName(url)}: ${causeOf(error)}.`);
  });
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

/** One message to a text frame, under the subprotocol `mcp`. */
export function webSocketTarget(address: string | URL, options: UrlTargetOptions = {}): Target {
  const url = new URL(address);
  return {
    transport: "ws",
    name: publicName(url),
    async open(listener) {
      const socket = await openSocket(url, options.headers, options.timeoutMs);
      const emitter = new Emitter(listener);
      const closed = new Promise((resolve) => socket.once("close", resolve));
      watchSocket(socket, "server", emitter);
      socket.resume();
      return {
        send(text = "") {
          emitter.message("client", text);
          socket.send(text);
          return undefined;
        },
        end() {
          emitter.emit({ kind: "end", from: "client" });
          socket.close(1000);
        },
        async close() {
          emitter.stop();
          socket.close(1000);
          if (!(await finishesWithin(closed, 500))) socket.terminate();
        },
      };
    },
  };
}
