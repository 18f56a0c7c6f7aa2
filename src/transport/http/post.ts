// The steps that every POST takes, in `barewire/tiny` and in the full endpoint alike: its path is checked, its body is
// read as a message, its headers are compared with that message, and the message is dispatched.
import type { Call } from "../../kernel/call.ts";
import type { Channel } from "../../kernel/channel.ts";
import { dispatch, readMessage } from "../../kernel/dispatch.ts";
import type { Kernel } from "../../kernel/feature.ts";
import type { RpcError } from "../../protocol/errors.ts";
import type { Message, Request } from "../../protocol/messages.ts";
import { describesItself, VERSION_KEY } from "../../protocol/meta.ts";
import { findRevision } from "../../protocol/revisions.ts";
import { type PlainExchange, reject } from "./exchange.ts";
import { checkHeader, headerMismatch } from "./modern-headers.ts";

export function servesPath(exchange: PlainExchange, path: string | undefined): boolean {
  // Clients probe /.well-known to learn whether they must sign in, and only 404 tells them no.
  return path ? exchange.path === path || exchange.path === `${path}/` : !exchange.path.includes("/.well-known/");
}

export function rejectPath(exchange: PlainExchange, path = "elsewhere"): void {
  reject(exchange, 404, `Not found. The MCP endpoint is ${path}.`);
}

/** 2025-06-18 basic/transports: a request without this header speaks the revision before that one. */
export function versionOf(exchange: PlainExchange): string {
  return exchange.header("mcp-protocol-version") ?? "2025-03-26";
}

export function messageIn(kernel: Kernel, body: string | RpcError): Message {
  return typeof body === "string" ? readMessage(kernel, body) : { kind: "invalid", error: body };
}

/** In a handshake the body decides the revision, whatever the headers say. */
export function isHandshake(message: Message): boolean {
  return message.kind === "request" && message.method === "initialize" && !describesItself(message);
}

/** 2026-07-28 basic/transports/streamable-http: a gateway routes by these headers, so they must agree with the body. */
export function checkHeaders(kernel: Kernel, exchange: PlainExchange, message: Message): RpcError | undefined {
  // A modern request that names no revision in its body is left to the dispatcher, which says so.
  const named = message.kind === "request" && message.meta[VERSION_KEY];
  if (typeof named !== "string") return undefined;
  if (named !== exchange.header("mcp-protocol-version")) return headerMismatch("MCP-Protocol-Version");
  if (!findRevision(named)?.modern) return undefined;
  const { method, params } = message as Request;
  if (exchange.header("mcp-method") !== method) return headerMismatch("Mcp-Method");
  const nameParam = kernel.methods.get(method)?.nameParam;
  return nameParam ? checkHeader(exchange, "Mcp-Name", params[nameParam]) : undefined;
}

export function deliver(kernel: Kernel, exchange: PlainExchange, message: Message, channel: Channel): Call | undefined {
  const call = dispatch(kernel, message, channel);
  // 2026-07-28 basic/transports/streamable-http: to disconnect is to cancel. In the legacy era it is not.
  if (call?.open && call.revision.modern) exchange.onDisconnect(() => call.cancel());
  return call;
}
