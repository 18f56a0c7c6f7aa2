// Finds the question that a request answers. In 2026-07-28 a retry has a new id, so no id joins the two.
import { at, canonical, stringAt } from "../client/message.ts";
import type { Entry } from "./story.ts";

/** What a retry has to repeat of the request that got the question. */
export interface Repeated {
  /** The method, with the tool's name or the resource's URI. */
  subject: string;
  arguments: unknown;
}

interface Question {
  subject: string;
  /** The request's arguments as JSON, in which the order of members makes no difference. */
  arguments: string;
  entry: Entry;
  state: unknown;
}

/** A retry follows its question closely, so few need to be kept. */
const keptQuestions = 500;

export function repeatedPart(request: unknown): Repeated {
  const params = at(request, "params");
  const taskId = stringAt(params, "taskId");
  const name = stringAt(params, "name") ?? stringAt(params, "uri");
  return {
    subject: taskId === undefined ? `${stringAt(request, "method")} ${name}` : `task ${taskId}`,
    arguments: at(params, "arguments"),
  };
}

export class Rounds {
  /** Newest first. */
  readonly #questions: Question[] = [];

  /** Notes a result, if it asks for input. */
  seeResult(entry: Entry, result: unknown, request: Repeated): void {
    if (at(result, "resultType") !== "input_required" && at(result, "inputRequests") === undefined) return;
    const question = { ...request, arguments: canonical(request.arguments), entry, state: at(result, "requestState") };
    if (this.#questions.unshift(question) > keptQuestions) this.#questions.pop();
  }

  /** Links a request to its question, and gives the glossary's topic for how it follows from that. */
  seeRequest(entry: Entry, request: unknown): { topic?: string; question?: Entry } {
    const state = at(request, "params", "requestState");
    if (state === undefined && at(request, "params", "inputResponses") === undefined) return {};
    const { subject, arguments: given } = repeatedPart(request);
    const text = canonical(given);
    const isSameCall = (other: Question): boolean => other.subject === subject && other.arguments === text;
    // Calls may overlap, so the nearest question can be another call's. The state says most, then the arguments.
    const likeness = (other: Question): number =>
      (other.state === state ? (state === undefined ? 1 : 8) : 0) +
      (isSameCall(other) ? 4 : 0) +
      (other.entry.retry === undefined ? 2 : 0);
    let best: { question: Question; score: number } | undefined;
    for (const question of this.#questions) {
      if (question.subject !== subject && (state === undefined || question.state !== state)) continue;
      const score = likeness(question);
      if (!best || score > best.score) best = { question, score };
      if (score > 12) break;
    }
    const isTask = at(request, "method") === "tasks/update";
    if (!best) return { topic: isTask ? undefined : "retry-unasked" };
    const { question } = best;
    entry.question = question.entry.index;
    question.entry.retry = entry.index;
    let topic = state === undefined ? "retry-stateless" : "retry";
    if (question.state !== state) topic = state === undefined ? "retry-dropped" : "retry-altered";
    else if (!isSameCall(question)) topic = "retry-other";
    return { topic: isTask ? undefined : topic, question: question.entry };
  }
}
