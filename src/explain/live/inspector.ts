// The client behind `barewire inspect`. It does what the page asks, to the one server that the command line named.
import { stripVTControlCharacters } from "node:util";
import { describeEnd } from "../../client/channel.ts";
import { Client, type RequestOptions } from "../../client/client.ts";
import { type ListKind, listKinds, lists } from "../../client/lists.ts";
import { at, stringAt } from "../../client/message.ts";
import type { Listener, Target } from "../../client/wire.ts";
import { RpcError } from "../../protocol/errors.ts";
import type { JsonObject } from "../../protocol/types.ts";
import { mapSecrets } from "../../support/secret-members.ts";
import type { Secrets } from "../../support/secrets.ts";
import { safeText } from "../../support/terminal.ts";
import { pause } from "../../support/wait.ts";
import { Spool } from "../spool.ts";
import { Calls, type Hide } from "./calls.ts";
import type { Action, Catalog, Connection, Question } from "./messages.ts";
import { tap } from "./tap.ts";
import { LiveView } from "./view.ts";

export interface Subject {
  target: Target;
  secrets: Secrets;
  timeoutMs: number;
}

const capabilities = ["tools", "resources", "prompts"];
/** Any other header could send a request elsewhere, or send it as someone else. */
const editableHeaders = /^(accept|content-type|mcp-[\w-]+)$/i;
const keptOfStderr = 100_000;
const methodNotFound = -32601;

export class Inspector {
  readonly view: LiveView;
  readonly #subject: Subject;
  /** The transcript of the latest connection. */
  #transcript: Spool | undefined;
  readonly #calls: Calls;
  #connection: Connection;
  #client: Client | undefined;
  /** As the server listed it, credentials and all. */
  #catalog: Catalog = {};
  /** The lists that are being read, and whether each must be read once more afterwards. */
  readonly #listing = new Map<ListKind, boolean>();
  #onReached = (): void => {};
  #stderr = "";
  #stderrTimer: NodeJS.Timeout | undefined;

  constructor(subject: Subject) {
    const { target, secrets } = subject;
    this.#subject = subject;
    this.#connection = { state: "stopped", target: secrets.hide(target.name), transport: target.transport };
    this.view = new LiveView(this.#connection.target);
    this.#calls = new Calls(this.view, this.#hide);
  }

  readonly #hide: Hide = (value) =>
    mapSecrets(value, (leaf, secretName) => {
      if (secretName !== undefined) return "[hidden]";
      return typeof leaf === "string" ? this.#subject.secrets.hide(leaf) : leaf;
    }) as typeof value;

  /** Resolves once a first message has been sent, and rejects if the server could not even be started or reached. */
  start(revision: string | undefined): Promise<void> {
    return new Promise((resolve, reject) => {
      this.#onReached = resolve;
      this.#connect(revision).then(() => reject(new Error(this.#connection.cause)));
    });
  }

  /** Never rejects: the page shows the cause, and can try again. */
  async #connect(wanted: string | undefined): Promise<void> {
    const { target, timeoutMs } = this.#subject;
    const previous = this.#client;
    this.#client = undefined;
    this.#show({ state: "connecting", wanted });
    this.#calls.dropQuestions();
    const ask = (kind: Question["kind"]) => (params: JsonObject) =>
      this.#calls.ask(kind, params, this.#client?.era === "modern");
    try {
      await previous?.close();
      const client = await Client.connect(
        { transport: target.transport, name: target.name, open: (listener) => this.#open(listener) },
        {
          revision: wanted,
          timeoutMs,
          logLevel: "debug",
          capabilities: { extensions: { "io.modelcontextprotocol/tasks": {} } },
          elicit: ask("elicit"),
          sample: ask("sample"),
          roots: ask("roots"),
          onNotification: ({ method }) => this.#list(/^notifications\/(\w+)\/list_changed$/.exec(`${method}`)?.[1]),
        },
      );
      this.#client = client;
      this.#greet(client, wanted);
    } catch (error) {
      this.#show({ state: "stopped", wanted, cause: (error as Error).message });
    }
  }

  act(action: Action): void {
    if (action.type === "cancel") return this.#calls.cancel(action.call);
    if (action.type === "answer") return this.#calls.answer(action.question, action.result);
    if (this.#connection.state === "connecting") throw new Error("The server is still starting.");
    if (action.type === "restart") return void this.#connect(action.revision);
    const client = this.#client;
    if (!client || client.channel.ended) throw new Error("The server has stopped. Restart it first.");
    if (action.type === "call") this.#calls.start(action.item, (options) => this.#call(client, action, options));
    else if (action.type === "refresh") for (const capability of capabilities) this.#list(capability);
    else {
      const { text, headers = {} } = action;
      const refused = Object.keys(headers).find((name) => !editableHeaders.test(name));
      if (refused) throw new Error(`${refused} cannot be set here: only Accept, Content-Type and Mcp-… can.`);
      if (text === "") throw new Error("There is nothing to send.");
      client.channel.tell(text, { http: { headers } });
    }
  }

  transcript(): Iterable<string> {
    if (!this.#transcript) throw new Error("There is nothing to save yet.");
    return this.#transcript.read();
  }

  addStderr(text: string): void {
    const all = this.#stderr + text;
    // Cut at a line's end, because half of a credential would no longer be recognised.
    this.#stderr = all.length > keptOfStderr ? all.slice(-keptOfStderr).replace(/^[^\n]*\n|^\S*/, "") : all;
    this.#stderrTimer ??= setTimeout(() => {
      this.#stderrTimer = undefined;
      this.view.set("stderr", safeText(this.#hide(stripVTControlCharacters(this.#stderr))));
    }, 100);
  }

  async close(): Promise<void> {
    await this.#client?.close();
  }

  #show(connection: Omit<Connection, "target" | "transport">): void {
    const { target, transport } = this.#connection;
    this.#connection = { target, transport, ...this.#hide(connection) };
    this.view.set("connection", this.#connection);
  }

  /** The diagram is drawn from the recording alone, so it holds no credential. */
  #record(): Listener {
    const { target, secrets } = this.#subject;
    const { story } = this.view;
    const transcript = new Spool();
    this.#transcript?.close();
    this.#transcript = transcript;
    this.#onReached();
    story.reconnect(target.transport === "stdio" ? "The server was started again." : "A new connection starts here.");
    return tap(target.transport, secrets, (line) => {
      transcript.append(line);
      story.read(line);
    });
  }

  #open(listener: Listener): ReturnType<Target["open"]> {
    let record: Listener | undefined;
    return this.#subject.target.open((event) => {
      // Only now, so that a server that cannot be reached does not cost the user the last transcript.
      record ??= this.#record();
      record(event);
      listener(event);
      if (event.kind !== "end" || event.from !== "server" || event.exchange !== undefined || !this.#client) return;
      this.#calls.dropQuestions();
      const cause = `The server ${describeEnd({ ...event, error: undefined })}.`;
      this.#show({ ...this.#connection, state: "stopped", cause });
    });
  }

  #greet(client: Client, wanted: string | undefined): void {
    const { greeting, serverInfo } = client;
    this.#show({
      state: "ready",
      wanted,
      name: stringAt(serverInfo, "title") ?? stringAt(serverInfo, "name"),
      version: stringAt(serverInfo, "version"),
      instructions: stringAt(greeting, "instructions"),
      example: JSON.stringify({ ...client.message("tools/list"), id: "raw-1" }),
    });
    this.#catalog = {};
    this.#listing.clear();
    this.view.set("catalog", {});
    for (const capability of capabilities) this.#list(capability);
    // A modern server says that a list has changed only to those who have asked to hear.
    const changing = capabilities.filter((name) => at(greeting, "capabilities", name, "listChanged") === true);
    const notifications = Object.fromEntries(changing.map((name) => [`${name}ListChanged`, true]));
    if (client.era === "modern" && changing.length > 0)
      client.channel.tell(client.message("subscriptions/listen", { notifications }));
  }

  #list(capability = ""): void {
    const client = this.#client;
    if (!client || !at(client.greeting, "capabilities", capability)) return;
    for (const kind of listKinds.filter((each) => lists[each].capability === capability)) {
      const isBeingRead = this.#listing.has(kind);
      this.#listing.set(kind, true);
      if (!isBeingRead) this.#read(client, kind);
    }
  }

  async #read(client: Client, kind: ListKind): Promise<void> {
    while (this.#listing.get(kind)) {
      this.#listing.set(kind, false);
      const list = await client
        .list(kind)
        // A list that is nested too deeply to be shown fails here, and is reported like any other failure.
        .then((items) => this.#hide(items) && { items })
        .catch((error: Error) => {
          // Many servers with resources have no method for templates.
          const isAbsent = kind === "resourceTemplates" && error instanceof RpcError && error.code === methodNotFound;
          return { items: [], error: isAbsent ? undefined : error.message };
        });
      if (client !== this.#client) return;
      this.#catalog[kind] = list;
      this.view.set("catalog", this.#hide(this.#catalog));
      // A server may announce a change each time that it is asked.
      if (this.#listing.get(kind)) await pause(250);
      if (client !== this.#client) return;
    }
    this.#listing.delete(kind);
  }

  #call(client: Client, action: Action & { type: "call" }, options: RequestOptions): Promise<JsonObject> {
    const { method, name: shown } = action;
    const kind = ({ "tools/call": "tools", "resources/read": "resources", "prompts/get": "prompts" } as const)[method];
    const { key } = lists[kind];
    // The page knows a name only with its credentials hidden.
    const item = this.#catalog[kind]?.items.find((each) => this.#hide(each[key]) === shown);
    const needsTask = client.era === "legacy" && at(item, "execution", "taskSupport") === "required";
    const params = { [key]: item?.[key] ?? shown, arguments: action.arguments, task: needsTask ? {} : undefined };
    return client.request(method, params, options);
  }
}
