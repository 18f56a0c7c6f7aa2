// An exchange made of the web's Request and Response.
import { NEGLIGIBLE } from "../../kernel/budget.ts";
import { type Headers, JSON_HEADERS, type PlainExchange } from "./exchange.ts";

/** A body up to this size is read or handed over whole, which is quicker. A larger one goes in pieces, and is counted. */
export const PIECE: number = 4 * NEGLIGIBLE;

async function readPieces(request: Request, accept: (bytes: number) => boolean): Promise<string | undefined> {
  const reader = request.body?.getReader();
  const decoder = new TextDecoder();
  let text = "";
  for (;;) {
    const chunk = (await reader?.read())?.value;
    if (chunk && !accept(chunk.length)) return undefined;
    text += decoder.decode(chunk, { stream: !!chunk });
    if (!chunk) return text;
  }
}

export function createPlainExchange(request: Request, resolve: (response: Response) => void): PlainExchange {
  const headers: Headers = {};
  return {
    method: request.method,
    path: /\/\/[^/]*([^?#]*)/.exec(request.url)?.[1] ?? "/",
    header: (name) => request.headers.get(name) ?? (name === "host" ? request.url.split("/", 3)[2] : undefined),
    // The runtime holds a body to its declared length.
    readBody: (accept, done, length) =>
      (length <= PIECE ? request.text() : readPieces(request, accept)).then(done, () => done()),
    setHeader(name, value) {
      headers[name] = value;
    },
    respond(status, body, more = body ? JSON_HEADERS : undefined) {
      resolve(new Response(body, { status, headers: Object.assign(headers, more) }));
    },
    onDisconnect(listener) {
      const { signal } = request;
      if (signal.aborted) queueMicrotask(listener);
      else signal.addEventListener("abort", listener);
    },
  };
}
