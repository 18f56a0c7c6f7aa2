export interface Accepted {
  json: boolean;
  /** Only a client that names event streams is sent one unasked. */
  namesEvents: boolean;
  events: boolean;
}

let lastHeader: string | undefined;
let lastAccepted: Accepted;

export function parseAccept(header: string | undefined): Accepted {
  const text = header || "*/*";
  // A client sends the same header with every request.
  if (text === lastHeader) return lastAccepted;
  const wanted = new Map<string | undefined, boolean>();
  for (const range of text.toLowerCase().split(",")) {
    wanted.set(range.split(";")[0]?.trim(), !/;\s*q=0(\.0*)?\s*(;|$)/.test(range));
  }
  // RFC 9110: the most specific range decides.
  const namesEvents = wanted.get("text/event-stream") ?? wanted.get("text/*");
  const anything = wanted.get("*/*") ?? false;
  const json = wanted.get("application/json") ?? wanted.get("application/*") ?? anything;
  lastHeader = text;
  lastAccepted = { json, namesEvents: namesEvents ?? false, events: namesEvents ?? anything };
  return lastAccepted;
}
