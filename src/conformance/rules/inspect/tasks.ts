// Tasks in the core of 2025-11-25, and in the extension of 2026-07-28.
import { at, idKey, stringAt } from "../../../client/message.ts";
import { modern, tasksExtension } from "../../shapes/revisions.ts";
import {
  clientCapabilities,
  extraMember,
  type Inspector,
  perScope,
  type Reply,
  type Scope,
  unlessRefused,
} from "../model.ts";
import type { Check } from "../tally.ts";
import { type Fields, fields, items, namesNothing, quote, Recent } from "../values.ts";

const terminal: unknown[] = ["completed", "failed", "cancelled"];
const timestamp = /^\d{4}-?\d\d-?\d\dT\d\d:?\d\d(:?\d\d([.,]\d+)?)?(Z|[+-]\d\d(:?\d\d)?)?$/i;

/** `asked` is when the state was asked for: a reply may be older than one that overtook it. */
function checkState(task: Fields, scope: Scope, asked: number, order: number, check: Check): void {
  const { taskId, status } = task;
  for (const member of ["createdAt", "lastUpdatedAt"]) {
    const value = stringAt(task, member);
    if (value !== undefined) check("task-timestamps", !timestamp.test(value) && `${member} is ${quote(value)}.`);
  }
  const finished = scope.finishedTasks.get(taskId);
  if (finished && finished.order < asked) {
    const changed = finished.status ? status !== finished.status : !terminal.includes(status);
    check("task-terminal", changed && `A task that was ${finished.status ?? "finished"} is now ${quote(status)}.`);
  }
  if (terminal.includes(status) && !finished?.status) scope.finishedTasks.set(taskId, { order, status });
}

function checkCoreCall(reply: Reply, created: Recent<unknown, true>): void {
  const { call, order, result, sound, check } = reply;
  const { scope, params } = call;

  const declared = at(scope.server, "tasks", "requests", "tools", "call");
  if (params.task === undefined) {
    if (sound && declared && at(scope.tools.get(params.name), "execution", "taskSupport") === "required")
      check("task-required", unlessRefused(reply, "A plain call of a tool that requires a task", -32601));
    return;
  }
  const task = fields(result?.task);
  if (result && scope.server)
    check(
      "tasks-declared",
      result.task !== undefined && !declared && "The server made a task, but did not declare tasks.",
    );
  if (task.taskId === undefined) return;
  check("task-created", task.status !== "working" && `A new task has the status ${quote(task.status)}.`);
  check("task-created", created.has(task.taskId) && `The task id ${quote(task.taskId)} was used before.`);
  created.set(task.taskId, true);
  call.taskId = task.taskId;
  checkState(task, scope, 0, order, check);
}

function checkCoreMethod(reply: Reply): void {
  const { call, order, result, error, sound, check } = reply;
  const { method, params, scope } = call;
  if (!sound || error?.code === -32601) return;
  const finished = scope.finishedTasks.get(params.taskId);
  if (namesNothing(params.taskId) || namesNothing(params.cursor))
    check("task-unknown", unlessRefused(reply, `${method} for nothing that exists`, -32602));
  else if (method === "tasks/cancel" && finished && finished.order < call.order)
    check("task-cancel", unlessRefused(reply, "Cancelling a finished task", -32602));
  else if (method === "tasks/cancel" && result)
    check("task-cancel", result.status !== "cancelled" && `The task is ${quote(result.status)}.`);
  if (!result) return;
  if (method === "tasks/result") {
    const related = at(result, "_meta", "io.modelcontextprotocol/related-task", "taskId");
    check("task-related", related !== params.taskId && `The result names the task ${quote(related)}.`);
    if (!finished) scope.finishedTasks.set(params.taskId, { order });
  } else
    for (const task of method === "tasks/list" ? items(result.tasks) : [result])
      checkState(fields(task), scope, call.order, order, check);
}

function checkExtension(reply: Reply): void {
  const { call, result, sound, check } = reply;
  const { method, params, scope } = call;
  const isDeclared = at(clientCapabilities(call), "extensions", tasksExtension) !== undefined;
  if (result?.resultType === "task") {
    check("tasks-client-declared", !isDeclared && "A request that did not declare the extension got a task.");
    check("result-type", method !== "tools/call" && `${method} cannot become a task.`);
  }
  const isOwn = ["tasks/get", "tasks/update", "tasks/cancel"].includes(method);
  const isAboutTasks =
    isOwn || (method === "subscriptions/listen" && items(at(params, "notifications", "taskIds")).length > 0);
  if (!sound || !isAboutTasks || !at(scope.server, "extensions", tasksExtension)) return;
  if (!isDeclared) check("tasks-client-declared", unlessRefused(reply, `${method} without the extension`, -32021));
  else if (method === "tasks/get") {
    if (namesNothing(params.taskId) || reply.error?.code === -32602)
      check("tasks-get-unknown", unlessRefused(reply, "An unknown task", -32602));
  } else if (isOwn && result) {
    const extra = extraMember(result);
    check("tasks-acknowledgment", extra !== undefined && `The result of ${method} has the member ${quote(extra)}.`);
  }
}

export function inspectTasks(): Inspector {
  const createdIn = perScope(() => new Recent<unknown, true>());
  const questions = new Recent<string, string>();

  function checkKeys({ taskId, inputRequests }: Fields, check: Check): void {
    for (const [key, request] of Object.entries(fields(inputRequests))) {
      const place = `${quote(key)} of the task ${quote(taskId)}`;
      // Enough to tell two questions apart, whatever the order of their members.
      const gist = `${quote(at(request, "method"))} ${quote(at(request, "params", "message"))}`;
      const id = `${idKey(taskId)}\n${key}`;
      check("tasks-input-keys", (questions.get(id) ?? gist) !== gist && `The key ${place} now means another request.`);
      questions.set(id, gist);
    }
  }

  return {
    reply(reply) {
      const { call, revision, result, check } = reply;
      if (revision === modern) {
        checkExtension(reply);
        if (call.method === "tasks/get" && result) checkKeys(result, check);
      } else if (revision === "2025-11-25") {
        if (call.method === "tools/call") checkCoreCall(reply, createdIn(call.scope));
        else if (/^tasks\/(get|result|cancel|list)$/.test(call.method)) checkCoreMethod(reply);
      }
    },

    notice({ method, params, scope, order, exchange, check }) {
      if (method === "notifications/tasks") checkKeys(params, check);
      // Separate streams keep no order among themselves.
      else if (method === "notifications/tasks/status") checkState(params, scope, exchange ? 0 : order, order, check);
    },
  };
}
