// From a first result to the final one: rounds of questions (2026-07-28 basic/patterns/mrtr), and tasks (SEP-2663).
import type { JsonObject } from "../protocol/types.ts";
import { pause } from "../support/wait.ts";
import type { Reply } from "./channel.ts";
import { errorOf } from "./errors.ts";
import { at, isObject, stringAt } from "./message.ts";
import type { RequestOptions } from "./options.ts";

/** The part of the client that sends one request, or answers one question. */
export interface Requester {
  send(method: string, params?: JsonObject, options?: RequestOptions): Promise<Reply>;
  resultOf(method: string, reply: Reply, timeoutMs?: number): JsonObject;
  answer(question: unknown): Promise<JsonObject>;
}

const maxRounds = 100;

async function once(client: Requester, method: string, params: JsonObject | undefined, options: RequestOptions) {
  return client.resultOf(method, await client.send(method, params, options), options.timeoutMs);
}

/** One at a time, since a person may be answering. */
async function answerAll(client: Requester, questions: [string, unknown][]): Promise<JsonObject> {
  const answers: [string, JsonObject][] = [];
  for (const [key, question] of questions) answers.push([key, await client.answer(question)]);
  return Object.fromEntries(answers);
}

function questionsIn({ inputRequests }: JsonObject): [string, unknown][] {
  return isObject(inputRequests) ? Object.entries(inputRequests) : [];
}

export async function followResult(
  client: Requester,
  method: string,
  params: JsonObject | undefined,
  options: RequestOptions,
): Promise<JsonObject> {
  let result = await once(client, method, params, options);
  for (let round = 1; result.resultType === "input_required"; round++) {
    if (round > maxRounds) throw new Error(`${method} failed: the server still wants input after ${maxRounds} rounds.`);
    const questions = questionsIn(result);
    const inputResponses = questions.length > 0 ? await answerAll(client, questions) : undefined;
    if (!inputResponses) await pause(50);
    result = await once(client, method, { ...params, inputResponses, requestState: result.requestState }, options);
  }
  if (result.resultType === "task") return followTask(client, result, options);
  // 2025-11-25 basic/utilities/tasks: for a request made with `task`, tasks/result waits for the outcome.
  const taskId = params?.task && stringAt(result, "task", "taskId");
  if (!taskId) return result;
  options.onTask?.(result.task as JsonObject);
  return once(client, "tasks/result", { taskId }, options).catch(async (error) => {
    if (options.signal?.aborted) await client.send("tasks/cancel", { taskId });
    throw error;
  });
}

async function followTask(client: Requester, seed: JsonObject, options: RequestOptions): Promise<JsonObject> {
  const { signal, timeoutMs, onTask } = options;
  const { taskId } = seed;
  const answered = new Set<string>();
  onTask?.(seed);
  try {
    for (;;) {
      const task = await once(client, "tasks/get", { taskId }, { signal, timeoutMs });
      onTask?.(task);
      if (task.status === "completed" && isObject(task.result)) return task.result;
      if (task.status === "failed") throw errorOf(task.error);
      if (task.status !== "working" && task.status !== "input_required")
        throw new Error(`The task ended without a result: it is ${stringAt(task, "status") ?? "malformed"}.`);
      const questions = questionsIn(task).filter(([key]) => !answered.has(key));
      for (const [key] of questions) answered.add(key);
      if (questions.length === 0) await pause(pollInterval(task), signal);
      else
        await once(client, "tasks/update", { taskId, inputResponses: await answerAll(client, questions) }, { signal });
    }
  } catch (error) {
    if (signal?.aborted) await client.send("tasks/cancel", { taskId });
    throw error;
  }
}

export function pollInterval(task: unknown): number {
  const suggested = at(task, "pollIntervalMs") ?? at(task, "pollInterval");
  return typeof suggested === "number" ? Math.min(Math.max(suggested, 10), 60_000) : 500;
}
