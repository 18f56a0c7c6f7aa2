import { type RpcError, ToolError } from "../protocol/errors.ts";
import { type Id, messageText, type Request } from "../protocol/messages.ts";
import { CAPABILITIES_KEY, LOG_LEVEL_KEY, LOG_LEVELS } from "../protocol/meta.ts";
import type { Revision } from "../protocol/revisions.ts";
import type { ClientCapabilities, JsonObject, LogLevel } from "../protocol/types.ts";
import type { Background, Caller, Context } from "./api.ts";
import type { Channel } from "./channel.ts";
import type { Engine } from "./engine.ts";
import { fromHost } from "./host.ts";
import { encodeResult } from "./respond.ts";

/** One request, from its arrival to its reply. Whatever a handler may not use is made only when it asks. */
export class Call implements Context {
  readonly engine: Engine;
  readonly channel: Channel;
  readonly request: Request;
  readonly revision: Revision;
  answer: unknown;
  /** True until the request has been answered or cancelled. */
  open = true;
  cancelled = false;
  /** Its place among the calls in flight. */
  slot = 0;
  background: Background | undefined;
  onDrain: (() => void) | undefined;
  /** How many things it waits for that are not the server's work: open questions, and being a task. */
  waits = 0;
  onWait: (() => void) | undefined;
  #controller: AbortController | undefined;
  #reason: unknown;
  #onAbort: (() => void)[] | undefined;
  #withdrawals: (() => void)[] | undefined;
  #lastProgress = -Infinity;

  constructor(engine: Engine, channel: Channel, request: Request, revision: Revision) {
    this.engine = engine;
    this.channel = channel;
    this.request = request;
    this.revision = revision;
  }

  get id(): Id {
    return this.request.id;
  }

  get method(): string {
    return this.request.method;
  }

  get params(): JsonObject {
    return this.request.params;
  }

  get meta(): JsonObject {
    return this.request.meta;
  }

  get protocolVersion(): string {
    return this.revision.version;
  }

  get caller(): Caller {
    return this.channel.caller;
  }

  get capabilities(): ClientCapabilities {
    return this.revision.modern
      ? (this.meta[CAPABILITIES_KEY] as ClientCapabilities)
      : this.channel.session.capabilities;
  }

  get trace(): Context["trace"] {
    const trace: Context["trace"] = {};
    for (const name of ["traceparent", "tracestate", "baggage"] as const) {
      const value = this.meta[name] ?? this.channel.header?.(name);
      if (typeof value === "string") trace[name] = value;
    }
    return trace;
  }

  get signal(): AbortSignal {
    this.#controller ??= new (fromHost("AbortController", "context.signal"))();
    if (this.cancelled) this.#controller.abort(this.#reason);
    return this.#controller.signal;
  }

  get progress(): Context["progress"] {
    return (progress, total, message) => {
      // basic/patterns/progress: the value grows with each notification.
      if (!(progress > this.#lastProgress) || progress === Infinity) return;
      this.#lastProgress = progress;
      this.background?.progress(progress, total, message);
      const { progressToken } = this.meta;
      if (typeof progressToken !== "string" && !Number.isSafeInteger(progressToken)) return;
      this.#notify("notifications/progress", {
        progressToken,
        progress,
        total: Number.isFinite(total) ? total : undefined,
        message: this.revision.has("progress messages") ? message?.toString() : undefined,
      });
    };
  }

  get log(): Context["log"] {
    return (level, data, logger) => {
      if (!LOG_LEVELS.includes(level)) throw new TypeError(`A log level is one of ${LOG_LEVELS.join(", ")}.`);
      // 2026-07-28 server/utilities/logging: a request that names no level gets no log.
      const least = this.revision.modern ? this.meta[LOG_LEVEL_KEY] : (this.channel.session.logLevel ?? "info");
      if (least && LOG_LEVELS.indexOf(level) >= LOG_LEVELS.indexOf(least as LogLevel)) {
        this.#notify("notifications/message", { level, logger, data: data ?? null });
      }
    };
  }

  get disconnect(): Context["disconnect"] {
    return () => this.open && this.channel.disconnect?.();
  }

  get abort(): Context["abort"] {
    return (reason) => {
      if (this.cancelled) return;
      this.cancelled = true;
      this.#reason = reason;
      this.#controller?.abort(reason);
      this.withdrawQuestions();
      for (const listener of this.#onAbort ?? []) listener();
    };
  }

  get detach(): Context["detach"] {
    return (result, background) => {
      this.throwIfCancelled();
      this.finish(encodeResult(this, result));
      this.background = background;
      this.wait(1);
    };
  }

  wait(change: 1 | -1): void {
    this.waits += change;
    this.onWait?.();
  }

  onAbort(listener: () => void): void {
    this.#onAbort ??= [];
    this.#onAbort.push(listener);
  }

  onWithdraw(listener: () => void): void {
    this.#withdrawals ??= [];
    this.#withdrawals.push(listener);
  }

  /** Gives up on each question that a legacy client has yet to answer. */
  withdrawQuestions(): void {
    if (this.#withdrawals) for (const withdraw of this.#withdrawals) withdraw();
  }

  throwIfCancelled(): void {
    if (this.cancelled) throw this.#reason ?? new ToolError("The call was cancelled.");
  }

  /** basic/patterns/cancellation: nothing more is sent for a cancelled request. */
  cancel(): void {
    if (!this.open) return;
    this.finish();
    this.abort();
  }

  finish(text?: string, error?: RpcError): void {
    if (this.open) {
      this.open = false;
      this.withdrawQuestions();
      this.channel.reply(text, error);
      this.channel.inFlight.remove(this);
    } else if (text) this.background?.finish(JSON.parse(text));
  }

  #notify(method: string, params: JsonObject): void {
    const { channel } = this;
    if (!this.open || !channel.canSend || channel.congested()) return;
    // Data that is not JSON must not throw for only those clients that want to hear it.
    this.engine.inBackground(() => {
      const text = messageText(method, params);
      if (this.engine.fits(text)) channel.send(text);
    });
  }
}
