// Compares one step of a transcript with what the server sent for it, and describes the differences.
import { at, idKey, isRequest, stringAt } from "../../client/message.ts";
import type { WireMessage, WireResponse } from "../../client/wire.ts";
import { pageChanges } from "../offer/changes.ts";
import type { Captures } from "../pattern.ts";
import type { Step } from "../transcript.ts";
import { type Difference, describeDifference, differences } from "./diff.ts";
import { isLog } from "./inbox.ts";

const mostShown = 20;
/** Each release has a new version number, which is no change in what the server does. */
const versionPath = /^(\[\d+\]\.)?result\.(serverInfo|_meta\["io\.modelcontextprotocol\/serverInfo"\])\.version$/;
const isNewVersion = ({ path, expected, actual }: Difference): boolean =>
  typeof expected === "string" && typeof actual === "string" && versionPath.test(path);

/** JSON-RPC lets the replies in a batch come in any order. */
export function inOrderOf(pattern: unknown, message: unknown): unknown {
  if (!Array.isArray(pattern) || !Array.isArray(message)) return message;
  const places = new Map(pattern.map((member, index) => [idKey(at(member, "id")), index]));
  const place = (member: unknown): number => places.get(idKey(at(member, "id"))) ?? pattern.length;
  const isAmbiguous = places.size < pattern.length;
  return isAmbiguous ? message : message.toSorted((left, right) => place(left) - place(right));
}

export function compareMessage({ body, line }: Step, event: WireMessage, captures: Captures): Difference[] {
  const actual = typeof body === "string" ? event.text : inOrderOf(body, event.message ?? event.text);
  const found = differences(body, actual, captures).filter((each) => !isNewVersion(each));
  // Away from HTTP there are no events to compare.
  if (!line.sse || event.exchange === undefined) return found;
  const inEvent = differences({ ...line.sse, "...": "{{...}}" }, event.sse ?? {}, captures, "sse");
  // A log message that comes at another moment may come on another stream.
  return isLog(body) ? found : [...found, ...inEvent];
}

/** Only the headers that the step lists are compared. */
export function compareHead({ line }: Step, event: WireResponse, captures: Captures): Difference[] {
  const headers = Object.entries(line.http?.headers ?? {}).flatMap(([name, pattern]) =>
    differences(pattern ?? undefined, at(event.headers, name), captures, `header ${name}`),
  );
  return [...differences(line.http?.status, event.status, captures, "HTTP status"), ...headers];
}

/** Whether it is in a number or in something with digits, which may differ on every run. */
export function mayBeChance({ path, expected, actual }: Difference): boolean {
  const isPlain = typeof expected === typeof actual && typeof expected !== "object";
  return isPlain && !path.startsWith("result.tools") && /\d/.test(String(expected)) && /\d/.test(String(actual));
}

export function describeMismatch(found: Difference[], expected?: unknown, actual?: unknown): string {
  const changes = pageChanges(at(expected, "result"), at(actual, "result"));
  return [
    `The server's ${found.length === 1 ? "answer differs in one place" : `answer differs in ${found.length} places`}:`,
    ...found.slice(0, mostShown).map(describeDifference),
    ...(found.length > mostShown ? [`and ${found.length - mostShown} more`] : []),
    ...changes,
  ].join("\n");
}

/** A message in a few words. */
export function summarise(message: unknown): string {
  if (message === undefined) return "text that is not JSON";
  if (Array.isArray(message)) return "a batch";
  const method = stringAt(message, "method");
  if (method !== undefined) return `${isRequest(message) ? "the request" : "the notification"} ${method}`;
  const id = idKey(at(message, "id"));
  return id === "null" ? "a reply without an id" : `a reply to request ${id}`;
}
