// From what a method returned or threw, to the text of its reply:
//
//   {"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"5"}]}}
//   {"jsonrpc":"2.0","id":1,"error":{"code":-32602,"message":"Unknown tool: ad"}}
//
// On the way a result is fitted to the request's revision, and checked against the limits on size and memory.
import { INTERNAL_ERROR, invalidParams, isRpcError, isToolError, RpcError, ToolError } from "../protocol/errors.ts";
import { exceedsBytes, isObject, toJson } from "../protocol/json.ts";
import { attempt } from "../protocol/maybe.ts";
import { errorText, resultText } from "../protocol/messages.ts";
import { SERVER_INFO_KEY } from "../protocol/meta.ts";
import type { JsonObject } from "../protocol/types.ts";
import { LASTING, NEGLIGIBLE, OVERDRAFT } from "./budget.ts";
import type { Call } from "./call.ts";
import type { Method } from "./method.ts";

/** The JSON of each shared result, by method and revision. */
const sharedJson = new WeakMap<JsonObject, Record<string, string>>();
/** The `_meta` member of a modern result that has none of its own, by the server's options. */
const serverInfoJson = new WeakMap<object, string>();

/**
 * Marks a result as the same for every caller who gets it. It is frozen, serialised only once for each revision, and
 * gets the server's `cacheScope`. Any other result may have been built for one caller, so it is private by default.
 */
export function share(result: JsonObject): JsonObject {
  sharedJson.set(result, {});
  return Object.freeze(result);
}

export function isShared(result: JsonObject): boolean {
  return sharedJson.has(result);
}

function withCacheHints({ services, revision }: Call, result: JsonObject, mayBePublic: boolean): JsonObject {
  const { cache } = services.options;
  const { ttlMs = cache?.ttlMs, cacheScope = mayBePublic && cache?.cacheScope, ...rest } = result as typeof cache & {};
  if (!revision.has("cache hints")) return rest;
  return {
    ...rest,
    ttlMs: ttlMs && ttlMs > 0 ? Math.floor(Math.min(ttlMs, 2 ** 52)) : 0,
    cacheScope: cacheScope || "private",
  };
}

/** 2026-07-28 basic: every result names the server. */
function metaOf({ services: { options }, revision }: Call, meta?: object): unknown {
  return revision.modern ? { [SERVER_INFO_KEY]: { name: options.name, version: options.version }, ...meta } : meta;
}

function resultJson(call: Call, given: JsonObject, method?: Method): string {
  if (!isObject(given)) throw new TypeError("A result must be an object.");
  const { options } = call.services;
  // A handler may pass on what a modern server returned, which has a type already.
  let result: JsonObject | string = given.resultType === "complete" ? { ...given, resultType: undefined } : given;
  // A result of another type, such as "input_required", is not the method's usual one.
  const isComplete = !result.resultType;
  if (isComplete && method?.shape) result = method.shape(result as never, call.revision);
  let { _meta } = given;
  // From here on, the result is the JSON of its members, so that more can be added without a copy.
  if (typeof result !== "string") {
    if (isComplete && method?.cacheable)
      result = withCacheHints(call, result, isShared(given) && !method.scopes?.length);
    ({ _meta } = result);
    result = toJson(_meta ? { ...result, _meta: metaOf(call, _meta) } : result);
    // A Date is an object too, but its JSON is not.
    if (result[0] !== "{") throw new TypeError("A result must be an object.");
    result = result.slice(1, -1);
  } else if (_meta) result += `,"_meta":${toJson(metaOf(call, _meta))}`;
  if (call.revision.modern) {
    if (isComplete) result += `${result && ","}"resultType":"complete"`;
    if (!serverInfoJson.has(options)) serverInfoJson.set(options, `,"_meta":${toJson(metaOf(call))}`);
    if (!_meta) result += serverInfoJson.get(options);
  }
  return `{${result}}`;
}

export function encodeResult(call: Call, result: JsonObject, method?: Method): string {
  const { request, revision, services } = call;
  const known = method?.cacheable ? sharedJson.get(result) : undefined;
  const key = known ? request.method + revision.version : "";
  const json = known?.[key] ?? resultJson(call, result, method);
  if (known) known[key] = json;
  const text = resultText(request.idJson, json);
  const limit = services.options.maxResultBytes;
  // V8 joins a string's pieces when it is first searched. By measuring the whole reply, a large one is copied only once.
  if (!exceedsBytes(text, limit + text.length - json.length)) return text;
  throw new ToolError(`The result is over the limit of ${limit / 2 ** 20} MiB. Ask for less at a time.`);
}

export function succeed(call: Call, method: Method, result: JsonObject): void {
  call.settle();
  if (!call.open && !call.background) return;
  let text: string;
  try {
    text = encodeResult(call, result, method);
    // How large a reply will be is known only now, so a flood of small requests for large results is stopped here.
    const spare = call.open ? OVERDRAFT : LASTING;
    if (text.length > NEGLIGIBLE && !call.services.budget.fits(call.channel.caller.id, text.length, spare)) {
      throw new ToolError("The call ran, but its result does not fit in memory.");
    }
  } catch (error) {
    return fail(call, method, error);
  }
  call.finish(text);
}

export function fail(call: Call, method: Pick<Method, "failure">, thrown: unknown): void {
  call.settle();
  const { services, open } = call;
  const isExpected = isRpcError(thrown) || isToolError(thrown);
  // After a cancellation, an exception is just how the handler stops.
  if (!open && (!call.background || (call.cancelled && !isExpected))) return;
  const message = isExpected ? thrown.message.slice(0, services.options.maxResultBytes / 8) : services.report(thrown);
  const failure = (isExpected ? isToolError(thrown) : open) && method.failure;
  const error = isRpcError(thrown)
    ? thrown
    : isExpected
      ? invalidParams(message)
      : new RpcError(INTERNAL_ERROR, message);
  attempt(
    () => (failure ? encodeResult(call, failure(message)) : errorText(call.request.idJson, error, call.revision)),
    (text) => call.finish(text, failure ? undefined : error),
    // The error's data could not be serialised, or the method's `failure` has itself failed.
    (cause) => fail(call, failure ? {} : method, cause),
  );
}
