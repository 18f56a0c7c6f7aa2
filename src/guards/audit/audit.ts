import {
  type Call,
  type Caller,
  type Entry,
  type Feature,
  type JsonObject,
  type Kernel,
  type MaybePromise,
  RpcError,
  type Server,
} from "../../index.ts";
import { INTERNAL_ERROR, isRpcError, OVERLOADED } from "../../protocol/errors.ts";
import { toJson } from "../../protocol/json.ts";
import { isPromise } from "../../protocol/maybe.ts";
import { checkOptions } from "../../protocol/options.ts";
import { uniqueId } from "../../support/host.ts";
import { isoTime } from "../../support/iso-time.ts";
import { PRIORITY, retryLater } from "../shared.ts";
import { fileSink } from "./file.ts";
import { type AuditSink, Journal, RETRY_MS } from "./journal.ts";
import { describe, loggable } from "./summary.ts";

export type AuditOptions = { file: string } | { sink: AuditSink };

/** One line of the log. Within a version, members are only ever added. */
export interface AuditLine {
  v: 1;
  /** When the call arrived. */
  time: string;
  caller: string | null;
  method: string | null;
  name?: string;
  arguments?: unknown;
  /** A tool that may change something has a "started" line before it runs, and another line when it ends. */
  outcome: "started" | "ok" | "input_required" | "error" | "refused" | "timeout" | "cancelled";
  /** The JSON-RPC error code, or the HTTP status of a request that was turned away unread. */
  code?: number;
  durationMs: number;
  traceId: string | null;
  /** The same on the two lines of one call. */
  call?: string;
  /** How many refusals this line stands for, when there were too many to keep while the log was down. */
  count?: number;
}

export interface AuditLog {
  /** False while calls are being refused because the log cannot be written. */
  readonly writable: boolean;
}

function traceIdIn(traceparent: unknown): string | null {
  return (typeof traceparent === "string" && /^[\da-f]{2}-([\da-f]{32})-/.exec(traceparent)?.[1]) || null;
}

function outcomeOfError(error: unknown): AuditLine["outcome"] {
  if ((error as Error | undefined)?.name === "TimeoutError") return "timeout";
  return isRpcError(error) && error.code !== INTERNAL_ERROR ? "refused" : "error";
}

function outcomeOfResult({ isError, resultType }: JsonObject): AuditLine["outcome"] {
  if (isError === true) return "error";
  return resultType === "input_required" ? resultType : "ok";
}

/**
 * Writes a JSON line for each request. A reply leaves only once its line is written.
 *
 * @example
 * const log = audit(server, { file: "audit.jsonl" });
 * await serveHttp(server, { healthy: () => log.writable });
 */
export function audit(server: Server, options: AuditOptions): AuditLog {
  checkOptions("audit", options, "file sink");
  const sink = "sink" in options ? options.sink : fileSink(options.file, console.error);
  if (typeof sink !== "function") throw new TypeError("audit needs a file, or a sink that is a function.");
  let log!: AuditLog;
  server.extend((kernel) => {
    const made = createAudit(kernel, sink);
    log = made.log;
    return made.feature;
  });
  return log;
}

/** What is known of a call when it arrives. Its JSON is made once, though the call may have two lines. */
interface Opening {
  /** The members up to the arguments, without the closing brace. */
  json: string;
  traceId: string | null;
  /** Any members that go last, each after its comma. */
  more: string;
}

function lineOf(
  { json, traceId, more }: Opening,
  outcome: AuditLine["outcome"],
  code?: number,
  durationMs = 0,
): string {
  const codeMember = code === undefined ? "" : `,"code":${toJson(code)}`;
  const trace = traceId && `"${traceId}"`;
  return `${json},"outcome":"${outcome}"${codeMember},"durationMs":${durationMs},"traceId":${trace}${more}}`;
}

function createAudit(kernel: Kernel, sink: AuditSink): { feature: Feature; log: AuditLog } {
  /** Made before the handler runs, which could change the arguments. */
  function begin(caller?: Caller, method?: string, params: JsonObject = {}, traceparent?: unknown): Opening {
    const about = describe(kernel, method ?? "", params);
    const json = toJson({
      v: 1,
      time: isoTime(Date.now()),
      caller: caller?.id ?? null,
      method: method === undefined ? null : kernel.methods.has(method) ? method : loggable(method),
      name: about.name,
      arguments: about.arguments,
    } satisfies Partial<AuditLine>);
    return { json: json.slice(0, -1), traceId: traceIdIn(traceparent), more: "" };
  }

  const describeGap = (count: number): string =>
    lineOf({ ...begin(), more: `,"count":${count}` }, "refused", OVERLOADED);
  const journal = new Journal(sink, kernel.report, describeGap);

  const onRefusal: Feature["onRefusal"] = (error, caller, request) => {
    const opening = begin(caller, request?.method, request?.params, request?.meta?.traceparent);
    journal.addRefusal(lineOf(opening, "refused", caller ? error.code : error.status));
  };

  // The opening is kept on the call itself, which costs much less than a map of all calls.
  const openingKey = Symbol("audit");
  type AuditedCall = Call & { [openingKey]?: Opening };
  let callPrefix: string | undefined;
  let callCount = 0;

  /** If the process dies while a tool is running, this line is all that shows that it may have had its effect. */
  function beforeHandler(call: AuditedCall, { kind, definition }: Entry): Promise<undefined> | undefined {
    const opening = call[openingKey];
    if (!opening || kind !== "tools" || (definition.annotations as JsonObject)?.readOnlyHint === true) return undefined;
    callPrefix ??= uniqueId().slice(-12);
    opening.more = `,"call":"${callPrefix}-${++callCount}"`;
    return journal
      .add(lineOf(opening, "started"))
      .then((isWritten) => (isWritten ? undefined : Promise.reject(notRun())));
  }

  function around(call: AuditedCall, next: () => MaybePromise<JsonObject>): MaybePromise<JsonObject> {
    const { context } = call;
    const opening = begin(context.caller, context.method, context.params, context.trace.traceparent);
    if (!journal.writable) {
      journal.addRefusal(lineOf(opening, "refused", OVERLOADED));
      throw notRun();
    }
    call[openingKey] = opening;
    const started = performance.now();
    let written: Promise<boolean> | undefined;
    const record = (outcome: AuditLine["outcome"], error?: unknown): Promise<boolean> => {
      if (written) return written;
      const durationMs = Math.round((performance.now() - started) * 10) / 10;
      written = journal.add(lineOf(opening, outcome, isRpcError(error) ? error.code : undefined, durationMs));
      return written;
    };
    const release = (result: JsonObject): Promise<JsonObject> =>
      record(outcomeOfResult(Object(result))).then((done) => (done ? result : Promise.reject(withheld())));
    const rethrow = (error: unknown): Promise<never> =>
      record(outcomeOfError(error), error).then(() => Promise.reject(error));
    let result: MaybePromise<JsonObject>;
    try {
      result = next();
    } catch (error) {
      return rethrow(error);
    }
    if (!isPromise(result)) return release(result);
    // A handler that ignores its signal may never return.
    call.on("abort", () =>
      record((call.reason as Error | undefined)?.name === "TimeoutError" ? "timeout" : "cancelled"),
    );
    return result.then(release, rethrow);
  }

  return {
    feature: { priority: PRIORITY.audit, around, beforeHandler, onRefusal, close: () => journal.close() },
    log: {
      get writable() {
        return journal.writable;
      },
    },
  };
}

function notRun(): RpcError {
  return retryLater(503, "The audit log cannot be written, so the call was not run.", RETRY_MS);
}

function withheld(): RpcError {
  const message = "The call ran, but its result is withheld, as the audit log cannot be written.";
  return new RpcError(INTERNAL_ERROR, `${message} Check what it did before repeating it.`);
}
