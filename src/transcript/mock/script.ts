// A recording as a script: for each thing that the client sent, what the server did next.
import { hash } from "node:crypto";
import { at, canonical, declaredRevision, isObject, isReply, stringAt } from "../../client/message.ts";
import { clip } from "../../support/clip.ts";
import { contentOf, learnSeen, type ValueFor } from "../events.ts";
import { sample } from "../pattern.ts";
import { messageOf, Threads } from "../threads.ts";
import { lossOf, type Step } from "../transcript.ts";

/** One message of the server's. It is read from its step only when it is to be sent. */
export interface Utterance {
  readonly step: Step;
  /** The request that it belongs to, if any. */
  readonly scene: Scene | undefined;
}

/** One client message, and the server messages that it set off. */
export interface Scene {
  readonly isSubscription: boolean;
  says: Utterance[];
  /** The HTTP status that it was answered with. */
  status?: number;
}

export interface Script {
  /** Requests and notifications, by the `digest` of their `sceneKeys`, in recorded order. */
  readonly scenes: Map<string, Scene[]>;
  /** What followed the answer to each of the server's questions. */
  readonly sequels: Map<Utterance, Scene>;
  /** The keys that are patterns, with a gap where a credential was left out. */
  readonly patterns: Set<string>;
  /** For each era and method, the first few params that were recorded. */
  readonly examples: Map<string, string[]>;
  /** Gives each placeholder its recorded value, or one of the right type. */
  readonly samples: ValueFor;
}

const mostExamples = 5;

/** The keys that a message is filed under, the most exact first. Ids and `_meta` differ from client to client. */
export function sceneKeys(message: unknown, text: string): string[] {
  const method = stringAt(message, "method");
  if (method === undefined || lossOf(message)) return [text];
  const era = declaredRevision(message) ?? "legacy";
  const params = at(message, "params");
  if (method === "initialize") return [`${method} ${stringAt(params, "protocolVersion")}`, method];
  const given = isObject(params) ? { arguments: {}, ...params, _meta: undefined } : (params ?? { arguments: {} });
  return [`${era} ${method} ${canonical(given)}`];
}

/** A short stand-in for a key, so that the script does not hold a second copy of every request. */
export function digest(key: string): string {
  return key.length < 100 ? key : hash("sha256", key, "base64");
}

/** Files a scene under the keys of the client's message. */
function file(script: Script, scene: Scene, step: Step): void {
  let hasGap = false;
  const content = contentOf(step, (name) => {
    if (!name.startsWith("env:")) return script.samples(name);
    hasGap = true;
    return "{{string}}";
  });
  for (const key of sceneKeys(content?.message, content?.text ?? "")) {
    const short = digest(key);
    const scenes = script.scenes.get(short);
    if (hasGap) script.patterns.add(key);
    if (scenes) {
      scenes.push(scene);
      continue;
    }
    script.scenes.set(short, [scene]);
    const [kind = key] = /^\S+ \S+/.exec(key) ?? [];
    const examples = script.examples.get(kind) ?? [];
    if (examples.length < mostExamples) script.examples.set(kind, [...examples, clip(key.slice(kind.length + 1), 200)]);
  }
}

export function scriptOf({ steps }: { steps: Iterable<Step> }): Script {
  const recorded = new Map<string, unknown>();
  const samples: ValueFor = (name) => sample(name, recorded);
  const script: Script = { scenes: new Map(), sequels: new Map(), patterns: new Set(), examples: new Map(), samples };
  const threads = new Threads();
  const sceneOf = new Map<Step | undefined, Scene>();
  /** For each request that had a question, the scene of the client's latest answer. */
  const latestIn = new Map<Step | undefined, Scene>();
  const questions = new Map<unknown, Utterance>();
  let latest: Scene | undefined;
  for (const step of steps) {
    learnSeen(step.line, recorded);
    const request = threads.add(step);
    const message = messageOf(step);
    const method = at(message, "method");
    if (step.from === "client" && step.body !== undefined && step.body !== null) {
      latest = { isSubscription: method === "subscriptions/listen", says: [] };
      sceneOf.set(step, latest);
      const question = isReply(message) && questions.get(at(message, "id"));
      if (question) script.sequels.set(question, latest);
      else file(script, latest, step);
      if (question && request) latestIn.set(request, latest);
    } else if (step.from === "server") {
      const scene = sceneOf.get(request);
      if (scene) scene.status ??= step.status;
      // The body of a refused GET or DELETE answers no message.
      if (!step.body || (request && !scene && method === undefined)) continue;
      const utterance = { step, scene };
      if (method !== undefined) questions.set(at(message, "id"), utterance);
      // What a subscription carries after its acknowledgement is caused by some later request.
      const isEvent = scene?.isSubscription && scene.says.length > 0;
      if (isEvent && isReply(message) && latest !== scene) continue;
      const cause = isEvent || !scene ? latest : (latestIn.get(request) ?? scene);
      // Most scenes have one message. A literal saves memory, as V8 makes room for 17 at the first push.
      if (cause?.says.length === 0) cause.says = [utterance];
      else cause?.says.push(utterance);
    }
  }
  return script;
}
