// What a legacy client can do on HTTP besides calling: listen with GET, resume a stream, answer a question, cancel a call,
// and end its session with DELETE. Any of these may reach another replica than the call did, so news goes through the store.
import type { Server } from "../../../handlers/preset.ts";
import { createMemoryStore } from "../../../handlers/store/memory.ts";
import { SESSION_LIFE_MS } from "../../../handlers/store/types.ts";
import type { Session } from "../../../kernel/channel.ts";
import type { Kernel } from "../../../kernel/feature.ts";
import { InFlight } from "../../../kernel/in-flight.ts";
import { invalidRequest, type RpcError, sessionNeeded } from "../../../protocol/errors.ts";
import { attempt } from "../../../protocol/maybe.ts";
import { type Message, parseMessage } from "../../../protocol/messages.ts";
import { unsupportedVersion } from "../../../protocol/meta.ts";
import { findRevision, NEWEST, type Revision } from "../../../protocol/revisions.ts";
import type { LogLevel, MaybePromise } from "../../../protocol/types.ts";
import { atExpiry, uniqueId } from "../../../support/host.ts";
import { parseAccept } from "../accept.ts";
import { unavailable } from "../access.ts";
import { type Exchange, reject, rejectMethod, rejectWith } from "../exchange.ts";
import { versionOf } from "../post.ts";
import { capabilitiesIn, clientInfoIn, issueSessionId, readSessionId } from "./session-id.ts";
import { createStreams, lastEventOf, rejectExpired, type Stream, type Streams } from "./streams.ts";

export interface Sessions {
  readonly inFlight: InFlight;
  /** The session of a request that has no session id. Nothing can be kept for it. */
  create(exchange: Exchange, revision: Revision): Session;
  /** Finds a request's session. `done` also gets an error if that session is over, or its revision is unknown. */
  find(exchange: Exchange, done: (session: Session, error?: RpcError) => void): void;
  /** Answers a GET. */
  listen(exchange: Exchange, session: Session): void;
  /** Answers a DELETE. */
  end(exchange: Exchange, session: Session): void;
  /** Passes an answer or a cancellation on to the other replicas. Says whether it has answered the POST itself. */
  relay(exchange: Exchange, session: Session, message: Message, text: string): boolean;
  readonly streams: Streams;
  /** Each session's stream for what belongs to no call. */
  readonly listening: Map<string, Stream>;
  /** Stops hearing from the store. Closing the server does it too. */
  unsubscribe(): void;
}

const STORE_CHANNEL = "sessions";
const ENDED = "ended";

/** Told to every replica, since any of them may hold the session's calls and streams. */
type News = { key: string; message?: string; listeningIn?: string; ended?: true };

const membersOf = (message: Message): Message[] => (message.kind === "batch" ? message.messages : [message]);

/** An answer or a cancellation, whose call may be running in another replica. */
const refersToEarlier = (message: Message): boolean =>
  message.kind === "response" || (message.kind === "notification" && message.method === "notifications/cancelled");

export function createSessions(kernel: Kernel<{ store?: unknown }>, server: Server, resumeMs: number): Sessions {
  const { store } = server;
  const inFlight = new InFlight();
  const streams = createStreams(kernel.budget, resumeMs);
  const listening = new Map<string, Stream>();
  /** The ends that this replica has heard of, which still hold while a shared store is down. */
  const knownEnded = kernel.options.store ? createMemoryStore(kernel.budget) : undefined;
  const replica = uniqueId();
  const tell = (news: News): MaybePromise<void> => store.publish(STORE_CHANNEL, JSON.stringify(news));

  const unsubscribe = store.subscribe(STORE_CHANNEL, (json) => {
    const { key, message, listeningIn = replica, ended }: News = JSON.parse(json);
    // Our own news may come back late, when the session has a newer stream still.
    if (ended || listeningIn !== replica) listening.get(key)?.drop();
    if (message) for (const each of membersOf(parseMessage(message))) inFlight.deliver(key, each);
    if (!ended) return;
    for (const call of inFlight.calls.filter(({ channel }) => channel.session.key === key)) call.cancel();
    kernel.inBackground(() => knownEnded?.set(`session:${key}`, ENDED, SESSION_LIFE_MS));
  });
  server.onClose(unsubscribe);

  /** For work that needs the store, which may be down. */
  function respondAfter(exchange: Exchange, status: number, work: () => unknown): void {
    attempt(
      work,
      () => exchange.respond(status),
      (error) => rejectWith(exchange, unavailable(kernel, error)),
    );
  }

  function create(exchange: Exchange, revision: Revision, id = ""): Session {
    const { caller } = exchange;
    // The id has no space in it, so no caller's key can be mistaken for another's.
    const key = id ? `${id} ${caller.id}` : undefined;
    return {
      key,
      revision,
      logLevel: "info",
      capabilities: () => capabilitiesIn(id),
      clientInfo: () => clientInfoIn(id),
      initialize: (handshake) => exchange.setHeader("mcp-session-id", issueSessionId(caller, handshake)),
      setLogLevel(level) {
        if (!key) throw sessionNeeded();
        return store.set(`session:${key}`, level, SESSION_LIFE_MS, { callerId: caller.id });
      },
    };
  }

  const find: Sessions["find"] = (exchange, done) => {
    const version = versionOf(exchange);
    const named = findRevision(version);
    if (!named) return done(create(exchange, NEWEST), unsupportedVersion(version));
    const id = exchange.header("mcp-session-id");
    if (named.modern || id === undefined) return done(create(exchange, named));
    const revision = readSessionId(exchange.caller, id);
    const session = create(exchange, revision ?? named, id);
    const stateKey = `session:${session.key}`;
    attempt(
      () => (revision ? (knownEnded?.get(stateKey) ?? store.get(stateKey)) : ENDED),
      (state = "info") => {
        // 2025-11-25 basic/transports: 404 tells the client to start a new session.
        if (state === ENDED)
          return done(session, invalidRequest("The session is unknown or has ended. Send initialize again.", 404));
        session.logLevel = state as LogLevel;
        done(session);
      },
      // A plain call needs nothing from the store, so it is served while the store is down.
      () => done(session),
    );
  };

  const relay: Sessions["relay"] = (exchange, { key }, message, text) => {
    if (!key || !membersOf(message).some(refersToEarlier)) return false;
    const passOn = (): unknown => inFlight.deliver(key, message) || tell({ key, message: text });
    if (message.kind === "batch") kernel.inBackground(passOn);
    else respondAfter(exchange, 202, passOn);
    return message.kind !== "batch";
  };

  function listen(exchange: Exchange, session: Session): void {
    const { key } = session;
    const { caller } = exchange;
    if (!key) return rejectMethod(exchange);
    if (!parseAccept(exchange).events) return reject(exchange, 406, "Accept text/event-stream.");
    const { streamId, lastSeen, isOfCall } = lastEventOf(exchange);
    const known = streams.byId.get(streamId);
    if (known?.key === key) return known.attach(exchange, lastSeen);
    if (isOfCall) return rejectExpired(exchange);
    if (inFlight.draining) return reject(exchange, 503, "The server is shutting down.");

    // basic/transports: a message goes on one stream only, so a session's newest stream replaces the one before.
    listening.get(key)?.drop();
    const stream = streams.open("session", session, caller.id, () => {
      for (const stop of stops) stop?.();
      listening.delete(key);
    });
    const stops: ((() => void) | undefined)[] = [];
    for (const { onListen } of kernel.features)
      kernel.inBackground(() => stops.push(onListen?.({ ...stream, session, caller })));
    if (!stops.some(Boolean)) {
      stream.drop();
      return rejectMethod(exchange, "POST, DELETE");
    }
    stops.push(atExpiry(caller, stream.drop));
    listening.set(key, stream);
    stream.attach(exchange);
    // A store that is down has said so once. Each client that reconnects meanwhile need not say it again.
    attempt(
      () => tell({ key, listeningIn: replica }),
      undefined,
      (error) => unavailable(kernel, error),
    );
  }

  /** A session's end is kept where its log level is, so that each request needs only one lookup. */
  function end(exchange: Exchange, session: Session): void {
    respondAfter(exchange, 204, async () => {
      await session.setLogLevel(ENDED as LogLevel);
      await tell({ key: session.key as string, ended: true });
    });
  }

  return { inFlight, streams, listening, create, find, listen, end, relay, unsubscribe };
}
