// A task as the store holds it, where any replica can read it.
//
// Only the replica that runs a task writes its record, and it decides on an ending once. So a task cannot end in two
// ways, whatever the store forgets. No other replica calls a silent task failed: it cannot tell a replica that has died
// from one that is cut off, nor know of an ending that the store has lost. It answers with an error, which is no state.
import type { Caller, JsonObject, MaybePromise, Store } from "../../index.ts";
import { INTERNAL_ERROR, overloaded, RpcError } from "../../protocol/errors.ts";
import { andThen } from "../../protocol/maybe.ts";

export const COMMANDS_CHANNEL = "tasks";

export type Task = {
  taskId: string;
  status: "working" | "input_required" | "completed" | "cancelled" | "failed";
  statusMessage?: string;
  createdAt: string;
  lastUpdatedAt: string;
  ttlMs: number;
  pollIntervalMs: number;
  inputRequests?: JsonObject;
  result?: JsonObject;
  error?: JsonObject;
};

/** What a task was started by. A record from 0.1.0 has none of it. */
export interface Origin {
  tool?: string;
  scopes?: readonly string[];
  /** The store's generation when the record was written, if the store has generations. */
  generation?: string;
}

export interface TaskRecord {
  task: Task;
  origin: Origin;
}

/** The origin is kept under `_meta`, since a 0.1.0 replica gives clients the record as it is. */
const ORIGIN_KEY = "barewire/origin";
/** How long a replica that is alive may need to find the store again after an outage, and answer. */
const ROLL_CALL_MS = 2000;
const ROLL_CALL_INTERVAL_MS = 200;

/** For the replica that runs the task. With neither order, it only shows that it is alive. */
export type Command = { key: string; cancel?: true; inputResponses?: JsonObject };

export function taskKey(caller: Caller, taskId: string): string {
  return JSON.stringify([caller.id, taskId]);
}

export function isFinished({ status }: Task): boolean {
  return status !== "working" && status !== "input_required";
}

export function readRecord(store: Store, key: string): MaybePromise<TaskRecord | undefined> {
  return andThen(store.get(`task:${key}`), (json) => {
    if (json === undefined) return undefined;
    const task = JSON.parse(json);
    const origin = task._meta?.[ORIGIN_KEY] ?? {};
    task._meta = undefined;
    return { task, origin };
  });
}

export function writeRecord(
  store: Store,
  key: string,
  { task, origin }: TaskRecord,
  ttlMs: number,
  callerId: string,
): MaybePromise<void> {
  const name = `task:${key}`;
  const json = JSON.stringify({ _meta: { [ORIGIN_KEY]: origin }, ...task });
  // In memory, a task counts against its caller's share, and nothing pushes it out before its time.
  if (!store.swap) return store.set(name, json, ttlMs, { callerId, keep: true });
  // A write that has timed out may still arrive. As a swap, it cannot then undo a later one.
  const replace = async (): Promise<void> => {
    while (!(await store.swap?.(name, await store.get(name), json, ttlMs)));
  };
  return replace();
}

/** The lease shows that the task's replica is alive. It expires in the store, so no two clocks need agree. */
export function renewLease(store: Store, key: string, leaseMs: number, callerId: string): MaybePromise<void> {
  return store.set(`task-lease:${key}`, "1", leaseMs, { callerId, keep: true });
}

/** The state of a task that another replica runs. Throws if the store cannot vouch for it and that replica is silent. */
export async function followTask(store: Store, key: string, leaseMs: number): Promise<Task | undefined> {
  const deadline = Date.now() + Math.min(ROLL_CALL_MS, leaseMs);
  for (;;) {
    // The lease is read first: a task that finishes between the two reads is then seen as finished, not as silent.
    const isAlive = await store.get(`task-lease:${key}`);
    const record = await readRecord(store, key);
    if (!record || isFinished(record.task)) return record?.task;
    // A record from an earlier generation may be older than an ending that the client has already seen.
    const { generation } = record.origin;
    if (isAlive && (generation === undefined || generation === (await store.generation?.()))) return record.task;
    if (Date.now() >= deadline) {
      if (isAlive) throw overloaded("The server's shared store has just restarted. Retry in 1 s.");
      throw new RpcError(
        INTERNAL_ERROR,
        "The server that ran this task has stopped or is out of reach, so its outcome is unknown. Check what it did before repeating it.",
      );
    }
    // If the replica is alive, this makes it write the record and the lease again.
    await store.publish(COMMANDS_CHANNEL, JSON.stringify({ key }));
    await new Promise((resolve) => setTimeout(resolve, Math.min(ROLL_CALL_INTERVAL_MS, leaseMs)));
  }
}
