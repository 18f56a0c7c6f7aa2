import type { PlainExchange } from "./exchange.ts";

/** What a request's Accept header allows. */
export interface Accepted {
  header: string;
  json?: boolean | undefined;
  events?: boolean | undefined;
  /** Only a client that names event streams is sent one unasked. */
  namesEvents?: boolean | undefined;
}

/** Clients send the same header with every request. */
let last: Accepted | undefined;

export function parseAccept(exchange: PlainExchange): Accepted {
  const header = exchange.header("accept") || "*/*";
  if (header === last?.header) return last;
  const wanted = new Map<string | undefined, boolean>();
  for (const range of header.toLowerCase().split(",")) {
    wanted.set(range.split(";")[0]?.trim(), !/;\s*q=0(\.0*)?\s*(;|$)/.test(range));
  }
  // RFC 9110: the most specific range decides.
  const namesEvents = wanted.get("text/event-stream") ?? wanted.get("text/*");
  const json = wanted.get("application/json") ?? wanted.get("application/*") ?? wanted.get("*/*");
  last = { header, json, namesEvents, events: namesEvents ?? wanted.get("*/*") };
  return last;
}
