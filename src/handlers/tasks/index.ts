// The Tasks extension (SEP-2663), built on the public API alone.

import type { Context, JsonObject, Kernel, MaybePromise, Server, Store } from "../../index.ts";
import { FORBIDDEN, invalidParams, missingCapability, overloaded, RpcError } from "../../protocol/errors.ts";
import { isObject } from "../../protocol/json.ts";
import { andThen } from "../../protocol/maybe.ts";
import { checkOptions, requireIntegers } from "../../protocol/options.ts";
import {
  COMMANDS_CHANNEL,
  type Command,
  followTask,
  isFinished,
  type Origin,
  readRecord,
  type Task,
  taskKey,
} from "./record.ts";
import { RunningTask, type TaskHost } from "./running.ts";

const EXTENSION_ID = "io.modelcontextprotocol/tasks";
/** Set on the context of a call that has become a task. A WeakSet of them would slow the garbage collector. */
const IS_TASK = Symbol("task");

export interface TasksOptions {
  /** How long after its start a task is stopped and forgotten. Defaults to an hour. */
  ttlMs?: number;
  /** How often clients are asked to poll. Defaults to a second. */
  pollIntervalMs?: number;
  /** How many tasks may run at once in this process. Defaults to 1,000. */
  maxRunning?: number;
  /** Once a task's process has been silent for this long, a poll gets an error. Defaults to 15 seconds. */
  leaseMs?: number;
}

export interface Tasks {
  /**
   * Turns the tool call into a task from here on, if the client supports tasks, and says whether it did. With
   * `required`, any other client gets an error.
   */
  start(context: Context, options?: { required?: boolean }): Promise<boolean>;
}

function supportsTasks({ capabilities, meta }: Context): boolean {
  // A legacy client may declare extensions too, but has no task results.
  return "io.modelcontextprotocol/clientCapabilities" in meta && isObject(capabilities.extensions?.[EXTENSION_ID]);
}

function requireTasks(context: Context): void {
  if (!supportsTasks(context)) throw missingCapability({ extensions: { [EXTENSION_ID]: {} } });
}

function noSuchTask(): never {
  throw invalidParams("There is no such task. It may have expired.");
}

/**
 * Lets a long tool call return a handle at once, which the client polls for the result.
 *
 * @example
 * const tasks = enableTasks(server);
 * server.tool("report", {}, async (_, context) => {
 *   await tasks.start(context);
 *   return buildReport();
 * });
 */
export function enableTasks(server: Server, options: TasksOptions = {}): Tasks {
  const { ttlMs = 3_600_000, pollIntervalMs = 1000, maxRunning = 1000, leaseMs = 15_000 } = options;
  checkOptions("enableTasks", options, "ttlMs pollIntervalMs maxRunning leaseMs");
  requireIntegers({ ttlMs, pollIntervalMs, maxRunning, leaseMs });
  const { store } = server;
  const running = new Map<string, RunningTask>();

  const unsubscribe = store.subscribe(COMMANDS_CHANNEL, (json) => {
    const command: Command = JSON.parse(json);
    running.get(command.key)?.obey(command);
  });
  server.onClose(async () => {
    unsubscribe();
    await Promise.all([...running.values()].map((task) => task.fail("The server shut down before the task finished.")));
  });

  let kernel!: Kernel<{ store?: Store }>;
  server.extend((given) => {
    kernel = given;
  });
  const tools = kernel.catalog("tools");
  const isShared = (): boolean => kernel.options.store !== undefined;
  const host: TaskHost = { store, isShared, running, ttlMs, pollIntervalMs, leaseMs };
  const scopesOf = (tool: unknown): readonly string[] => tools.entries.get(tool)?.definition.scopes ?? [];

  /** A task needs the scopes that its tool needed when it started, and those that it needs now. */
  function requireScopesOf({ tool, scopes = [] }: Origin, { caller }: Context): void {
    if (caller.scopes === "all") return;
    const requiredScopes = [...new Set([...scopes, ...scopesOf(tool)])];
    if (requiredScopes.every((scope) => caller.scopes.includes(scope))) return;
    throw new RpcError(FORBIDDEN, `This needs the scopes: ${requiredScopes.join(" ")}.`, { requiredScopes }, 403);
  }

  /** Another caller's task is as unknown as one that never was. */
  function keyOf(context: Context): string {
    requireTasks(context);
    const { taskId } = context.params;
    return taskKey(context.caller, typeof taskId === "string" ? taskId.slice(0, 100) : "");
  }

  function find(context: Context, key: string): MaybePromise<Task> {
    const local = running.get(key);
    if (local) {
      requireScopesOf(local.origin, context);
      return local.state();
    }
    return andThen(readRecord(store, key), (record) => {
      const { task, origin } = record ?? noSuchTask();
      requireScopesOf(origin, context);
      return isFinished(task) ? task : followTask(store, key, leaseMs).then((latest) => latest ?? noSuchTask());
    });
  }

  /** The task may be running in another replica. */
  async function command(context: Context, key: string, order: Omit<Command, "key">): Promise<JsonObject> {
    if (isFinished(await find(context, key))) return {};
    await (running.get(key)?.obey(order) ?? store.publish(COMMANDS_CHANNEL, JSON.stringify({ key, ...order })));
    return {};
  }

  const nameParam = "taskId";
  server.extend({
    id: EXTENSION_ID,
    requires: "extensions",
    methods: {
      "tasks/get": { nameParam, handle: (context) => find(context, keyOf(context)) },
      "tasks/cancel": { nameParam, handle: (context) => command(context, keyOf(context), { cancel: true }) },
      "tasks/update": {
        nameParam,
        handle(context) {
          const key = keyOf(context);
          const { inputResponses } = context.params;
          if (!isObject(inputResponses)) throw invalidParams("params.inputResponses must be an object.");
          return command(context, key, { inputResponses });
        },
      },
    },
  });
  // Status is polled, not pushed, so the acknowledgement leaves `taskIds` out. Asking for it still needs the capability.
  server.use((context, next) => {
    if (
      context.method === "subscriptions/listen" &&
      (context.params.notifications as JsonObject | undefined)?.taskIds
    ) {
      requireTasks(context);
    }
    return next();
  });

  return {
    async start(context: Context & { [IS_TASK]?: true }, startOptions) {
      if (startOptions) checkOptions("tasks.start", startOptions, "required");
      if (context.method !== "tools/call") throw new Error("Only a tool call can become a task.");
      if (startOptions?.required) requireTasks(context);
      if (!supportsTasks(context)) return false;
      if (context[IS_TASK]) return true;
      for (const name of ["crypto", "setTimeout"] as const) {
        if (!globalThis[name]) throw new Error(`This host has no ${name}, which a task needs.`);
      }
      // The oldest is the likeliest to have been dropped.
      if (running.size >= maxRunning) await running.values().next().value?.failIfDropped();
      if (running.size >= maxRunning) {
        throw overloaded(`${maxRunning} tasks are running. Retry when one has ended.`, pollIntervalMs);
      }
      context[IS_TASK] = true;
      const tool = context.params.name as string;
      await new RunningTask(host, context, { tool, scopes: scopesOf(tool) }).begin();
      return true;
    },
  };
}
