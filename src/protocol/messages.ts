// JSON-RPC: text to messages, and messages to text. There are three kinds, told apart by their members:
//
//   {"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"add"}}   a request, which gets one response
//   {"jsonrpc":"2.0","id":1,"result":{"content":[]}}                         a response, with a result or an error
//   {"jsonrpc":"2.0","method":"notifications/cancelled","params":{}}         a notification: no id, and no response
//
// Parsing never throws. Text that is none of these becomes an "invalid" message, which holds the error to send.
import { INVALID_PARAMS, INVALID_REQUEST, invalidRequest, PARSE_ERROR, RpcError } from "./errors.ts";
import { escapeSeparators, isObject, toJson } from "./json.ts";
import { parseKeepingDigits } from "./large-numbers.ts";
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
  /** Roughly how much memory the parsed message takes. */
  bytes: number;
  /** Present only if parsing may have rounded a number: the same params, with such numbers as their digits. */
  exact?: unknown;
}

export type Response = { kind: "response"; id: unknown; result: unknown; error: unknown; exact?: unknown };

export type Message = { idJson?: string | undefined } & (
  | Request
  | Response
  | { kind: "notification"; method: string; params: JsonObject }
  | { kind: "batch"; messages: Message[]; bytes: number }
  | { kind: "invalid"; error: RpcError }
);

const EMPTY: JsonObject = Object.freeze({});

export function invalid(message: string, idJson?: string, code: number = INVALID_REQUEST, status = 400): Message {
  return { kind: "invalid", idJson, error: new RpcError(code, message, undefined, status) };
}

export function tooLarge(limit: number): RpcError {
  return invalidRequest(`The message is over the limit of ${limit} bytes.`, 413);
}

/** `bytes` is what the message weighs once it is parsed. */
export function parseMessage(given: string, bytes = 0): Message {
  // This takes off a byte order mark.
  const text = given.trimStart();
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    const lsp = /^content-length:/i.test(text) ? " MCP has no Content-Length framing: send one message per line." : "";
    return invalid(`The message is not valid JSON.${lsp}`, undefined, PARSE_ERROR);
  }
  // Text weighs two bytes a character, and structure much more.
  const exact = parseKeepingDigits(text, bytes < 2.1 * text.length);
  if (!Array.isArray(value)) return classify(value, exact as JsonObject, bytes);
  if (value.length === 0 || value.length > MAX_BATCH) return invalid(`A batch holds 1 to ${MAX_BATCH} messages.`);
  const messages = value.map((member, index) => classify(member, (exact as JsonObject[])?.[index], 0));
  return { kind: "batch", messages, bytes };
}

function classify(value: unknown, exact: JsonObject | undefined, bytes: number): Message {
  if (!isObject(value)) return invalid("A message must be a JSON object.");
  const { id, method, result, error } = value;
  if (method === undefined && ("result" in value || "error" in value)) {
    return { kind: "response", id, result, error, exact: exact?.result };
  }
  let idJson: string | undefined;
  if (typeof id === "string") idJson = escapeSeparators(JSON.stringify(id));
  else if (Number.isInteger(id)) idJson = `${exact?.id ?? id}`;

  if (value.jsonrpc !== "2.0") return invalid('A message must have "jsonrpc": "2.0".', idJson);
  if (typeof method !== "string") return invalid("A request must have a method, as a string.", idJson);
  const params = value.params ?? EMPTY;
  if (id === undefined) return { kind: "notification", method, params: isObject(params) ? params : EMPTY };
  // Every revision, basic: unlike in plain JSON-RPC, an id is never null.
  if (!idJson) return invalid("A request id must be a string or an integer.");
  if (!isObject(params)) return invalid("params must be an object.", idJson);
  const meta = params._meta ?? EMPTY;
  if (!isObject(meta)) return invalid("params._meta must be an object.", idJson, INVALID_PARAMS);
  return { kind: "request", id: id as Id, idJson, method, params, meta, bytes, exact: exact?.params };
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
