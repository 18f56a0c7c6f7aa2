// An HTTP server takes a free loopback port, and prints it.
import { createServer } from "node:http";

export function listen(listener) {
  const server = createServer(listener).listen(0, "127.0.0.1", () => console.log(server.address().port));
  return server;
}

/** Hono's adapter builds a Request and a Response only when it must, so it is the kindest to a fetch handler. */
export async function listenWithFetch(handler) {
  const { getRequestListener } = await import("@hono/node-server");
  listen(getRequestListener((request) => handler(request)));
}
