import type { Server } from "../index.ts";
import { kernelOf } from "../kernel/server.ts";
import { finishesWithin } from "../support/wait.ts";
import { serveHttp } from "../transport/node/serve.ts";
import { milliseconds } from "./command.ts";
import { readSecret } from "./read-secret.ts";
import { hasGuardFlags, type ServeFlags } from "./serve-flags.ts";
import { joinReplicas } from "./serve-secrets.ts";

/** Told once the server listens, with what to print for the user. */
export type Announce = (banner: string, url: string) => void;

const CLOSE_HOOKS_MS = 10_000;

export function readPort(text: string): number {
  if (/^\d{1,5}$/.test(text.trim()) && Number(text) < 65_536) return Number(text);
  throw new Error(`The port must be a number from 0 to 65535, not "${text}".`);
}

function banner(name: string, url: string, flags: ServeFlags, token: string | undefined): string {
  const listTools = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/list" });
  const authorization = token ? ` -H "Authorization: Bearer $${token}"` : "";
  // With OAuth, a client signs in by itself.
  const headers = token && !flags["oauth-issuer"] ? { Authorization: `Bearer <${token}>` } : undefined;
  const settings = { mcpServers: { [name]: { type: "http", url: flags["oauth-resource"] ?? url, headers } } };
  return [
    `Serving ${name} at ${url}`,
    ...(flags.ws ? [`WebSocket: ${url.replace("http", "ws")}`] : []),
    ...(flags.sse ? [`HTTP+SSE: ${new URL("/sse", url)}`] : []),
    `\nTry it:\n  curl ${url}${authorization} -H 'Content-Type: application/json' -d '${listTools}'`,
    ...(flags["oauth-issuer"] ? [`  barewire login ${flags["oauth-resource"] ?? url}`] : []),
    `\nFor a client's settings:\n  ${JSON.stringify(settings)}\n`,
  ].join("\n");
}

export async function serveOnHttp(
  server: Server,
  flags: ServeFlags,
  announce: Announce = (text) => console.error(text),
): Promise<undefined> {
  const { MCP_HOST, MCP_PORT } = process.env;
  const port = readPort(flags.port ?? (MCP_PORT || "8000"));
  const deadline = flags["shutdown-timeout"];
  const shutdownTimeoutMs = deadline === undefined ? undefined : milliseconds("shutdown-timeout", deadline);
  const token = await readSecret("BAREWIRE_TOKEN");
  const usesOAuth = Object.keys(flags).some((name) => name.startsWith("oauth-"));
  const authenticated = token !== undefined || flags.keys !== undefined || usesOAuth;
  const auth = authenticated ? await (await import("./serve-auth.ts")).authFrom(flags, token, usesOAuth) : undefined;
  const guards = authenticated || hasGuardFlags(flags) ? await import("./serve-guards.ts") : undefined;
  const log = guards?.addGuards(server, flags, { authenticated, onStdio: false });
  await joinReplicas(server);
  const serving = await serveHttp(server, {
    host: flags.host || MCP_HOST?.trim() || undefined,
    port,
    websocket: flags.ws,
    ssePath: flags.sse ? "/sse" : undefined,
    allowedOrigins: flags["allow-origin"],
    allowedHosts: flags["allow-host"],
    cors: flags["allow-origin"] !== undefined,
    auth,
    behindGateway: flags["behind-gateway"],
    shutdownTimeoutMs,
    healthy: () => log?.writable ?? true,
  });
  async function stop(): Promise<void> {
    await serving.close();
    await finishesWithin(server.close(), CLOSE_HOOKS_MS);
    process.exit(log?.writable === false ? 1 : 0);
  }
  // Wrappers such as npm may pass SIGTERM on more than once. A second Ctrl+C means now.
  process.on("SIGTERM", stop).once("SIGINT", stop);
  const tokenName = authenticated ? (token === undefined ? "TOKEN" : "BAREWIRE_TOKEN") : undefined;
  announce(banner(kernelOf(server).options.name, serving.url, flags, tokenName), serving.url);
}
