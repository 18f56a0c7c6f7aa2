import { invalidParams } from "../protocol/errors.ts";
import { parseMessage, tooLarge } from "../protocol/messages.ts";
import { NEWEST_LEGACY, type Revision } from "../protocol/revisions.ts";
import type { ClientCapabilities, LogLevel } from "../protocol/types.ts";
import type { Connection, ConnectOptions } from "./api.ts";
import type { Channel, Session } from "./channel.ts";
import type { Engine } from "./engine.ts";
import { InFlight } from "./in-flight.ts";
import { listenAsSession, MAX_SUBSCRIPTIONS } from "./subscriptions.ts";

/** Text in, text out, for one peer. */
export function connect(engine: Engine, write: (text: string) => void, options: ConnectOptions = {}): Connection {
  const inFlight = new InFlight();
  const subscriptions = new Set<string>();
  let stopListening: (() => void) | undefined;
  let closed = false;

  // Until `initialize` says otherwise, a request that names no revision is served as the newest legacy one.
  const session = {
    key: "",
    revision: NEWEST_LEGACY,
    capabilities: {},
    logLevel: undefined as LogLevel | undefined,
    initialize(revision: Revision, capabilities: ClientCapabilities): void {
      session.revision = revision;
      session.capabilities = capabilities;
      if (!closed) stopListening ??= listenAsSession(engine, session, channel);
    },
    setLogLevel(level: LogLevel): void {
      session.logLevel = level;
    },
    setSubscribed(uri: string, subscribed: boolean): void {
      if (!subscribed) subscriptions.delete(uri);
      else if (subscriptions.size < MAX_SUBSCRIPTIONS || subscriptions.has(uri)) subscriptions.add(uri);
      else throw invalidParams(`A session has at most ${MAX_SUBSCRIPTIONS} subscriptions.`);
    },
    isSubscribed: (uri: string): boolean => subscriptions.has(uri),
  } satisfies Session;

  const send = (text?: string): void => {
    if (!text || closed) return;
    try {
      write(text);
    } catch (error) {
      // Most replies are sent from a promise, where an exception would end the process.
      engine.report(error);
    }
  };
  const channel: Channel = {
    session,
    inFlight,
    caller: options.caller ?? { id: "local", scopes: "all" },
    canSend: true,
    send,
    reply: send,
    congested: options.congested ?? (() => false),
  };

  return {
    receive(text) {
      if (!closed) engine.dispatch(parseMessage(text), channel);
    },
    refuseOversized(limit) {
      engine.dispatch(tooLarge(limit), channel);
    },
    drain() {
      inFlight.endInput();
      return inFlight.drain();
    },
    close() {
      closed = true;
      stopListening?.();
      inFlight.cancelAll();
    },
  };
}
