// A task in the process that runs it. Its state is kept here, and copied to the store after each change.
import { type Context, type JsonObject, type MaybePromise, type Question, type Store, ToolError } from "../../index.ts";
import { INTERNAL_ERROR } from "../../protocol/errors.ts";
import { andThen } from "../../protocol/maybe.ts";
import { isoTime } from "../../support/iso-time.ts";
import { type Command, isFinished, type Origin, renewLease, type Task, taskKey, writeRecord } from "./record.ts";

/** What the tasks of one server have in common. */
export interface TaskHost {
  store: Store;
  /** Whether other processes may read the store. */
  isShared(): boolean;
  /** Each task, from its start until the store has its ending. */
  running: Map<string, RunningTask>;
  ttlMs: number;
  pollIntervalMs: number;
  leaseMs: number;
}

type OpenQuestion = { question: Question; resolve(answer: unknown): void; reject(error: Error): void };

export class RunningTask {
  readonly key: string;
  readonly origin: Origin;
  readonly #host: TaskHost;
  readonly #context: Context;
  readonly #expiresAt: number;
  readonly #questions = new Map<string, OpenQuestion>();
  #task: Task;
  #heartbeat: ReturnType<typeof setTimeout> | undefined;
  #lastBeat = Date.now();
  /** Whether the next write also renews the lease. */
  #isLeaseDue: boolean;
  #isSaveQueued = false;
  /** Gives the error of the latest write, if it failed. */
  #saved: Promise<unknown> = Promise.resolve();

  constructor(host: TaskHost, context: Context, origin: Origin) {
    const { ttlMs, pollIntervalMs } = host;
    const now = isoTime(this.#lastBeat);
    const taskId = crypto.randomUUID();
    this.#task = { taskId, status: "working", createdAt: now, lastUpdatedAt: now, ttlMs, pollIntervalMs };
    this.key = taskKey(context.caller, taskId);
    this.origin = origin;
    this.#host = host;
    this.#context = context;
    this.#expiresAt = this.#lastBeat + ttlMs;
    this.#isLeaseDue = host.isShared();
  }

  async begin(): Promise<void> {
    this.#host.running.set(this.key, this);
    try {
      // SEP-2663: the client hears of a task only once tasks/get would find it.
      await this.#write();
      this.#context.detach(
        { resultType: "task", ...this.#task },
        {
          progress: (progress, total, message) => {
            this.#change({ statusMessage: message?.slice(0, 1000) ?? `${progress}${total ? ` of ${total}` : ""}` });
          },
          ask: (key, question) => this.#ask(key, question),
          // A tool error is a result too. Only a JSON-RPC error makes a task "failed".
          finish: ({ result, error }) => {
            const statusMessage = error?.message as string | undefined;
            this.#end({ status: error ? "failed" : "completed", statusMessage, result, error });
          },
        },
      );
    } catch (error) {
      this.#forget();
      throw error;
    }
    this.#awaitBeat();
  }

  /** An ending is shown only once the store has it, or another replica could show the task at work afterwards. */
  state(): MaybePromise<Task> {
    return andThen(this.failIfDropped(), () =>
      isFinished(this.#task) ? this.#save().then((error) => (error ? Promise.reject(error) : this.#task)) : this.#task,
    );
  }

  /** A serverless host drops a request's timers and promises when it ends, yet keeps this object. */
  failIfDropped(): Promise<unknown> | undefined {
    const silentSince = this.#lastBeat;
    if (Date.now() - silentSince <= this.#host.leaseMs) return undefined;
    // A process that was only busy or asleep has a beat due, which comes first.
    return new Promise((resolve) => setTimeout(resolve, 1)).then(
      () => this.#lastBeat === silentSince && this.fail("The server that ran this task has stopped."),
    );
  }

  /** This and `fail` resolve when the store has been tried. */
  obey({ cancel, inputResponses }: Omit<Command, "key">): Promise<unknown> {
    if (cancel) return this.#stop({ status: "cancelled" }, "The task was cancelled.");
    if (!inputResponses) return this.#showSignOfLife();
    // SEP-2663: an answer to a question that is not open is ignored.
    for (const [key, answer] of Object.entries(inputResponses)) {
      this.#questions.get(key)?.resolve(answer);
      this.#questions.delete(key);
    }
    return this.#showQuestions();
  }

  fail(message: string): Promise<unknown> {
    return this.#stop({ status: "failed", statusMessage: message, error: { code: INTERNAL_ERROR, message } }, message);
  }

  #ask(key: string, question: Question): Promise<unknown> {
    return new Promise((resolve, reject) => {
      if (isFinished(this.#task)) return reject(new ToolError("The task has ended."));
      this.#questions.set(key, { question, resolve, reject });
      this.#showQuestions();
    });
  }

  #showQuestions(): Promise<unknown> {
    const open = [...this.#questions].map(([key, { question }]): [string, JsonObject] => [key, question]);
    const inputRequests = open.length ? Object.fromEntries(open) : undefined;
    return this.#change({ status: inputRequests ? "input_required" : "working", inputRequests });
  }

  #stop(outcome: Partial<Task>, reason: string): Promise<unknown> {
    if (isFinished(this.#task)) return this.#save();
    const saved = this.#end(outcome);
    this.#context.abort(new ToolError(reason));
    return saved;
  }

  #end(outcome: Partial<Task>): Promise<unknown> {
    const saved = this.#change({ inputRequests: undefined, ...outcome });
    for (const { reject } of this.#questions.values()) reject(new ToolError("The task has ended."));
    this.#questions.clear();
    return saved;
  }

  /** The first ending is the only one: nothing changes a task that has finished. */
  #change(change: Partial<Task>): Promise<unknown> {
    if (isFinished(this.#task)) return this.#saved;
    this.#task = Object.assign({}, this.#task, change, { lastUpdatedAt: isoTime(Date.now()) });
    return this.#save();
  }

  /** Each beat renews the lease, and retries a write that failed. The last comes when the task expires. */
  #awaitBeat(): void {
    const leftMs = this.#expiresAt - Date.now();
    const beat = (): void => {
      this.#lastBeat = Date.now();
      if (this.#lastBeat >= this.#expiresAt)
        return void this.fail("The task ran out of time.").then(() => this.#forget());
      this.#awaitBeat();
      this.#showSignOfLife();
    };
    this.#heartbeat = setTimeout(beat, Math.min(leftMs, this.#host.leaseMs / 3));
  }

  #showSignOfLife(): Promise<unknown> {
    this.#isLeaseDue = true;
    return this.#save();
  }

  /** Writes go one at a time, and changes made meanwhile share the next. */
  #save(): Promise<unknown> {
    if (this.#isSaveQueued) return this.#saved;
    this.#isSaveQueued = true;
    this.#saved = this.#saved.then(async () => {
      this.#isSaveQueued = false;
      try {
        await this.#write();
      } catch (error) {
        return error;
      }
    });
    return this.#saved;
  }

  async #write(): Promise<void> {
    const { store, leaseMs } = this.#host;
    const callerId = this.#context.caller.id;
    if (this.#isLeaseDue && !isFinished(this.#task)) {
      this.#isLeaseDue = false;
      this.origin.generation = await store.generation?.();
      await renewLease(store, this.key, leaseMs, callerId);
    }
    const task = this.#task;
    const leftMs = Math.max(1, this.#expiresAt - Date.now());
    await writeRecord(store, this.key, { task, origin: this.origin }, leftMs, callerId);
    if (isFinished(task)) this.#forget();
  }

  #forget(): void {
    clearTimeout(this.#heartbeat);
    this.#host.running.delete(this.key);
  }
}
