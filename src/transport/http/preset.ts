// The endpoint of `barewire/http` and `barewire/node`. A request passes the gate, and its session is looked up. Then a POST
// takes the same steps as in endpoint.ts, on a channel that can stream. GET and DELETE belong to legacy sessions.
import type { Server } from "../../handlers/preset.ts";
import type { Call } from "../../kernel/call.ts";
import type { Channel, Session } from "../../kernel/channel.ts";
import { refuse } from "../../kernel/dispatch.ts";
import { kernelOf } from "../../kernel/server.ts";
import type { RpcError } from "../../protocol/errors.ts";
import { MAX_MESSAGE_BYTES, type Message } from "../../protocol/messages.ts";
import { requireIntegers } from "../../protocol/options.ts";
import { NEWEST_LEGACY } from "../../protocol/revisions.ts";
import { type Accepted, parseAccept } from "./accept.ts";
import { type AccessOptions, createGate, type Gate } from "./access.ts";
import { readJsonBody } from "./body.ts";
import { ENDPOINT_OPTIONS, type EndpointOptions } from "./endpoint.ts";
import { type EventStream, openEvents } from "./events.ts";
import { type Exchange, reject, rejectMethod, rejectWith, sendReply } from "./exchange.ts";
import { checkHeader } from "./modern-headers.ts";
import { checkHeaders, deliver, isHandshake, messageIn, rejectPath, servesPath } from "./post.ts";
import { createSessions, type Sessions } from "./sessions/sessions.ts";

export interface HttpOptions extends EndpointOptions, AccessOptions {
  /** How long a legacy client has to come back for a broken stream. Defaults to a minute. */
  resumeMs?: number;
}

export const HTTP_OPTIONS = `${ENDPOINT_OPTIONS} cors auth resumeMs`;

export interface Endpoint {
  /** Answers a request that has passed the gate. */
  serve(exchange: Exchange): void;
  gate: Gate;
  sessions: Sessions;
}

export function createFullEndpoint(server: Server, options: HttpOptions): Endpoint {
  const { path, auth, maxMessageBytes = MAX_MESSAGE_BYTES, resumeMs = 60_000 } = options;
  requireIntegers({ maxMessageBytes });
  requireIntegers({ resumeMs }, 0);
  const kernel = kernelOf(server);
  const sessions = createSessions(kernel, server, resumeMs);

  /** The response to one POST is plain JSON, unless something must be sent ahead of the reply. */
  function createChannel(
    exchange: Exchange,
    session: Session,
    accepted: Accepted,
    message: Message,
    onLost: () => void,
  ): Channel {
    const { caller } = exchange;
    let stream: EventStream | undefined;

    function open(): EventStream {
      if (!stream) {
        // Only a session with an id can come back for a stream.
        const resumable = session.key ? sessions.streams.open("call", session, caller.id, onLost) : undefined;
        resumable?.attach(exchange);
        stream = resumable ?? openEvents(exchange);
      }
      return stream;
    }

    return {
      session,
      caller,
      inFlight: sessions.inFlight,
      header: (name) => exchange.header(name),
      checkHeader(name, value) {
        const mismatch = session.revision.modern && checkHeader(exchange, name, value);
        if (mismatch) throw mismatch;
      },
      canSend: accepted.namesEvents,
      acceptsEvents: accepted.events,
      send: (text) => open().send(text),
      congested: () => !!stream?.congested(),
      reply(text, error) {
        if (stream || (text && !accepted.json && (error?.status ?? 200) === 200)) {
          if (text) open().send(text);
          stream?.end();
        } else if (!text && message.kind === "request" && accepted.namesEvents) {
          // A request gets JSON or a stream. A cancelled one has no reply, so its stream is empty.
          openEvents(exchange).end();
        } else {
          if (error) auth?.challenge?.(exchange, error, kernel);
          sendReply(exchange, text, error);
        }
      },
      disconnect() {
        if (accepted.namesEvents && session.key && session.revision.has("priming")) open().disconnect?.();
      },
    };
  }

  function post(exchange: Exchange, session: Session, error?: RpcError): void {
    const accepted = parseAccept(exchange);
    if (!accepted.json && !accepted.events)
      return reject(exchange, 406, "Accept application/json and text/event-stream.");
    readJsonBody(exchange, kernel.budget, exchange.caller.id, maxMessageBytes, (body) => {
      const message = messageIn(kernel, body);
      if (isHandshake(message)) {
        session = sessions.create(exchange, NEWEST_LEGACY);
        error = undefined;
      }
      let call: Call | undefined;
      const channel = createChannel(exchange, session, accepted, message, () => {
        channel.canSend = false;
        call?.emit("unreachable");
      });
      error = checkHeaders(kernel, exchange, message) ?? error;
      if (error) refuse(kernel, channel, message, error);
      else if (!sessions.relay(exchange, session, message, body as string))
        call = deliver(kernel, exchange, message, channel);
    });
  }

  function serve(exchange: Exchange): void {
    const { method } = exchange;
    if (!servesPath(exchange, path)) return rejectPath(exchange, path);
    // The body is left unread meanwhile, so a slow store makes no messages pile up in memory.
    sessions.find(exchange, (session, error) => {
      if (method === "POST") post(exchange, session, error);
      else if (method !== "GET" && method !== "DELETE") rejectMethod(exchange, "GET, POST, DELETE");
      else if (error) rejectWith(exchange, error);
      // The modern era has neither GET nor DELETE.
      else if (session.revision.modern) rejectMethod(exchange);
      else if (method === "GET") sessions.listen(exchange, session);
      else sessions.end(exchange, session);
    });
  }

  return { serve, gate: createGate(kernel, options), sessions };
}
