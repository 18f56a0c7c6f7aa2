import type { JsonObject } from "../../protocol/types.ts";
import type { Call } from "../call.ts";
import type { Entry } from "../registry.ts";
import { createQuestioner, type Obtain, Refusal } from "./client.ts";
import { requestAnswer } from "./legacy.ts";
import { Round } from "./rounds.ts";
import { watchQuestions } from "./watch.ts";

const CONFIRM_KEY = "barewire/confirm";
// A field to tick, because some clients accept an empty form without showing it.
const CONFIRM_FORM = {
  type: "object",
  properties: { confirm: { type: "boolean", title: "Yes, go ahead" } },
  required: ["confirm"],
};

/**
 * Runs the `ask` step, then the confirmation. Resolves with nothing once all is answered, and the handler may run,
 * or with the input-required result that ends this round.
 */
export async function interview(call: Call, { ask, confirm }: Entry, args: unknown): Promise<JsonObject | undefined> {
  const round = call.revision.modern ? await Round.open(call) : undefined;
  let confirming = false;
  const obtain: Obtain = (key, question) => {
    if (call.background) return call.background.ask(key, question);
    if (!round) return requestAnswer(call, question);
    return confirming ? round.obtainOnce(key, question) : round.obtain(key, question);
  };
  const { client, elicit } = createQuestioner(call, obtain);

  async function askEverything(): Promise<undefined> {
    const { watched, allAnswered } = watchQuestions(client);
    call.answer = await ask?.(args, watched, call);
    await allAnswered();
    if (confirm === undefined) return;
    const message = typeof confirm === "string" ? confirm : await confirm(args);
    confirming = true;
    const content = await elicit(CONFIRM_KEY, "form", { message, requestedSchema: CONFIRM_FORM });
    if ((content as JsonObject).confirm !== true) throw new Refusal("decline");
  }
  return round ? Promise.race([askEverything(), round.inputRequired]) : askEverything();
}
