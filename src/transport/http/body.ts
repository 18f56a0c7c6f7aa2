import { type Budget, NEGLIGIBLE, outOfMemory } from "../../kernel/budget.ts";
import { invalidRequest, type RpcError } from "../../protocol/errors.ts";
import { tooLarge } from "../../protocol/messages.ts";
import { type PlainExchange, reject } from "./exchange.ts";

/** Reads a JSON body, within the size limit and the caller's share of memory. `done` gets its text, or why not. */
export function readJsonBody(
  exchange: PlainExchange,
  budget: Budget,
  callerId: string,
  maxBytes: number,
  done: (body: string | RpcError) => void,
): void {
  // A browser cannot send this content type to another origin without a preflight.
  if (!/^application\/json\s*(;|$)/i.test(exchange.header("content-type") ?? "")) {
    return reject(exchange, 415, "Send Content-Type: application/json.");
  }
  if (!/^(identity)?$/i.test(exchange.header("content-encoding") ?? "")) {
    return reject(exchange, 415, "Send the body without a Content-Encoding.");
  }
  const length = Number(exchange.header("content-length"));
  if (length > maxBytes) return done(tooLarge(maxBytes));

  const leases: (() => void)[] = [];
  let bytes = 0;
  let uncounted = 0;
  let refusal: RpcError | undefined;

  function accept(size: number): boolean {
    bytes += size;
    // However small a piece is, it takes a buffer of its own.
    uncounted += size + 256;
    if (bytes > maxBytes) refusal = tooLarge(maxBytes);
    else if (uncounted > NEGLIGIBLE) {
      if (budget.fits(callerId, uncounted)) leases.push(budget.lease(callerId, uncounted));
      else refusal = outOfMemory();
      uncounted = 0;
    }
    return !refusal;
  }

  function finish(text?: string): void {
    for (const release of leases) release();
    done(text ?? refusal ?? invalidRequest("The body could not be read."));
  }

  exchange.readBody(accept, finish, length);
}
