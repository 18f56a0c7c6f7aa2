// An HTTP server takes a free loopback port, and prints it.
import { setup } from "./tools.mjs";

export async function listen(listener) {
  const { createServer } = await import("node:http");
  const server = createServer(listener).listen(0, "127.0.0.1", () => console.log(server.address().port));
  return server;
}

const address = { hostname: "127.0.0.1", port: 0 };
const hosts = {
  /** Hono's adapter builds a Request and a Response only when it must, so it is the kindest to a fetch handler. */
  node: async (fetch) => listen((await import("@hono/node-server")).getRequestListener(fetch)),
  bun: (fetch) => console.log(String(Bun.serve({ ...address, fetch }).port)),
  deno: (fetch) => Deno.serve({ ...address, onListen: ({ port }) => console.log(String(port)) }, fetch),
  workerd: (fetch) => Object.assign(globalThis, { handleRequest: fetch }),
};

export const listenWithFetch = (handler) => hosts[setup.runtime ?? "node"]((request) => handler(request));
