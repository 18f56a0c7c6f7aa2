// The transports, as cheap as they can be made, since the load shares the machine with the server.
// A link has `frame(body, headers)`, which wraps a body once, and `write(text)`. It hands each message to `receive`.
import { once } from "node:events";
import { connect } from "node:net";

/** Gathers what is written in one turn into one write. */
function gathered(stream) {
  let unsent = "";
  const flush = () => {
    stream.write(unsent, "latin1");
    unsent = "";
  };
  return (text) => {
    if (!unsent) process.nextTick(flush);
    unsent += text;
  };
}

/** Calls back with each whole line, and never searches the same text twice. */
function lineReader(onLine) {
  let rest = "";
  return (chunk) => {
    let start = 0;
    for (let end = chunk.indexOf("\n"); end >= 0; end = chunk.indexOf("\n", start)) {
      onLine(rest + chunk.slice(start, end));
      rest = "";
      start = end + 1;
    }
    rest += chunk.slice(start);
  };
}

function stdio({ child, receive }) {
  child.stdout.setEncoding("latin1").on("data", lineReader(receive));
  return { frame: (body) => `${body}\n`, write: gathered(child.stdin), close() {} };
}

/** A server prints its port alone, but workerd prints it as the last member of an object. */
async function portOf(child) {
  return Number(/(\d+)\D*$/.exec((await once(child.stdout, "data"))[0])[1]);
}

/** Reads responses from one connection: a sized body or a chunked one, of JSON or of events. */
function responseReader({ onHead, receive, onEnd }) {
  const readEvents = lineReader((line) => line.startsWith("data:") && line.length > 7 && receive(line.slice(5)));
  let buffer = "";
  let head;
  let chunked;
  let events;
  let body = "";
  /** The bytes of body awaited, or -1 while a chunk's size is. */
  let awaited;
  return (data) => {
    buffer += data;
    for (;;) {
      if (!head) {
        const end = buffer.indexOf("\r\n\r\n");
        if (end < 0) return;
        head = buffer.slice(0, end);
        buffer = buffer.slice(end + 4);
        onHead(head);
        chunked = /transfer-encoding: chunked/i.test(head);
        events = head.includes("text/event-stream");
        awaited = chunked ? -1 : Number(/content-length: (\d+)/i.exec(head)?.[1] ?? 0);
      }
      if (awaited < 0) {
        const end = buffer.indexOf("\r\n");
        if (end < 0) return;
        awaited = Number.parseInt(buffer.slice(0, end), 16);
        buffer = buffer.slice(end + 2);
      }
      const length = chunked ? awaited + 2 : awaited;
      if (buffer.length < length) return;
      if (events) readEvents(buffer.slice(0, awaited));
      else body += buffer.slice(0, awaited);
      buffer = buffer.slice(length);
      if (chunked && awaited > 0) awaited = -1;
      else {
        head = undefined;
        onEnd();
        if (body) receive(body);
        body = "";
      }
    }
  };
}

/** Each request takes an idle keep-alive connection, or opens one: as many connections as requests in flight. */
async function http({ child, receive, fail }) {
  const port = await portOf(child);
  const all = new Set();
  const idle = [];
  const buffer = Buffer.alloc(2 ** 16);
  let session = "";
  const onHead = (head) => {
    if (head[9] !== "2") fail(new Error(head));
    session ||= /mcp-session-id: .*/i.exec(head)?.[0].concat("\r\n") ?? "";
  };
  function open() {
    const read = responseReader({ onHead, receive, onEnd: () => idle.push(socket) });
    // With `onread`, what arrives passes through no stream.
    const onread = { buffer, callback: (length) => void read(buffer.toString("latin1", 0, length)) };
    const socket = connect({ port, host: "127.0.0.1", noDelay: true, onread });
    all.add(socket);
    // An answer that came after `rest` leaves its connection idle, until the server closes it.
    socket.on("end", () => idle.includes(socket) && idle.splice(idle.indexOf(socket), 1));
    return socket.on("error", fail);
  }
  return {
    frame: (body, headers) =>
      `POST /mcp HTTP/1.1\r\nhost: 127.0.0.1:${port}\r\ncontent-type: application/json\r\n` +
      `accept: application/json, text/event-stream\r\n${session}${headers}content-length: ${body.length}\r\n\r\n${body}`,
    write: (text) => (idle.pop() ?? open()).write(text, "latin1"),
    /** Node closes a connection that has been idle for five seconds, as one is while the other servers take a turn. */
    rest() {
      for (const socket of idle.splice(0)) all.delete(socket.destroy());
    },
    close() {
      for (const socket of all) socket.destroy();
    },
  };
}

/** RFC 6455 by hand, with a mask of zeros so that a frame can be built once. */
async function ws({ child, receive, fail }) {
  const port = await portOf(child);
  const socket = connect({ port, host: "127.0.0.1", noDelay: true }).setEncoding("latin1").on("error", fail);
  socket.write(
    `GET /mcp HTTP/1.1\r\nhost: 127.0.0.1:${port}\r\nconnection: upgrade\r\nupgrade: websocket\r\n` +
      "sec-websocket-version: 13\r\nsec-websocket-key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n",
  );
  await once(socket, "data");
  let buffer = "";
  socket.on("data", (data) => {
    buffer += data;
    while (buffer.length >= 4) {
      const short = buffer.charCodeAt(1);
      if (short === 127) return fail(new Error("This link reads frames of up to 64 KiB."));
      const start = short < 126 ? 2 : 4;
      const end = start + (short < 126 ? short : buffer.charCodeAt(2) * 256 + buffer.charCodeAt(3));
      if (buffer.length < end) return;
      if (buffer[0] === "\x81") receive(buffer.slice(start, end));
      buffer = buffer.slice(end);
    }
  });
  const size = ({ length }) => (length < 126 ? [128 + length] : [254, length >> 8, length & 255]);
  return {
    frame: (body) => String.fromCharCode(0x81, ...size(body), 0, 0, 0, 0) + body,
    write: gathered(socket),
    close: () => socket.destroy(),
  };
}

export const links = { stdio, http, fetch: http, ws };
