// JSON-RPC: text to messages, and messages to text.
import { INVALID_PARAMS, INVALID_REQUEST, PARSE_ERROR, RpcError } from "./errors.ts";
import { escapeSeparators, isObject, toJson } from "./json.ts";
import type { Revision } from "./revisions.ts";
import type { JsonObject } from "./types.ts";

export const MAX_MESSAGE_BYTES: number = 16 * 2 ** 20;
const MAX_BATCH = 100;

export type Id = string | number;

export interface Request {
  kind: "request";
  id: Id;
  /** The id as JSON, exactly as it is to be echoed. */
  idJson: string;
  method: string;
  params: JsonObject;
  meta: JsonObject;
}

export type Response = { kind: "response"; id: unknown; result: unknown; error: unknown };

export type Message =
  | Request
  | Response
  | { kind: "notification"; method: string; params: JsonObject }
  | { kind: "batch"; messages: Message[] }
  | { kind: "invalid"; idJson: string | undefined; error: RpcError };

const EMPTY: JsonObject = Object.freeze({});

export function invalid(code: number, message: string, idJson?: string, status = 400): Message {
  return { kind: "invalid", idJson, error: new RpcError(code, message, undefined, status) };
}

export function tooLarge(limit: number): Message {
  return invalid(INVALID_REQUEST, `The message is over the limit of ${limit} bytes.`, undefined, 413);
}

export function parseMessage(text: string): Message {
  let value: unknown;
  try {
    value = JSON.parse(text.charCodeAt(0) === 0xfeff ? text.slice(1) : text);
  } catch {
    const lsp = /^content-length:/i.test(text) ? " MCP has no Content-Length framing: send one message per line." : "";
    return invalid(PARSE_ERROR, `The message is not valid JSON.${lsp}`);
  }
  if (!Array.isArray(value)) return classify(value, hasRoundedId(value) ? reparseWithDigits(text) : undefined);
  if (value.length === 0 || value.length > MAX_BATCH) {
    return invalid(INVALID_REQUEST, `A batch holds 1 to ${MAX_BATCH} messages.`);
  }
  const exact = value.some(hasRoundedId) ? (reparseWithDigits(text) as unknown[]) : [];
  return { kind: "batch", messages: value.map((member, index) => classify(member, exact[index])) };
}

/** JSON.parse rounds an integer above 2^53, and a reply must never carry the wrong id. */
function hasRoundedId(value: unknown): boolean {
  const id = (value as JsonObject | null)?.id;
  return typeof id === "number" && Math.abs(id) > Number.MAX_SAFE_INTEGER;
}

/** Parses valid JSON again, with each number as the string of its digits. */
function reparseWithDigits(text: string): unknown {
  let inString = false;
  const quoted = text.trim().replace(/\\.|"|-?\d[\d.eE+-]*/g, (token) => {
    if (token === '"') inString = !inString;
    return inString || token === '"' ? token : `"${token}"`;
  });
  return JSON.parse(quoted);
}

function classify(value: unknown, withDigits: unknown): Message {
  if (!isObject(value)) return invalid(INVALID_REQUEST, "A message must be a JSON object.");
  const { id, method } = value;
  if (method === undefined && ("result" in value || "error" in value)) {
    return { kind: "response", id, result: value.result, error: value.error };
  }
  let idJson: string | undefined;
  if (typeof id === "string") idJson = escapeSeparators(JSON.stringify(id));
  else if (Number.isInteger(id)) idJson = `${withDigits ? (withDigits as JsonObject).id : id}`;

  if (value.jsonrpc !== "2.0") return invalid(INVALID_REQUEST, 'A message must have "jsonrpc": "2.0".', idJson);
  if (typeof method !== "string") return invalid(INVALID_REQUEST, "A request must have a method, as a string.", idJson);
  const params = value.params ?? EMPTY;
  if (id === undefined) return { kind: "notification", method, params: isObject(params) ? params : EMPTY };
  // Every revision, basic: unlike in plain JSON-RPC, an id is never null.
  if (idJson === undefined) return invalid(INVALID_REQUEST, "A request id must be a string or an integer.");
  if (!isObject(params)) return invalid(INVALID_REQUEST, "params must be an object.", idJson);
  const meta = params._meta ?? EMPTY;
  if (!isObject(meta)) return invalid(INVALID_PARAMS, "params._meta must be an object.", idJson);
  return { kind: "request", id: id as Id, idJson, method, params, meta };
}

export function idJsonOf(message: Message): string | undefined {
  return "idJson" in message ? message.idJson : undefined;
}

export function resultText(idJson: string, resultJson: string): string {
  return `{"jsonrpc":"2.0","id":${idJson},"result":${resultJson}}`;
}

/** When the id could not be read, JSON-RPC puts null in its place; since 2025-11-25 it is left out. */
export function errorText(idJson: string | undefined, { code, message, data }: RpcError, revision: Revision): string {
  const id = idJson ?? (revision.has("null ids") ? "null" : undefined);
  return `{"jsonrpc":"2.0",${id ? `"id":${id},` : ""}"error":${toJson({ code, message, data })}}`;
}

/** A notification or, given an id, a request. */
export function messageText(method: string, params?: JsonObject, id?: Id): string {
  return toJson({ jsonrpc: "2.0", id, method, params });
}
