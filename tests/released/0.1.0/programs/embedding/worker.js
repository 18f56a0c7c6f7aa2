import { env, waitUntil } from "cloudflare:workers";
import { createFetchHandler } from "barewire/http";
import { buildServer } from "./server.js";

const server = buildServer({ secret: env.MCP_SECRET });
// Without this, the runtime drops a handler as soon as its request is over.
server.use((_context, next) => {
  const result = next();
  if (result instanceof Promise) waitUntil(result.catch(() => {}));
  return result;
});

export default { fetch: createFetchHandler(server, { path: "/mcp", allowedHosts: [env.MCP_HOST] }) };
