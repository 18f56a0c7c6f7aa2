import { invalidParams, ToolError } from "../../protocol/errors.ts";
import { isObject } from "../../protocol/json.ts";
import type { JsonObject } from "../../protocol/types.ts";
import type { Question } from "../api.ts";
import type { Call } from "../call.ts";
import { uniqueId } from "../host.ts";
import { openState, type RequestState, sealState, type Ticket } from "./request-state.ts";

const STORE_ID_TTL_MS = 30 * 24 * 3_600_000;

/** One round with a modern client: known answers are replayed, and new questions end the request. */
export class Round {
  readonly #call: Call;
  readonly #state: RequestState | undefined;
  readonly #responses: JsonObject;
  // Keys are the author's, and may be any text.
  readonly #answers: JsonObject = Object.create(null);
  readonly #questions: JsonObject = Object.create(null);
  #ticket: Ticket | undefined;
  #end!: () => void;
  /** Resolves, with the input-required result, only if a question has no answer yet. */
  readonly inputRequired: Promise<JsonObject>;

  static async open(call: Call): Promise<Round> {
    const { requestState, inputResponses = {} } = call.params;
    if (!isObject(inputResponses)) throw invalidParams("params.inputResponses must be an object.");
    return new Round(
      call,
      requestState === undefined ? undefined : await openState(call, requestState),
      inputResponses,
    );
  }

  private constructor(call: Call, state: RequestState | undefined, responses: JsonObject) {
    this.#call = call;
    this.#state = state;
    // An answer from an earlier round cannot be changed: later questions were built on it.
    this.#responses = Object.assign(Object.create(null), responses, state?.answers);
    // This runs a turn after the first new question, by when those started with it have joined.
    this.inputRequired = new Promise<void>((resolve) => {
      this.#end = resolve;
    }).then(async () => ({
      resultType: "input_required",
      inputRequests: this.#questions,
      requestState: await sealState(call, this.#answers, this.#ticket),
    }));
  }

  obtain(key: string, question: Question): Promise<unknown> {
    if (this.#responses[key] === undefined) return this.#ask(key, question);
    this.#answers[key] = this.#responses[key];
    return Promise.resolve(this.#answers[key]);
  }

  /** An answer counts only with the ticket that came with the question, and only once. */
  async obtainOnce(key: string, question: Question): Promise<unknown> {
    const { store, answerTimeoutMs } = this.#call.engine;
    // Another instance's memory, or a store that was emptied, cannot know of a use. Then the user is asked again.
    let storeId = await store.get("store-id");
    if (!storeId) {
      storeId = uniqueId();
      await store.set("store-id", storeId, STORE_ID_TTL_MS);
    }
    const subject = JSON.stringify([question.params.message, Object.keys(this.#answers).sort()]);
    const ticket = this.#state?.ticket;
    const answer = this.#responses[key];
    if (answer === undefined || ticket?.store !== storeId || ticket.subject !== subject) {
      this.#ticket = { id: uniqueId(), store: storeId, subject };
      return this.#ask(key, question);
    }
    // Kept for twice the state's life, in case the clocks of two replicas differ.
    if ((await store.increment(`confirmed:${ticket.id}`, 2 * answerTimeoutMs)) > 1) {
      throw new ToolError("This confirmation has been used, and the call was not run again.");
    }
    return answer;
  }

  #ask(key: string, question: Question): Promise<never> {
    this.#questions[key] = question;
    this.#end();
    // The `ask` step stops here for good. The next round runs it again.
    return new Promise(() => {});
  }
}
