// The calls of one connection or HTTP endpoint that have not been answered yet. They are tracked so that they can be
// cancelled, and so that a shutdown can wait for them. A client cancels a call by naming its id:
//
//   {"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":7}}
import type { RpcError } from "../protocol/errors.ts";
import type { Id, Message, Response } from "../protocol/messages.ts";

/** The part of a call that is needed here. */
interface Running {
  readonly request: { id: Id };
  readonly channel: { session: { key?: string | undefined } };
  slot: number;
  emit(event: "drain"): void;
  cancel(error?: RpcError): void;
}

/** An id means something only within its session. */
const keyOf = (sessionKey: string | undefined, id: unknown): string =>
  JSON.stringify([sessionKey, typeof id === "object" || id]);

export class InFlight {
  /** Not a Set: V8 chains a busy Set's old tables, which keeps every call alive until a full collection. */
  readonly calls: Running[] = [];
  draining = false;
  /** Set once the client can send nothing more. */
  inputEnded = false;
  /** Most calls are never cancelled, so this exists only from a cancellation until no call is left. */
  #byId: Map<string, Set<Running>> | undefined;
  readonly #awaited = new Map<string, (response?: Response) => void>();
  readonly #whenIdle: (() => void)[] = [];

  add(call: Running): void {
    call.slot = this.calls.push(call) - 1;
    this.#index(call, true);
  }

  remove(call: Running): void {
    const { calls } = this;
    if (calls[call.slot] !== call) return;
    // The last call moves into the gap.
    const last = calls.pop() as Running;
    last.slot = call.slot;
    if (last !== call) calls[call.slot] = last;
    this.#index(call, false);
    if (calls.length > 0) return;
    this.#byId = undefined;
    while (this.#whenIdle.length) this.#whenIdle.pop()?.();
  }

  /**
   * Waits for the response to a request that the server sent. The listener gets nothing if the input ends first.
   * Returns the function that stops waiting.
   */
  expect(sessionKey: string | undefined, id: Id, listener?: (response?: Response) => void): () => void {
    const key = keyOf(sessionKey, id);
    // V8 chains a busy Map's old tables, so what was once in it must let go of the call by itself.
    this.#awaited.set(key, (response) => listener?.(response));
    return () => {
      listener = undefined;
      this.#awaited.delete(key);
    };
  }

  /** Takes a cancellation or a response to whatever waits for it. Says whether anything did. */
  deliver(sessionKey: string | undefined, message: Message): boolean {
    if (message.kind === "response") {
      const listener = this.#awaited.get(keyOf(sessionKey, message.id));
      listener?.(message);
      return !!listener;
    }
    // Without a session, nothing says whose request the id refers to.
    if (sessionKey === undefined || message.kind !== "notification" || message.method !== "notifications/cancelled") {
      return false;
    }
    if (!this.#byId) {
      this.#byId = new Map();
      for (const call of this.calls) this.#index(call, true);
    }
    const named = this.#byId.get(keyOf(sessionKey, message.params.requestId));
    // A client may use an id twice at once. Cancelling the wrong call is worse than cancelling none.
    if (named?.size === 1) for (const call of named) call.cancel();
    return !!named;
  }

  endInput(): void {
    this.inputEnded = true;
    for (const listener of this.#awaited.values()) listener();
  }

  /** Asks the calls that would never end, such as subscriptions, to end. Resolves once no call is left. */
  drain(): Promise<void> {
    this.draining = true;
    for (const call of [...this.calls]) call.emit("drain");
    return new Promise((resolve) => (this.calls.length ? this.#whenIdle.push(resolve) : resolve()));
  }

  cancelAll(error?: RpcError): void {
    for (const call of [...this.calls]) call.cancel(error);
  }

  #index(call: Running, isRunning: boolean): void {
    if (!this.#byId) return;
    const key = keyOf(call.channel.session.key, call.request.id);
    const named = this.#byId.get(key) ?? new Set();
    if (isRunning) this.#byId.set(key, named.add(call));
    else if (named.delete(call) && !named.size) this.#byId.delete(key);
  }
}
