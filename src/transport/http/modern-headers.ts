// 2026-07-28 basic/transports/streamable-http: a gateway routes by these headers, so they must agree with the body.
import type { Caller } from "../../handlers/api.ts";
import type { Engine } from "../../handlers/engine.ts";
import { toBase64 } from "../../handlers/host.ts";
import { mayUse } from "../../handlers/registry.ts";
import { HEADER_MISMATCH, RpcError } from "../../protocol/errors.ts";
import type { Request } from "../../protocol/messages.ts";
import type { JsonObject } from "../../protocol/types.ts";
import type { Exchange } from "./exchange.ts";

export function headerMismatch(name: string): RpcError {
  return new RpcError(HEADER_MISMATCH, `The ${name} header is missing, or does not match the body.`, undefined, 400);
}

function repeats(header: string | undefined, value: unknown): boolean {
  // What is absent, null or no primitive has no header. The schema will judge it.
  if (value === undefined || typeof value === "object") return header === undefined;
  if (header === undefined) return false;
  if (header.startsWith("=?base64?") && header.endsWith("?=")) {
    return header.slice(9, -2) === toBase64(new TextEncoder().encode(`${value}`));
  }
  if (typeof value === "number") return /^-?\d+(\.\d+)?$/.test(header) && +header === value;
  return header === `${value}` && !/[^\t -~]/.test(header);
}

export function checkModernHeaders(
  engine: Engine,
  exchange: Exchange,
  caller: Caller,
  request: Request,
): RpcError | undefined {
  const { method, params } = request;
  if (exchange.header("mcp-method") !== method) return headerMismatch("Mcp-Method");
  const nameParam = engine.methods.get(method)?.nameParam;
  if (nameParam && !repeats(exchange.header("mcp-name"), params[nameParam])) return headerMismatch("Mcp-Name");
  const tool = method === "tools/call" ? engine.tools.get(params.name) : undefined;
  if (!tool || !mayUse(caller, tool.scopes)) return undefined;
  for (const { header, path } of tool.headerParams) {
    const value = path.reduce((parent, key) => (parent as JsonObject | undefined)?.[key], params.arguments);
    if (!repeats(exchange.header(header), value)) return headerMismatch(header);
  }
  return undefined;
}
