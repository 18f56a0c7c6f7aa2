// Running a tool, a resource or a prompt: check the arguments, run the steps that features put before the handler, such
// as a confirmation, and then the handler itself.
import { invalidParams, ToolError } from "../protocol/errors.ts";
import { isObject } from "../protocol/json.ts";
import { andThen } from "../protocol/maybe.ts";
import type { JsonObject, MaybePromise } from "../protocol/types.ts";
import { describeIssues, roundingIssue } from "../schema/standard.ts";
import type { Validation } from "../schema/types.ts";
import type { Call } from "./call.ts";
import type { Entry } from "./catalog.ts";

export function argumentsOf({ request }: Call): JsonObject {
  const args = request.params.arguments ?? {};
  if (!isObject(args)) throw invalidParams("params.arguments must be an object.");
  return args;
}

/** Turns what the handler returned into the method's result. */
type ToResult<T> = (value: unknown, entry: T, call: Call) => MaybePromise<JsonObject>;

export function invoke<T extends Entry>(
  call: Call,
  entry: T,
  given: JsonObject,
  toResult: ToResult<T>,
): MaybePromise<JsonObject> {
  const { params, exact } = call.request;
  const rounded = roundingIssue(params.arguments, (exact as JsonObject)?.arguments);
  const validation: MaybePromise<Validation<unknown>> = rounded ?? entry.input?.validate(given) ?? { value: given };
  return andThen(validation, (checked) => {
    if (checked.issues) throw new ToolError(`Invalid arguments for ${entry.key}:${describeIssues(checked.issues)}`);
    return run(call, entry, checked.value, toResult, 0);
  });
}

function run<T extends Entry>(
  call: Call,
  entry: T,
  args: unknown,
  toResult: ToResult<T>,
  index: number,
): MaybePromise<JsonObject> {
  call.throwIfCancelled();
  const step = entry.steps[index];
  if (!step) return andThen(entry.handler(args, call.context), (value) => toResult(value, entry, call));
  return andThen(
    step(call, entry, args),
    (result) => (result as JsonObject | undefined) ?? run(call, entry, args, toResult, index + 1),
  );
}
