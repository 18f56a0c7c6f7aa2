import type { Server } from "../handlers/api.ts";
import { engineOf } from "../handlers/engine.ts";
import { SHUTDOWN_TIMEOUT_MS, within } from "../transport/limits.ts";
import { serveHttp } from "../transport/node/serve.ts";
import type { ServeFlags } from "./serve.ts";

export function readPort(text: string): number {
  if (/^\d{1,5}$/.test(text.trim()) && Number(text) < 65_536) return Number(text);
  throw new Error(`The port must be a number from 0 to 65535, not "${text}".`);
}

function banner(name: string, url: string, flags: ServeFlags): string {
  const listTools = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/list" });
  return [
    `Serving ${name} at ${url}`,
    ...(flags.ws ? [`WebSocket: ${url.replace("http", "ws")}`] : []),
    ...(flags.sse ? [`HTTP+SSE: ${new URL("/sse", url)}`] : []),
    `\nTry it:\n  curl ${url} -H 'Content-Type: application/json' -d '${listTools}'`,
    `\nFor a client's settings:\n  ${JSON.stringify({ mcpServers: { [name]: { type: "http", url } } })}\n`,
  ].join("\n");
}

export async function serveOnHttp(server: Server, flags: ServeFlags): Promise<void> {
  const { MCP_HOST, MCP_PORT } = process.env;
  const serving = await serveHttp(server, {
    host: flags.host || MCP_HOST?.trim() || undefined,
    port: readPort(flags.port ?? (MCP_PORT || "8000")),
    websocket: flags.ws,
    ssePath: flags.sse ? "/sse" : undefined,
    allowedOrigins: flags["allow-origin"],
    allowedHosts: flags["allow-host"],
    cors: flags["allow-origin"] !== undefined,
  });
  for (const signal of ["SIGTERM", "SIGINT"]) {
    process.once(signal, async () => {
      await serving.close();
      await within(SHUTDOWN_TIMEOUT_MS, server.close());
      process.exit(0);
    });
  }
  console.error(banner(engineOf(server).identity.name, serving.url, flags));
}
