// Plays the server's part of a recording for any client, whatever ids it uses and in whatever order it asks.

import { at, declaredRevision, idKey, isObject, isReply, isRequest, metaKeys, stringAt } from "../../client/message.ts";
import type { WireMessage } from "../../client/wire.ts";
import type { JsonObject } from "../../protocol/types.ts";
import { contentOf } from "../events.ts";
import { differences } from "../replay/diff.ts";
import { digest, type Scene, type Script, sceneKeys } from "./script.ts";

/** A message as text, and as JSON if it is that. */
export type Content = Pick<WireMessage, "text" | "message">;
/** Sends the messages for one request. `isLast` marks its reply. */
export type Respond = (content: Content, isLast: boolean, status?: number) => void;

const asContent = (message: JsonObject): Content => ({ text: JSON.stringify(message), message });

interface Caller {
  readonly message: unknown;
  readonly respond: Respond;
}

/** A recorded message with the live request's id and token, or `undefined` if that request would not get it. */
function adapt(content: Content, request: unknown): Content | undefined {
  const { message } = content;
  if (!isObject(message)) return content;
  const { params, result } = message;
  const withSubscription = (holder: unknown): unknown =>
    at(holder, "_meta", metaKeys.subscriptionId) === undefined
      ? holder
      : {
          ...(holder as JsonObject),
          _meta: { ...(at(holder, "_meta") as JsonObject), [metaKeys.subscriptionId]: at(request, "id") },
        };
  if (message.method === "notifications/progress") {
    const progressToken = at(request, "params", "_meta", "progressToken");
    return progressToken === undefined
      ? undefined
      : asContent({ ...message, params: { ...(params as JsonObject), progressToken } });
  }
  const id = isReply(message) && idKey(message.id) !== "null" ? at(request, "id") : message.id;
  const part = params === undefined ? "result" : "params";
  const carried = withSubscription(params ?? result);
  return asContent({ ...message, ...(id !== undefined && { id }), ...(carried !== undefined && { [part]: carried }) });
}

/** One client's progress through the script. */
export class MockConversation {
  readonly #script: Script;
  readonly #broadcast: (content: Content) => void;
  readonly #uses = new Map<string, number>();
  readonly #callers = new Map<Scene | undefined, Caller>();
  readonly #questions = new Map<
    string,
    { sequel: Scene | undefined; scene: Scene | undefined; caller: Caller | undefined }
  >();
  #lastQuestion = 0;

  /** `broadcast` takes the messages that belong to no request. */
  constructor(script: Script, broadcast: (content: Content) => void) {
    this.#script = script;
    this.#broadcast = broadcast;
  }

  receive({ text, message }: Content, respond: Respond): void {
    if (isReply(message)) {
      const id = idKey(at(message, "id"));
      const { sequel, scene, caller } = this.#questions.get(id) ?? {};
      this.#questions.delete(id);
      // The same request may have been made again meanwhile.
      if (caller) this.#callers.set(scene, caller);
      if (sequel) this.#perform(sequel);
      return;
    }
    if (at(message, "method") === "notifications/cancelled") {
      const id = at(message, "params", "requestId");
      for (const [scene, caller] of this.#callers) if (at(caller.message, "id") === id) this.#callers.delete(scene);
      return;
    }
    const scene = this.#choose(sceneKeys(message, text));
    if (scene) {
      this.#callers.set(scene, { message, respond });
      this.#perform(scene);
    } else if (isRequest(message) || stringAt(message, "method") === undefined) {
      const id = idKey(at(message, "id")) === "null" ? undefined : at(message, "id");
      respond(asContent({ jsonrpc: "2.0", id, ...this.#unrecorded(message) }), true);
    }
  }

  /** A request that was recorded several times gets those answers in turn, and then the last again. */
  #choose(keys: string[]): Scene | undefined {
    const fits = (pattern: string): boolean => differences(pattern, keys[0], new Map()).length === 0;
    const key =
      keys.map(digest).find((each) => this.#script.scenes.has(each)) ??
      digest([...this.#script.patterns].find(fits) ?? "");
    const scenes = this.#script.scenes.get(key);
    if (!scenes) return undefined;
    if (scenes.length === 1) return scenes[0];
    const uses = this.#uses.get(key) ?? 0;
    this.#uses.set(key, uses + 1);
    return scenes[Math.min(uses, scenes.length - 1)];
  }

  #perform({ says }: Scene): void {
    for (const utterance of says) {
      const { scene, step } = utterance;
      const caller = this.#callers.get(scene);
      if (scene && !caller) continue;
      const recorded = contentOf(step, this.#script.samples) as Content;
      const { message } = recorded;
      let content = adapt(recorded, caller?.message);
      if (isRequest(message)) {
        const id = this.#lastQuestion++;
        this.#questions.set(idKey(id), { sequel: this.#script.sequels.get(utterance), scene, caller });
        content = asContent({ ...(message as JsonObject), id });
      }
      if (!content) continue;
      const isLast = at(message, "method") === undefined;
      if (isLast) this.#callers.delete(scene);
      if (caller) caller.respond(content, isLast, scene?.status);
      else this.#broadcast(content);
    }
  }

  /** Some clients send `server/discover` to a separate process, so their recording lacks it, and one is made up. */
  #impliedDiscovery(revision: string): JsonObject | undefined {
    const keys = [...this.#script.examples.keys()];
    const families = ["tools", "resources", "prompts"].filter((family) =>
      keys.some((key) => key.startsWith(`${revision} ${family}/`)),
    );
    if (families.length === 0) return undefined;
    const capabilities = Object.fromEntries(families.map((family) => [family, {}]));
    return { resultType: "complete", supportedVersions: [revision], capabilities, ttlMs: 0, cacheScope: "private" };
  }

  #unrecorded(message: unknown): JsonObject {
    if (message === undefined) return { error: { code: -32700, message: "Parse error" } };
    const method = stringAt(message, "method");
    if (method === undefined) return { error: { code: -32600, message: "The recording has no such message." } };
    const era = declaredRevision(message) ?? "legacy";
    if (method === "ping" && era === "legacy") return { result: {} };
    const discovery = method === "server/discover" && this.#impliedDiscovery(era);
    if (discovery) return { result: discovery };
    const known = this.#script.examples.get(`${era} ${method}`)?.join(", ");
    if (known === undefined) return { error: { code: -32601, message: `The recording has no ${era} ${method}.` } };
    return { error: { code: -32602, message: `The recording has no ${method} with these params. It has ${known}` } };
  }
}

/** A conversation on a transport that has one channel each way. Returns what takes the client's messages. */
export function converse(script: Script, send: (content: Content) => void): (content: Content) => void {
  const conversation = new MockConversation(script, send);
  return (content) => conversation.receive(content, send);
}
