// What the serving commands share: their flags, and the choice of transport.
import type { Server } from "../handlers/api.ts";
import { serveStdio } from "../transport/stdio.ts";
import type { Flag, FlagValues } from "./command.ts";

export const serveFlags = {
  http: { help: "Serve Streamable HTTP at /mcp instead of stdio (MCP_TRANSPORT=http)" },
  host: { value: "HOST", help: "The address to listen on (MCP_HOST, default 127.0.0.1)" },
  port: { value: "PORT", help: "The port to listen on (MCP_PORT, default 8000)" },
  ws: { help: "Serve HTTP, and WebSocket on the same path" },
  sse: { help: "Serve HTTP, and the deprecated HTTP+SSE transport at /sse" },
  "allow-origin": { value: "ORIGIN", multiple: true, help: "Let pages at this origin connect, with CORS (repeatable)" },
  "allow-host": { value: "NAME", multiple: true, help: "Answer to this host name too (repeatable)" },
} as const satisfies Record<string, Flag>;

export type ServeFlags = FlagValues<typeof serveFlags>;

export function wantsHttp(flags: ServeFlags): boolean {
  const transport = process.env.MCP_TRANSPORT?.trim().toLowerCase() || "stdio";
  if (transport !== "http" && transport !== "stdio") {
    throw new Error(`MCP_TRANSPORT must be http or stdio, not "${process.env.MCP_TRANSPORT}".`);
  }
  if (flags.http || flags.ws || flags.sse || transport === "http") return true;
  const stray = (["host", "port", "allow-origin", "allow-host"] as const).find((name) => flags[name] !== undefined);
  if (stray) throw new Error(`--${stray} is for HTTP. Add --http.`);
  return false;
}

export async function serve(server: Server, flags: ServeFlags): Promise<undefined> {
  if (!wantsHttp(flags)) serveStdio(server);
  else await (await import("./serve-http.ts")).serveOnHttp(server, flags);
}
