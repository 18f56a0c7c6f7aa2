// MCP over a WebSocket: one message in each text frame.

import type { Caller, Server } from "../handlers/api.ts";
import { atExpiry } from "../handlers/host.ts";
import { exceedsBytes } from "../protocol/json.ts";
import { MAX_MESSAGE_BYTES } from "../protocol/messages.ts";
import { ANONYMOUS } from "./http/gate.ts";
import { MAX_BACKLOG } from "./limits.ts";

/** The part of a WebSocket that is used: a browser's, Deno's, workerd's and the ws package's all have it. */
export interface SocketLike {
  readonly bufferedAmount?: number;
  send(text: string): void;
  close(code?: number, reason?: string): void;
  addEventListener(type: "message", listener: (event: { data: unknown }) => void): void;
  addEventListener(type: "close" | "error", listener: () => void): void;
  pause?(): void;
  resume?(): void;
}

export interface SocketOptions {
  /** Defaults to an anonymous caller, who has no scopes. */
  caller?: Caller;
  /** The largest message. Defaults to 16 MiB. */
  maxMessageBytes?: number;
  /** Called before each message is sent. */
  beforeSend?: () => void;
}

export interface SocketConnection {
  /** Lets the calls in flight finish, then closes the socket. */
  close(): Promise<void>;
}

const CONGESTION_POLL_MS = 20;

/** Serves an open socket. Checking its origin and its user is up to whoever accepted it. */
export function serveSocket(server: Server, socket: SocketLike, options: SocketOptions = {}): SocketConnection {
  const { caller = ANONYMOUS, maxMessageBytes = MAX_MESSAGE_BYTES, beforeSend } = options;
  const congested = (): boolean => (socket.bufferedAmount ?? 0) > MAX_BACKLOG;
  const send = (text: string): void => {
    beforeSend?.();
    try {
      socket.send(text);
    } catch {
      // Some runtimes throw between a socket's closing and its close event.
      stop();
    }
  };
  const connection = server.connect(send, { caller, congested });
  // Messages that arrived while the peer was not reading our replies.
  let waiting: string[] = [];
  let waitingSize = 0;
  let poll: ReturnType<typeof setInterval> | undefined;

  const stopWatching = atExpiry(caller, () => hangUp("The token has expired or was revoked."));

  function stop(): void {
    stopWatching();
    clearInterval(poll);
    waiting = [];
    connection.close();
  }

  function hangUp(reason: string): void {
    stop();
    // Browsers let a script close only with 1000, or a code of its own.
    socket.close(4000, reason);
  }

  function catchUp(): void {
    let taken = 0;
    while (taken < waiting.length && !congested()) {
      const text = waiting[taken++] as string;
      waitingSize -= text.length;
      connection.receive(text);
    }
    waiting = waiting.slice(taken);
    if (waiting.length) return;
    clearInterval(poll);
    poll = undefined;
    socket.resume?.();
  }

  socket.addEventListener("message", ({ data }) => {
    if (typeof data !== "string") return hangUp("Send each message as a text frame.");
    if (exceedsBytes(data, maxMessageBytes)) return connection.refuseOversized(maxMessageBytes);
    if (!poll && !congested()) return connection.receive(data);
    socket.pause?.();
    poll ??= setInterval(catchUp, CONGESTION_POLL_MS);
    waiting.push(data);
    waitingSize += data.length;
    if (waitingSize > 2 * maxMessageBytes || waiting.length > 100_000) hangUp("Read the replies before sending more.");
  });
  socket.addEventListener("close", stop);
  socket.addEventListener("error", stop);

  return {
    async close() {
      await connection.drain();
      stop();
      socket.close(1000, "The server is shutting down.");
    },
  };
}
