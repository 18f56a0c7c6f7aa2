// The few words that stand for a message on its arrow.

import { describeEnd } from "../client/channel.ts";
import { listKinds } from "../client/lists.ts";
import { arrayAt, at, isObject, isReply, isRequest, messagesIn, metaKeys, stringAt } from "../client/message.ts";
import type { WireRequest, WireResponse } from "../client/wire.ts";
import type { JsonObject } from "../protocol/types.ts";
import { asText } from "../transcript/pattern.ts";
import type { Step } from "../transcript/transcript.ts";
import type { Kind } from "./story.ts";

export interface Caption {
  kind: Kind;
  label: string;
  gist?: string;
  /** The glossary's topic, where the step holds no JSON-RPC message to take it from. */
  topic?: string;
}

export type HttpStart = WireRequest | WireResponse;

/** The statuses that an MCP endpoint gives. A browser has no table of their names. */
const statusNames: Record<number, string> = {
  200: "OK",
  202: "Accepted",
  204: "No Content",
  400: "Bad Request",
  401: "Unauthorized",
  403: "Forbidden",
  404: "Not Found",
  405: "Method Not Allowed",
  406: "Not Acceptable",
  413: "Content Too Large",
  415: "Unsupported Media Type",
  429: "Too Many Requests",
  500: "Internal Server Error",
  502: "Bad Gateway",
  503: "Service Unavailable",
};

/** Nearly every modern message has these members of `_meta`, so a gist leaves them out. */
const routineMeta: string[] = [
  metaKeys.protocolVersion,
  metaKeys.clientCapabilities,
  metaKeys.clientInfo,
  metaKeys.serverInfo,
  metaKeys.logLevel,
];

function without(value: JsonObject, names: string[]): JsonObject | undefined {
  const kept = Object.entries(value).filter(([name]) => !names.includes(name));
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}

/** As JSON, less the members that the label gives, and with what is left of `_meta` last. */
function remainder(value: unknown, ...shown: string[]): string | undefined {
  if (!isObject(value)) return JSON.stringify(value);
  const _meta = isObject(value._meta) ? without(value._meta, routineMeta) : value._meta;
  const rest = without(value, ["_meta", ...shown]);
  return rest || _meta ? JSON.stringify({ ...rest, _meta }) : undefined;
}

function resultGist(result: unknown): string | undefined {
  const list = listKinds.find((name) => Array.isArray(at(result, name)));
  if (list) {
    const names = arrayAt(result, list).map((item) => stringAt(item, "name") ?? "…");
    return `${list}: ${names.join(", ") || "none"}${at(result, "nextCursor") === undefined ? "" : " (and a next page)"}`;
  }
  const questions = at(result, "inputRequests");
  if (isObject(questions) && at(result, "taskId") === undefined) {
    const asked = Object.entries(questions).map(
      ([key, question]) => `${key}: ${stringAt(question, "params", "message") ?? stringAt(question, "method")}`,
    );
    return asked.join("; ");
  }
  const blocks = [...arrayAt(result, "content"), ...arrayAt(result, "contents")];
  if (blocks.length === 0) return remainder(result, "resultType");
  return blocks.map((block) => stringAt(block, "text") ?? `[${stringAt(block, "type") ?? "blob"}]`).join(" ");
}

function replyCaption(message: unknown): Caption {
  const [result, error] = [at(message, "result"), at(message, "error")];
  if (result === undefined) {
    const gist = stringAt(error, "message") ?? JSON.stringify(error);
    return { kind: "error", label: `error ${asText(at(error, "code") ?? "")}`.trim(), gist };
  }
  if (at(result, "isError") === true) return { kind: "error", label: "result: isError", gist: resultGist(result) };
  const type = stringAt(result, "resultType") ?? "complete";
  return { kind: "result", label: type === "complete" ? "result" : `result: ${type}`, gist: resultGist(result) };
}

function captionOf(message: unknown, text: string): Caption {
  if (message === undefined) return { kind: "malformed", label: text.trim() ? "not JSON" : "blank", gist: text };
  if (Array.isArray(message) && message.length > 0) {
    const labels = messagesIn(message).map((member) => captionOf(member, "").label);
    return { kind: "batch", label: `batch of ${message.length}`, gist: labels.join(", ") };
  }
  if (isReply(message)) return replyCaption(message);
  const method = stringAt(message, "method");
  if (method === undefined) return { kind: "malformed", label: "not a message", gist: text };
  const params = at(message, "params");
  const subject = ["name", "uri"].find((name) => stringAt(params, name) !== undefined);
  return {
    kind: isRequest(message) ? "request" : "notification",
    label: subject ? `${method} ${stringAt(params, subject)}` : method,
    gist: subject ? remainder(params, subject) : remainder(params),
  };
}

function endCaption({ from, exchange, line: { code } }: Step): Caption {
  const byClient = from === "client";
  if (exchange === undefined) {
    const label = byClient ? "closed its end" : describeEnd({ kind: "end", from: "server", ms: 0, code });
    // 1000 is a WebSocket's ordinary close.
    return { kind: "end", label, topic: !byClient && code && code !== 1000 ? "died" : "closed" };
  }
  return { kind: "end", label: byClient ? "hung up" : "ended the stream", topic: byClient ? "hang-up" : "stream-end" };
}

/** `text` is the step's message as it is shown, and `message` is that text parsed. */
export function stepCaption(step: Step, start: HttpStart | undefined, message: unknown, text?: string): Caption {
  if (!step.from) return { kind: "note", label: "" };
  if (step.line.end) return endCaption(step);
  const label = (start?.kind === "response" && statusNames[start.status]) || "";
  if (text === undefined) return { kind: "http", label };
  if (text === "" && step.line.sse) return { kind: "http", label: "empty event", topic: "priming" };
  const caption = captionOf(message, text);
  // The body of a refusal, or of another page than the endpoint, need not be JSON-RPC.
  const isPage = caption.kind === "malformed" && start?.kind === "response" && start.status >= 300;
  return isPage ? { kind: "http", label, gist: text, topic: "http" } : caption;
}
