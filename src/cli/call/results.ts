// Results as a person reads them. They come from any server, so nothing about their shape is assumed.
import { isDeepStrictEqual } from "node:util";
import { arrayAt, at, isObject, stringAt } from "../../client/message.ts";
import { parseJson } from "../../client/wire.ts";
import type { JsonObject } from "../../protocol/types.ts";
import { cellText, tableOf } from "./table.ts";

function showFields(fields: JsonObject): string[] {
  return Object.entries(fields).map(([key, value]) => {
    const block = typeof value === "string" && value.includes("\n") ? value : tableOf(value);
    if (block) return `${cellText(key)}:\n${block.replace(/^/gm, "  ")}`;
    const isList = Array.isArray(value) && value.length > 0 && value.every((item) => typeof item === "string");
    const text = isList ? value.map((item) => `\n  - ${cellText(item)}`).join("") : ` ${cellText(value)}`;
    return `${cellText(key)}:${text}`;
  });
}

function showData(data: unknown): string {
  const table = tableOf(data);
  if (!isObject(data)) return table ?? JSON.stringify(data, null, 2);
  if (!table) return showFields(data).join("\n") || "{}";
  const { columns: _, rows: __, ...rest } = data;
  if (rest.truncated === false) delete rest.truncated;
  return [table, ...showFields(rest)].join("\n");
}

function showText(text: string): string {
  // Parsing would round a long number.
  const data = /\d{16}/.test(text) ? undefined : parseJson(text);
  return tableOf(data) ? showData(data) : text;
}

/** A content block, or a resource's contents. */
function showBlock(block: unknown): string {
  if (at(block, "type") === "resource")
    return `[${stringAt(block, "resource", "uri")}]\n${showBlock(at(block, "resource"))}`;
  const text = stringAt(block, "text");
  if (text !== undefined) return showText(text);
  const base64 = stringAt(block, "data") ?? stringAt(block, "blob");
  if (base64 !== undefined)
    return `[${stringAt(block, "mimeType") ?? "binary"}, ${Buffer.byteLength(base64, "base64")} bytes; --json has them]`;
  return at(block, "type") === "resource_link" ? `[link to ${stringAt(block, "uri")}]` : JSON.stringify(block);
}

/** Leaves out each member that is a list of sentences, such as warnings, which the text has already. */
function withoutRepeats(data: unknown, text: string): unknown {
  const isSaid = (item: unknown): boolean => typeof item === "string" && item.length > 20 && text.includes(item);
  const isRepeat = (member: unknown): boolean => Array.isArray(member) && member.length > 0 && member.every(isSaid);
  return isObject(data) ? Object.fromEntries(Object.entries(data).filter(([, member]) => !isRepeat(member))) : data;
}

export function showToolResult(result: JsonObject): string {
  const { structuredContent: data } = result;
  const blocks = arrayAt(result, "content");
  if (data === undefined) return blocks.map(showBlock).join("\n");
  // The text usually repeats the data. It may leave off an object that only wraps a list.
  const members = isObject(data) ? Object.values(data) : [];
  const forms = members.length === 1 && Array.isArray(members[0]) ? [data, members[0]] : [data];
  const others = blocks.filter((block) => {
    const parsed = parseJson(stringAt(block, "text") ?? "");
    return !forms.some((form) => isDeepStrictEqual(parsed, form));
  });
  const texts = others.map(showBlock);
  return [showData(withoutRepeats(data, texts.join("\n"))), ...texts].join("\n");
}

export function showResource(result: JsonObject): string {
  return arrayAt(result, "contents").map(showBlock).join("\n");
}

export function showPrompt(result: JsonObject): string {
  return arrayAt(result, "messages")
    .map((message) => `${stringAt(message, "role")}: ${showBlock(at(message, "content"))}`)
    .join("\n\n");
}
