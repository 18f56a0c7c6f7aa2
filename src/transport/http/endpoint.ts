// basic/transports, Streamable HTTP: a client POSTs each message to one URL, and the response holds the reply.
//
// This is the stateless endpoint of `barewire/tiny`, for both eras. It answers each POST with plain JSON, and remembers
// nothing. preset.ts takes the same steps, and adds authentication, event streams and sessions.
import type { Channel } from "../../kernel/channel.ts";
import { refuse } from "../../kernel/dispatch.ts";
import type { Kernel } from "../../kernel/feature.ts";
import { InFlight } from "../../kernel/in-flight.ts";
import type { Caller } from "../../kernel/types.ts";
import { MAX_MESSAGE_BYTES, type Message } from "../../protocol/messages.ts";
import { unsupportedVersion } from "../../protocol/meta.ts";
import { requireIntegers } from "../../protocol/options.ts";
import { findRevision, NEWEST, NEWEST_LEGACY } from "../../protocol/revisions.ts";
import { readJsonBody } from "./body.ts";
import { type PlainExchange, rejectMethod, sendReply } from "./exchange.ts";
import type { GateOptions } from "./gate.ts";
import { checkHeaders, deliver, isHandshake, messageIn, rejectPath, servesPath, versionOf } from "./post.ts";

export interface EndpointOptions extends GateOptions {
  /** The only path to answer on. By default, whichever path the handler is mounted at. */
  path?: string;
  /** The largest request body. Defaults to 16 MiB. */
  maxMessageBytes?: number;
}

export const ENDPOINT_OPTIONS = "path maxMessageBytes allowedOrigins allowedHosts";

/** Returns the function that answers a request, once its Origin and Host have been checked. */
export function createEndpoint(
  kernel: Kernel,
  { path, maxMessageBytes = MAX_MESSAGE_BYTES }: EndpointOptions,
): (exchange: PlainExchange, caller: Caller) => void {
  requireIntegers({ maxMessageBytes });
  const inFlight = new InFlight();

  function answer(exchange: PlainExchange, caller: Caller, message: Message): void {
    const version = versionOf(exchange);
    const revision = isHandshake(message) ? NEWEST_LEGACY : findRevision(version);
    const channel: Channel = {
      // Nothing is remembered. A client's log level would be forgotten, so it gets no log at all.
      session: { revision: revision ?? NEWEST, capabilities: () => ({}), initialize() {}, setLogLevel() {} },
      caller,
      inFlight,
      header: (name) => exchange.header(name),
      send() {},
      congested: () => false,
      reply: (text, error) => sendReply(exchange, text, error),
    };
    const error = checkHeaders(kernel, exchange, message) ?? (!revision && unsupportedVersion(version));
    if (error) refuse(kernel, channel, message, error);
    else deliver(kernel, exchange, message, channel);
  }

  return (exchange, caller) => {
    if (!servesPath(exchange, path)) return rejectPath(exchange, path);
    if (exchange.method !== "POST") return rejectMethod(exchange);
    readJsonBody(exchange, kernel.budget, caller.id, maxMessageBytes, (body) =>
      answer(exchange, caller, messageIn(kernel, body)),
    );
  };
}
