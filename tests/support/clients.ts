// The official clients, behind one small interface. Pass { command, args, env } for stdio, or { url } for HTTP.
import { Client as Client2, StreamableHTTPClientTransport as Http2 } from "@modelcontextprotocol/client";
import { StdioClientTransport as Stdio2 } from "@modelcontextprotocol/client/stdio";
import { Client as Client1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as Stdio1 } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as Http1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

export const CLIENTS = ["sdk 1.x", "client 2.x legacy", "client 2.x modern"];

const info = { name: "test", version: "1.0.0" };

/** `onElicit` gets a question's params and returns its result. */
export async function connectOfficial(kind, target, { onElicit, headers, capabilities: extra } = {}) {
  const capabilities = { ...(onElicit && { elicitation: { form: {}, url: {} } }), ...extra };
  const isOld = kind === "sdk 1.x";
  const [Http, Stdio] = isOld ? [Http1, Stdio1] : [Http2, Stdio2];
  const mode = kind.endsWith("modern") ? { pin: "2026-07-28" } : "legacy";
  const client = isOld
    ? new Client1(info, { capabilities })
    : new Client2(info, { capabilities, versionNegotiation: { mode } });
  if (onElicit)
    client.setRequestHandler(isOld ? ElicitRequestSchema : "elicitation/create", ({ params }) => onElicit(params));
  await client.connect(target.url ? new Http(new URL(target.url), { requestInit: { headers } }) : new Stdio(target));
  return client;
}
