import type { Id, Message, Response } from "../protocol/messages.ts";
import type { Call } from "./call.ts";

type AnswerListener = (response: Response | undefined) => void;

/** By session, then by id. One client may use an id twice at once. */
type Index = Map<string | undefined, Map<unknown, Set<Call>>>;

function file(index: Index, call: Call): Index {
  const { key } = call.channel.session;
  if (key === undefined) return index;
  const byId = index.get(key) ?? new Map<unknown, Set<Call>>();
  return index.set(key, byId.set(call.id, (byId.get(call.id) ?? new Set<Call>()).add(call)));
}

/** The unfinished calls and unanswered questions of one connection or HTTP endpoint. */
export class InFlight {
  /** Not a Set: V8 chains a busy Set's old tables, which keeps every call alive until a full collection. */
  readonly calls: Call[] = [];
  /** Most calls are never cancelled, so this exists only from a cancellation until no call is left. */
  #index: Index | undefined;
  readonly #questions = new Map<unknown, { sessionKey: string | undefined; listener: AnswerListener }>();
  #whenIdle: (() => void)[] = [];
  draining = false;
  /** Set once no answer can arrive. */
  inputEnded = false;

  add(call: Call): void {
    call.slot = this.calls.push(call) - 1;
    if (this.#index) file(this.#index, call);
  }

  remove(call: Call): void {
    if (this.calls[call.slot] !== call) return;
    const last = this.calls.pop() as Call;
    if (last !== call) {
      last.slot = call.slot;
      this.calls[call.slot] = last;
    }
    const { key } = call.channel.session;
    const byId = this.#index?.get(key);
    const sharing = byId?.get(call.id);
    if (sharing?.delete(call) && sharing.size === 0) byId?.delete(call.id);
    if (byId?.size === 0) this.#index?.delete(key);
    if (this.calls.length > 0) return;
    this.#index = undefined;
    if (this.draining) for (const resolve of this.#whenIdle.splice(0)) resolve();
  }

  /** Returns the function that stops waiting. The listener gets nothing if the input ends first. */
  expectAnswer(sessionKey: string | undefined, id: Id, listener: AnswerListener): () => void {
    this.#questions.set(id, { sessionKey, listener });
    return () => this.#questions.delete(id);
  }

  /** Takes a cancellation or an answer to whatever waits for it. Says whether anything did. */
  deliver(sessionKey: string | undefined, message: Message): boolean {
    if (message.kind === "response") {
      const question = this.#questions.get(message.id);
      if (!question || question.sessionKey !== sessionKey) return false;
      question.listener(message);
      return true;
    }
    if (message.kind !== "notification" || message.method !== "notifications/cancelled") return false;
    const sharing = this.#callsOf(sessionKey)?.get(message.params.requestId);
    // Cancelling the wrong call is worse than cancelling none, which the specification allows.
    if (sharing?.size === 1) for (const call of sharing) call.cancel();
    return sharing !== undefined;
  }

  endInput(): void {
    this.inputEnded = true;
    for (const { listener } of this.#questions.values()) listener(undefined);
  }

  /** Completes each subscription, and resolves once every other call has finished by itself. */
  drain(): Promise<void> {
    this.draining = true;
    for (const call of [...this.calls]) call.onDrain?.();
    return new Promise((resolve) => (this.calls.length ? this.#whenIdle.push(resolve) : resolve()));
  }

  cancelSession(sessionKey: string): void {
    for (const sharing of this.#callsOf(sessionKey)?.values() ?? []) for (const call of sharing) call.cancel();
  }

  cancelAll(): void {
    for (const call of [...this.calls]) call.cancel();
  }

  #callsOf(sessionKey: string | undefined): Map<unknown, Set<Call>> | undefined {
    this.#index ??= this.calls.reduce<Index>(file, new Map());
    return this.#index.get(sessionKey);
  }
}
