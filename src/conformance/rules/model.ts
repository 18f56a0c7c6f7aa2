// What the judge remembers of a conversation, and what it shows to the inspectors.

import { at, metaKeys } from "../../client/message.ts";
import type { WireMessage, WireRequest, WireResponse } from "../../client/wire.ts";
import { modern, type Revision } from "../shapes/revisions.ts";
import type { Check, Problem } from "./tally.ts";
import { type Fields, namesNothing, quote, Recent } from "./values.ts";

/** A call holds its message, so a long one counts as many: the open calls of a scope hold about 20 MB of text at most. */
const weighCall = (call: Call | null): number => Math.ceil((call?.event.text.length ?? 1) / 1000);

/** One legacy session, or all modern requests together. */
export class Scope {
  revision: Revision | undefined;
  /** Capabilities, once declared. A modern client declares its own in each request. */
  client: Fields | undefined;
  server: Fields | undefined;
  initialized = false;
  /** Over HTTP: the server gave it an id, and has since accepted a DELETE. */
  issued = false;
  ended = false;
  logLevel: unknown;
  /** Definitions by name, from the latest list. */
  readonly tools = new Recent<unknown, Fields>();
  readonly prompts = new Recent<unknown, Fields>();
  /** The list methods that were followed from their first page to their last. */
  readonly listed = new Set<string>();
  readonly serverRequests = new Recent<unknown, true>();
  /** Unanswered calls by id, and the calls that gave each progress token; `null` once a token's call has ended. */
  readonly open = new Recent<unknown, Call>(20_000, weighCall);
  readonly tokens = new Recent<unknown, Call | null>(20_000, weighCall);
  /** When each finished task was first seen so, and as what. */
  readonly finishedTasks = new Recent<unknown, { order: number; status?: unknown }>();
}

/** Something the client sent that calls for a response. */
export interface Call {
  event: WireMessage;
  /** Its place among the messages of the conversation. */
  order: number;
  id: unknown;
  method: string;
  params: Fields;
  /** The params as they were sent, which may be absent. */
  rawParams: unknown;
  meta: Fields;
  scope: Scope;
  /** Whether it speaks in the modern way, by its `_meta` or its headers. */
  isModern: boolean;
  exchange?: Exchange;
  /** `unreadable` is not JSON's fault: the bytes were bad, or so many that a server may drop them. */
  fault?: "not-json" | "not-request" | "unreadable" | "batch";
  batch?: Call;
  /** For a batch: its malformed members, which only an error without an id can answer. */
  nameless?: Call[];
  /** Over HTTP: an open call in another exchange with the same id, which may yet be answered on a resumed stream. */
  displaced?: Call;
  /** Another open call has the same id or progress token, so what belongs to which cannot be told. */
  sharesId?: number;
  sharesToken?: true;
  settled?: true;
  /** For a malformed message: a log message has followed it. */
  wasLogged?: true;
  /** For a batch: one error answered the whole of it. */
  wasRefused?: true;
  cancelledAt?: number;
  progress?: number;
  /** For a subscription: the server has acknowledged it, and has cancelled it. */
  acknowledged?: true;
  tornDown?: true;
  taskId?: unknown;
}

export interface Exchange {
  request: WireRequest;
  scope: Scope;
  body?: WireMessage;
  response?: WireResponse;
  /** Its unanswered calls. */
  calls: Map<unknown, Call>;
  /** Its only call, or the one that stands for its whole batch. */
  call?: Call;
  /** The latest message in the response. */
  last?: WireMessage;
  answered?: true;
  hadEventId?: true;
  /** The session had ended when the request was sent. */
  afterEnd: boolean;
}

export interface Reply {
  call: Call;
  event: WireMessage;
  order: number;
  revision: Revision | undefined;
  result?: Fields;
  error?: Fields;
  /** False where the request's envelope, headers or session gave the server a reason to refuse it. */
  sound: boolean;
  check: Check;
}

/** A notification or a request from the server. */
export interface Notice {
  event: WireMessage;
  order: number;
  method: string;
  id: unknown;
  params: Fields;
  rawParams: unknown;
  scope: Scope;
  revision: Revision | undefined;
  exchange?: Exchange;
  /** The open call that it names by token or subscription id, or else the one whose stream it is on. */
  call?: Call;
  check: Check;
}

/** Applies the rules of one topic. */
export interface Inspector {
  reply?(reply: Reply): void;
  notice?(notice: Notice): void;
  finish?(): void;
}

/** A place for an inspector's own memory of each scope, which goes when the scope does. */
export function perScope<State>(create: () => State): (scope: Scope) => State {
  const states = new WeakMap<Scope, State>();
  return (scope) => {
    if (!states.has(scope)) states.set(scope, create());
    return states.get(scope) as State;
  };
}

export function isHandshake({ method, isModern, fault }: Call): boolean {
  return method === "initialize" && !isModern && !fault;
}

export function clientCapabilities({ isModern, meta, scope }: Call): unknown {
  return isModern ? meta[metaKeys.clientCapabilities] : scope.client;
}

/** The result, unless it only stands in for one that is still to come. */
export function finalResult({ call, result, revision }: Reply): Fields | undefined {
  if (revision !== modern) return call.params.task !== undefined && at(result, "task") ? undefined : result;
  return result?.resultType === "input_required" || result?.resultType === "task" ? undefined : result;
}

/** What is wrong with a reply that had to be one of these errors. */
export function unlessRefused({ error }: Reply, what: string, ...codes: number[]): Problem {
  if (codes.includes(error?.code as number)) return false;
  return `${what} got ${error ? `error ${quote(error.code)}` : "a result"}, not error ${codes[0]}.`;
}

export function extraMember(result: Fields): string | undefined {
  return Object.keys(result).find((key) => key !== "_meta" && key !== "resultType");
}

/** A status that speaks of credentials, load, routing or content negotiation, and not of the message. */
export function isTurnedAway(status: number): boolean {
  return (
    (status >= 300 && status < 400) ||
    [401, 403, 406, 407, 408, 409, 413, 415, 421, 429, 431, 502, 503, 504].includes(status)
  );
}

export function mediaType({ headers }: WireResponse): string | undefined {
  return headers["content-type"]?.split(";")[0]?.trim().toLowerCase();
}

export function isStream(response: WireResponse | undefined): boolean {
  return response !== undefined && mediaType(response) === "text/event-stream";
}

/** Whether a call names a tool or prompt that is known not to exist. */
export function isAbsent({ params: { name }, scope }: Call, kind: "tools" | "prompts"): boolean {
  return (
    typeof name === "string" && (namesNothing(name) || (scope.listed.has(`${kind}/list`) && !scope[kind].has(name)))
  );
}
