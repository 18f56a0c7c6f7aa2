// The mock on stdio, and on HTTP and WebSocket.
import { randomUUID } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { at, isRequest, messagesIn } from "../../client/message.ts";
import { plainHeaders, watchLines } from "../../client/targets/bytes.ts";
import { Emitter } from "../../client/targets/emitter.ts";
import { watchSocket } from "../../client/targets/socket.ts";
import { type HttpHeaders, type Listener, parseJson, type Transport } from "../../client/wire.ts";
import { type LocalHandlers, readBody } from "../local.ts";
import { type Content, converse, MockConversation } from "./mock.ts";
import type { Script } from "./script.ts";

const mostSessions = 1000;

/** Gives what hears both sides of one connection, or of all that comes over HTTP. */
export type Watch = (transport: Transport) => Listener;

/** A conversation on stdio or a socket. The client's messages are to be given to the emitter that this returns. */
function overChannel(script: Script, listener: Listener, write: (text: string) => void): Emitter {
  const receive = converse(script, (content) => {
    emitter.emit({ kind: "message", from: "server", ...content });
    write(content.text);
  });
  const emitter = new Emitter((event) => {
    listener(event);
    if (event.kind !== "message" || event.from !== "client") return;
    const text = event.text.trim();
    if (text) receive({ text, message: event.message ?? parseJson(text) });
  });
  return emitter;
}

export function mockOnStdio(script: Script, watch: Watch): void {
  const { stdin, stdout } = process;
  let replies = "";
  const emitter = overChannel(script, watch("stdio"), (text) => {
    replies += `${text}\n`;
  });
  stdout.on("error", () => stdin.destroy()).on("drain", () => stdin.resume());
  watchLines(stdin, "client", emitter);
  // The replies to one chunk go in one write, and a client that does not read them is not read from.
  const flush = (): void => {
    if (replies && !stdout.write(replies)) stdin.pause();
    replies = "";
  };
  stdin.on("data", flush).on("end", flush);
}

/** One HTTP response, with everything that it says also emitted. */
class Answer {
  readonly #response: ServerResponse;
  readonly #emitter: Emitter;
  readonly #exchange: number;
  readonly headers: HttpHeaders = {};

  constructor(response: ServerResponse, emitter: Emitter, exchange: number) {
    this.#response = response;
    this.#emitter = emitter;
    this.#exchange = exchange;
    response.on("close", () =>
      emitter.emit({ kind: "end", from: response.writableEnded ? "server" : "client", exchange }),
    );
  }

  get hasBegun(): boolean {
    return this.#response.headersSent;
  }

  get isOver(): boolean {
    return this.#response.writableEnded || this.#response.destroyed;
  }

  /** A whole response, or the end of a stream. */
  end(status = 200, content?: Content): void {
    this.#begin(status, content && "application/json");
    if (content) this.#emit(content);
    this.#response.end(content?.text);
  }

  stream(content?: Content): void {
    if (!this.hasBegun) this.#begin(200, "text/event-stream").flushHeaders();
    if (!content) return;
    this.#emit(content);
    this.#response.write(`data: ${content.text.replaceAll("\n", "\ndata: ")}\n\n`);
  }

  #begin(status: number, type: string | undefined): ServerResponse {
    if (this.hasBegun) return this.#response;
    const headers = { ...this.headers, ...(type && { "content-type": type }) };
    this.#emitter.emit({ kind: "response", from: "server", exchange: this.#exchange, status, headers });
    return this.#response.writeHead(status, headers);
  }

  #emit(content: Content): void {
    this.#emitter.emit({ kind: "message", from: "server", exchange: this.#exchange, ...content });
  }
}

class HttpSession {
  readonly conversation: MockConversation;
  stream: Answer | undefined;
  /** What was said before the client opened its GET stream. */
  readonly waiting: Content[] = [];

  constructor(script: Script) {
    this.conversation = new MockConversation(script, (content) => {
      if (this.stream && !this.stream.isOver) this.stream.stream(content);
      else if (this.waiting.length < 100) this.waiting.push(content);
    });
  }

  post(content: Content, answer: Answer): void {
    this.conversation.receive(content, (reply, isLast, status) => {
      if (answer.isOver) return;
      if (isLast && !answer.hasBegun) return answer.end(status, reply);
      answer.stream(reply);
      if (isLast) answer.end();
    });
    if (answer.hasBegun) return;
    if (messagesIn(content.message).some(isRequest)) answer.stream();
    else answer.end(202);
  }
}

export function mockOnNetwork(script: Script, watch: Watch): LocalHandlers {
  // Modern clients have no session, and share one place in the script.
  const shared = new HttpSession(script);
  const sessions = new Map<unknown, HttpSession>();
  const emitter = new Emitter(watch("http"));
  let count = 0;
  async function request(incoming: IncomingMessage, response: ServerResponse): Promise<unknown> {
    if (incoming.url?.split("?")[0] !== "/mcp") return response.writeHead(404).end();
    const text = (await readBody(incoming, response))?.toString();
    if (text === undefined) return;
    const [message, exchange, method = ""] = [parseJson(text), ++count, incoming.method];
    emitter.emit({ kind: "request", from: "client", exchange, method, headers: plainHeaders(incoming.headers) });
    if (text) emitter.emit({ kind: "message", from: "client", exchange, text, message });
    const answer = new Answer(response, emitter, exchange);
    let id = incoming.headers["mcp-session-id"];
    if (at(message, "method") === "initialize") {
      id = answer.headers["mcp-session-id"] = randomUUID();
      if (sessions.size === mostSessions) sessions.delete(sessions.keys().next().value);
      sessions.set(id, new HttpSession(script));
    }
    const session = id === undefined ? shared : sessions.get(id);
    if (!session) return answer.end(404);
    if (method === "POST") return session.post({ text, message }, answer);
    if (method === "DELETE" && sessions.delete(id)) {
      session.stream?.end();
      return answer.end(204);
    }
    if (method !== "GET" || session === shared) {
      answer.headers.allow = "POST";
      return answer.end(405);
    }
    answer.stream();
    session.stream = answer;
    for (const content of session.waiting.splice(0)) answer.stream(content);
    return undefined;
  }
  return {
    request,
    socket(socket) {
      const heard = overChannel(script, watch("ws"), (text) => socket.send(text));
      watchSocket(socket, "client", heard);
    },
  };
}
