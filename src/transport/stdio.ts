// basic/transports/stdio: one message a line, in on stdin and out on stdout.
import type { Caller, Server } from "../handlers/api.ts";
import { LineReader, OVERSIZED } from "../protocol/framing.ts";
import { MAX_MESSAGE_BYTES } from "../protocol/messages.ts";
import { MAX_BACKLOG, SHUTDOWN_TIMEOUT_MS, within } from "./limits.ts";
import { reserveStdout } from "./stdout.ts";

export interface StdioOptions {
  /** The longest line that is read. Defaults to 16 MiB. */
  maxMessageBytes?: number;
  /** How long calls in flight may take once the input has ended. Defaults to ten seconds. */
  shutdownTimeoutMs?: number;
  /** Defaults to the local user, who has every scope. */
  caller?: Caller;
}

const WRITE_SIZE = 65_536;
const MAX_HOLD_MS = 20;

/** Serves until stdin ends or a signal arrives, then runs the server's close hooks and exits. */
export function serveStdio(server: Server, options: StdioOptions = {}): void {
  const { maxMessageBytes = MAX_MESSAGE_BYTES, shutdownTimeoutMs = SHUTDOWN_TIMEOUT_MS, caller } = options;
  const { stdin, stdout } = process;
  const write = reserveStdout();
  const lines = new LineReader(maxMessageBytes, Buffer.byteLength);
  let unsent = "";
  let heldSince = 0;
  let ended = false;
  let stopping = false;

  function flush(): void {
    if (unsent) write(unsent);
    unsent = "";
  }

  // Replies that are ready together leave in one write, unless a handler that never yields would hold them back.
  function send(text: string): void {
    if (!unsent) {
      heldSince = Date.now();
      process.nextTick(flush);
    }
    if (text.length > 16 * WRITE_SIZE) {
      // Joining so long a text to anything would cost more than a write of its own.
      flush();
      write(text);
    } else unsent += text;
    unsent += "\n";
    if (unsent.length > WRITE_SIZE || Date.now() - heldSince > MAX_HOLD_MS) flush();
  }

  const congested = (): boolean => stdout.writableLength > MAX_BACKLOG;
  const connection = server.connect(send, { caller, congested });

  function readLines(): void {
    while (!stopping) {
      // When the client stops reading, so do we.
      if (congested()) {
        stdin.pause();
        return;
      }
      const line = lines.next();
      if (line === undefined) break;
      if (line === OVERSIZED) connection.refuseOversized(maxMessageBytes);
      else connection.receive(line);
    }
    flush();
    if (ended) stop();
    else if (!stopping) stdin.resume();
  }

  async function stop(): Promise<void> {
    if (stopping) return;
    stopping = true;
    stdin.pause();
    await within(shutdownTimeoutMs, connection.drain());
    connection.close();
    flush();
    await within(shutdownTimeoutMs, server.close());
    // The program may hold timers or sockets, but it has nobody left to serve.
    write("", () => process.exit(0));
  }

  stdin.setEncoding("utf8");
  stdin.on("data", (chunk: string) => {
    lines.push(chunk);
    readLines();
  });
  stdin.on("end", () => {
    ended = true;
    // The last line may lack its newline.
    lines.push("\n");
    readLines();
  });
  stdin.on("error", stop);
  stdout.on("drain", readLines);
  stdout.on("error", () => {
    connection.close();
    stop();
  });
  for (const signal of ["SIGTERM", "SIGINT"]) {
    process.once(signal, () => {
      stop();
      // The client may have stopped reading for good.
      setTimeout(() => process.exit(0), 2 * shutdownTimeoutMs);
    });
  }
  if (stdin.isTTY) {
    console.error(
      'Waiting for MCP messages on stdin, one a line, such as {"jsonrpc":"2.0","id":1,"method":"tools/list"}',
    );
    console.error("An MCP client normally starts this command. Ctrl+D ends it.");
  }
}
