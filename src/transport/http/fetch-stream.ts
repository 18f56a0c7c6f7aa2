// A web Response whose body is written bit by bit: an event stream, or a reply so large that it must be counted until its
// client has taken it.
import { type Budget, NEGLIGIBLE } from "../../kernel/budget.ts";
import { STALL_MS } from "../limits.ts";
import { type Exchange, type Headers, JSON_HEADERS, type ResponseBody } from "./exchange.ts";
import { createPlainExchange, PIECE } from "./fetch-exchange.ts";
import { ANONYMOUS } from "./gate.ts";

export function createFetchExchange(request: Request, resolve: (response: Response) => void, budget: Budget): Exchange {
  const plain = createPlainExchange(request, resolve);
  const { respond, onDisconnect } = plain;
  const onCancel: (() => void)[] = [];

  function stream(headers: Headers): ResponseBody {
    /** Unset once the client has gone. */
    let controller: ReadableStreamDefaultController<Uint8Array> | undefined;
    let release: (() => void) | undefined;
    let watch: ReturnType<typeof setInterval> | undefined;
    let ended = false;
    const backlog = (): number => -(controller?.desiredSize ?? 0);

    /** The runtime asks for more only when it has taken everything, so nothing is held any longer. */
    function pull(): void {
      release?.();
      clearInterval(watch);
      watch = undefined;
      if (ended) controller?.close();
    }

    function cancel(): void {
      controller = undefined;
      pull();
      for (const listener of onCancel) listener();
    }

    function write(text: string): void {
      const bytes = new TextEncoder().encode(text);
      // Each piece is a copy, so that the last to be taken does not keep all the others in memory.
      for (let start = 0; start < bytes.length; start += PIECE) controller?.enqueue(bytes.slice(start, start + PIECE));
      if (backlog() <= NEGLIGIBLE) return;
      release?.();
      release = budget.lease(exchange.caller.id, backlog());
      let before = Infinity;
      watch ??= setInterval(() => {
        if (backlog() >= before) {
          controller?.error();
          cancel();
        }
        before = backlog();
      }, STALL_MS);
    }

    function start(given: typeof controller): void {
      controller = given;
    }
    const body = new ReadableStream({ start, pull, cancel }, { highWaterMark: 0, size: (chunk) => chunk.length });
    respond(200, body as never, headers);
    return {
      write,
      backlog,
      end() {
        ended = true;
        if (!watch) pull();
      },
    };
  }

  // Not a spread: V8 is slow to add members to an object that was made by one.
  const exchange: Exchange = Object.assign(plain, {
    budget,
    caller: ANONYMOUS,
    stream,
    respond(status, text, headers) {
      if (!text || status !== 200 || text.length <= PIECE) return respond(status, text, headers);
      const body = stream(headers ?? JSON_HEADERS);
      body.write(text);
      body.end();
    },
    // Some runtimes abort the request, some cancel the response's body, and some do both.
    onDisconnect(listener) {
      onCancel.push(listener);
      onDisconnect(listener);
    },
  } satisfies Partial<Exchange>);
  return exchange;
}
