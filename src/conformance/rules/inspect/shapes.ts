// Whether results and params fit the schema of their revision.
import { kindByMethod, listKinds, lists } from "../../../client/lists.ts";
import { at, metaKeys } from "../../../client/message.ts";
import { appsExtension } from "../../shapes/extensions.ts";
import { shapesOf } from "../../shapes/methods.ts";
import { misfits, type Shape } from "../../shapes/notation.ts";
import { modern } from "../../shapes/revisions.ts";
import type { RuleId } from "../catalogue.ts";
import { finalResult, type Inspector, type Reply } from "../model.ts";
import type { Check } from "../tally.ts";
import { type Fields, fields, items, quote, subjectOf } from "../values.ts";

const label = /^[a-z](?:[a-z0-9-]*[a-z0-9])?$/i;
const name = /^(?:[a-z0-9](?:[\w.-]*[a-z0-9])?)?$/i;
const cacheable = new Set([...kindByMethod.keys(), "server/discover", "resources/read"]);

export function isMetaKey(key: string): boolean {
  const slash = key.indexOf("/");
  const labels = slash < 0 ? [] : key.slice(0, slash).split(".");
  return labels.every((part) => label.test(part)) && name.test(key.slice(slash + 1));
}

/** What an entry of each list is called. */
const entryKinds = new Map<unknown, string>(listKinds.map((kind) => [kind, lists[kind].noun])).set("skills", "skill");
const membersWithEntries = [...listKinds, "content", "contents"];

/** Reports every place where a value departs from its shape. A place inside an entry of a list names that entry. */
export function checkShape(check: Check, rule: RuleId, shape: Shape, value: unknown, root: string, what: string): void {
  check(rule, false);
  for (const { path, problem } of misfits(shape, value, root, what)) {
    const [member, index] = path;
    const kind = typeof index === "number" ? entryKinds.get(member) : undefined;
    const subject = kind && subjectOf(kind, items(at(value, member as string))[index as number]);
    // With its name given, an entry needs no index, and entries with the same problem can share a line.
    check(rule, subject ? problem.replace(`[${index as number}]`, "[]") : problem, subject);
  }
}

function checkMeta(holder: unknown, check: Check, subject?: string): void {
  const meta = fields(at(holder, "_meta"));
  for (const key of Object.keys(meta))
    check("meta-key", !isMetaKey(key) && `${quote(key)} is not a valid key.`, subject);
  for (const name of ["tracestate", "baggage"]) {
    const list = meta[name];
    if (list === undefined) continue;
    const isList =
      typeof list === "string" && list.split(",").every((member) => /^(?:[^\s=]+\s*=|$)/.test(member.trim()));
    check("trace-context", !isList && `${name} is ${quote(list)}, not a list of key=value.`);
  }
  const { traceparent } = meta;
  if (traceparent === undefined) return;
  const isValid =
    typeof traceparent === "string" && /^[\da-f]{2}-[\da-f]{32}-[\da-f]{16}-[\da-f]{2}(?:$|-)/.test(traceparent);
  check("trace-context", !isValid && `traceparent is ${quote(traceparent)}.`);
}

export function checkCacheHints(method: string, { ttlMs, cacheScope }: Fields, check: Check): void {
  const isTime = Number.isInteger(ttlMs) && Number(ttlMs) >= 0;
  check("cache-hints", !isTime && `The ttlMs of ${method} is ${quote(ttlMs)}.`);
  const isScope = cacheScope === "public" || cacheScope === "private";
  check("cache-hints", !isScope && `The cacheScope of ${method} is ${quote(cacheScope)}.`);
}

/** Judges `resultType` and the cache hints. Returns the result with those mended, so no fault is reported twice. */
function checkModernResult(reply: Reply, result: Fields): Fields {
  const { call, check } = reply;
  const { resultType } = result;
  const isKnown = ["complete", "input_required", "task"].includes(resultType as string);
  const extensions = Object.keys(fields(at(call.meta, metaKeys.clientCapabilities, "extensions")));
  const mayBeExtension = typeof resultType === "string" && extensions.some((name) => name !== appsExtension);
  check("result-type", !isKnown && !mayBeExtension && `The resultType of ${call.method} is ${quote(resultType)}.`);
  check("server-info", !at(result, "_meta", metaKeys.serverInfo) && "A result does not name the server.");
  if (!cacheable.has(call.method) || !finalResult(reply)) return { ...result, resultType: "" };
  checkCacheHints(call.method, result, check);
  return { ...result, resultType: "", ttlMs: 0, cacheScope: "private" };
}

export const inspectShapes: Inspector = {
  reply(reply) {
    const { call, revision, result, error, check } = reply;
    if (!revision) return;
    const shapes = shapesOf(revision);
    const data = error && shapes.errorData.get(quote(error.code));
    if (data) checkShape(check, "error-data", data, error.data, "data", `Error ${error.code}`);
    if (!result || call.fault) return;
    checkMeta(result, check);
    const signature = shapes.requests.client.get(call.method);
    for (const list of signature ? membersWithEntries : [])
      for (const item of items(result[list])) {
        const kind = entryKinds.get(list);
        if (at(item, "_meta")) checkMeta(item, check, kind && subjectOf(kind, item));
      }

    const value = revision === modern ? checkModernResult(reply, result) : result;
    const standIn = result.resultType === "input_required" ? shapes.inputRequired : shapes.taskCreated;
    const isForeign = revision === modern && typeof result.resultType === "string" && result.resultType !== "complete";
    const shape = finalResult(reply) ? !isForeign && signature?.result : standIn;
    if (shape) checkShape(check, "result-shape", shape, value, "result", call.method);
  },

  notice({ revision, method, id, params, rawParams, check }) {
    checkMeta(params, check);
    if (!revision) return;
    const { requests, notifications } = shapesOf(revision);
    const shape = id === undefined ? notifications.server.get(method) : requests.server.get(method)?.params;
    if (shape) checkShape(check, "params-shape", shape, rawParams, "params", method);
  },
};
