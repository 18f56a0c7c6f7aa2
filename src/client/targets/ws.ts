import { checkOptions } from "../../protocol/options.ts";
import { finishesWithin } from "../../support/wait.ts";
import type { Target } from "../wire.ts";
import { Emitter } from "./emitter.ts";
import { publicName, type UrlTargetOptions } from "./http.ts";
import { openSocket, watchSocket } from "./socket.ts";

/**
 * A server on a WebSocket: one message to a text frame, under the subprotocol `mcp`.
 *
 * @example
 * const client = await connect(webSocketTarget("ws://127.0.0.1:8000/mcp"));
 */
export function webSocketTarget(address: string | URL, options: UrlTargetOptions = {}): Target {
  checkOptions("webSocketTarget", options, "headers timeoutMs authorizer");
  const url = new URL(address);
  return {
    transport: "ws",
    name: publicName(url),
    async open(listener) {
      const socket = await openSocket(url, options.headers, options.timeoutMs, options.authorizer);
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
