// Turns bytes into message events. A byte order mark or a blank line is passed on as it is, for the rules to judge.
import { isUtf8 } from "node:buffer";
import type { IncomingHttpHeaders, IncomingMessage } from "node:http";
import type { Readable } from "node:stream";
import { createParser } from "eventsource-parser";
import { type HttpHeaders, isEventStream, maxMessageBytes, type Side } from "../wire.ts";
import type { Emitter, MessageDetails } from "./emitter.ts";

const keptOfLongText = 1024;

/** Gathers the pieces of one message. Past the limit it reports the start at once, and drops the rest. */
class Pieces {
  #pieces: Buffer[] = [];
  #size = 0;
  readonly #deliver: (text: string, details: MessageDetails) => void;

  constructor(deliver: (text: string, details: MessageDetails) => void) {
    this.#deliver = deliver;
  }

  get isEmpty(): boolean {
    return this.#size === 0;
  }

  add(piece: Buffer): void {
    if (this.#size > maxMessageBytes) return;
    this.#pieces.push(piece);
    this.#size += piece.length;
    if (this.#size <= maxMessageBytes) return;
    this.#deliver(Buffer.concat(this.#pieces.splice(0), keptOfLongText).toString(), { flaw: "too-long" });
  }

  finish(details: MessageDetails = {}): void {
    const complete = this.#size <= maxMessageBytes;
    const bytes = this.#pieces.length === 1 ? (this.#pieces[0] as Buffer) : Buffer.concat(this.#pieces);
    [this.#pieces, this.#size] = [[], 0];
    if (complete) this.#deliver(bytes.toString(), isUtf8(bytes) ? details : { flaw: "not-utf8" });
  }
}

export function watchLines(stream: Readable, from: Side, emitter: Emitter): void {
  const line = new Pieces((text, details) => emitter.message(from, text, details));
  stream.on("data", (chunk: Buffer) => {
    let start = 0;
    for (let end = chunk.indexOf(10); end >= 0; end = chunk.indexOf(10, start)) {
      line.add(chunk.subarray(start, end));
      line.finish();
      start = end + 1;
    }
    if (start < chunk.length) line.add(chunk.subarray(start));
  });
  stream.on("end", () => line.isEmpty || line.finish({ flaw: "no-newline" }));
}

export function plainHeaders(headers: IncomingHttpHeaders): HttpHeaders {
  return Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, String(value)]));
}

/** Emits a response's head and the messages in its body. The caller ends the exchange. */
export function watchResponse(
  response: IncomingMessage,
  exchange: number,
  emitter: Emitter,
  onRetry?: (ms: number) => void,
): void {
  const headers = plainHeaders(response.headers);
  emitter.emit({ kind: "response", from: "server", exchange, status: response.statusCode ?? 0, headers });
  if (!isEventStream(headers)) {
    const body = new Pieces((text, details) => emitter.message("server", text, { exchange, ...details }));
    response.on("data", (chunk: Buffer) => body.add(chunk)).on("end", () => body.isEmpty || body.finish());
    return;
  }
  const decoder = new TextDecoder();
  const parser = createParser({
    maxBufferSize: maxMessageBytes,
    onEvent: ({ data, id, event }) => emitter.message("server", data, { exchange, sse: { id, event } }),
    onRetry,
    onError({ type }) {
      if (type !== "max-buffer-size-exceeded") return;
      emitter.message("server", "", { exchange, flaw: "too-long" });
      response.destroy();
    },
  });
  response.on("data", (chunk: Buffer) => response.destroyed || parser.feed(decoder.decode(chunk, { stream: true })));
}
