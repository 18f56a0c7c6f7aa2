// Capabilities against what is served, and paging.
import { kindByMethod, lists } from "../../../client/lists.ts";
import { at, stringAt } from "../../../client/message.ts";
import { shapesOf } from "../../shapes/methods.ts";
import type { RuleId } from "../catalogue.ts";
import { finalResult, type Inspector, perScope, type Reply, unlessRefused } from "../model.ts";
import { describeError, type Fields, fields, items, namesNothing, quote, Recent } from "../values.ts";

/** The capability that promises each method. */
const promisedBy = new Map<string, string[]>([
  ...Object.values(lists).map(({ method, capability }): [string, string[]] => [method, [capability]]),
  ["resources/subscribe", ["resources", "subscribe"]],
  ["completion/complete", ["completions"]],
  ["logging/setLevel", ["logging"]],
  ["tasks/list", ["tasks", "list"]],
]);

function checkDeclared({ call: { method, scope }, result, check }: Reply): void {
  const kind = kindByMethod.get(method);
  const capability = kind ? lists[kind].capability : method === "completion/complete" && "completions";
  const entries = kind ? at(result, kind) : at(result, "completion", "values");
  // Only a result with something in it shows that the server has the feature.
  if (!scope.server || !capability || items(entries).length === 0) return;
  const rule: RuleId = `${capability}-declared`;
  check(rule, !scope.server[capability] && `${method} returned entries, but ${capability} is not declared.`);
}

/** `nextCursor` is the cursor that the server last gave for this list. */
function checkServed({ call, revision, error, sound, check }: Reply, nextCursor: unknown): void {
  const { method, params, rawParams, scope, isModern } = call;
  const promise = promisedBy.get(method);
  if (!promise || !sound || !revision || !at(scope.server, ...promise)) return;
  // A server may refuse bad params, a cursor that is not its own, and anything until the handshake is complete.
  const isValid = shapesOf(revision).requests.client.get(method)?.params.safeParse(rawParams).success;
  if (!isValid || (params.cursor ?? nextCursor) !== nextCursor || !(isModern || scope.initialized)) return;
  const isMissing = error?.code === -32601;
  // A server with resources need not have templates, though clients show the error.
  const isList = kindByMethod.has(method) && !(isMissing && method === "resources/templates/list");
  // Other methods take a name, which may be what was wrong.
  const isBroken = isList ? error && error.code !== -32021 : isMissing;
  const problem = isBroken && `${promise.join(".")} is declared, but ${method} got ${describeError(error)}.`;
  check(isList ? "list-served" : "capability-served", problem);
}

/** Whether the list in a page is there, and every entry of it has a name. */
export function isWholePage(entries: unknown): boolean {
  return Array.isArray(entries) && entries.every((entry) => stringAt(entry, "name") !== undefined);
}

/** One pass through a list. */
interface Walk {
  next: unknown;
  cacheScope: unknown;
  cursors: Recent<unknown, true>;
  /** A page had no list, or an entry without a name, so the pass does not show what is absent. */
  isDamaged?: true;
}

export function inspectLists(): Inspector {
  const walksOf = perScope(() => new Map<string, Walk>());

  function followPage({ call: { method, params, scope }, check }: Reply, result: Fields): void {
    const walks = walksOf(scope);
    const definitions = method === "tools/list" ? scope.tools : method === "prompts/list" ? scope.prompts : undefined;
    const { cursor } = params;
    const entries = result[kindByMethod.get(method) as string];
    if (cursor === undefined) {
      walks.set(method, { next: undefined, cacheScope: result.cacheScope, cursors: new Recent() });
      if (Array.isArray(entries)) definitions?.clear();
      scope.listed.delete(method);
    }
    const walk = walks.get(method);
    if (!walk || walk.next !== cursor) return;
    if (cursor !== undefined) {
      walk.cursors.set(cursor, true);
      const loops = walk.cursors.has(result.nextCursor);
      check("cursor-advances", loops && `${method} returned the cursor ${quote(result.nextCursor)} again.`);
      check(
        "cache-scope-pages",
        result.cacheScope !== walk.cacheScope &&
          `${method} began as ${quote(walk.cacheScope)} and went on as ${quote(result.cacheScope)}.`,
      );
    }
    if (!isWholePage(entries)) walk.isDamaged = true;
    for (const item of definitions ? items(entries) : []) {
      const name = stringAt(item, "name");
      if (name === undefined) continue;
      if (definitions === scope.tools)
        check("tool-name-unique", scope.tools.has(name) && `Two tools are named ${quote(name)}.`);
      definitions?.set(name, fields(item));
    }
    walk.next = result.nextCursor;
    if (walk.next === undefined && !walk.isDamaged && !definitions?.forgot) scope.listed.add(method);
  }

  return {
    reply(reply) {
      const { call, error, sound, check } = reply;
      checkDeclared(reply);
      if (promisedBy.has(call.method)) checkServed(reply, walksOf(call.scope).get(call.method)?.next);
      if (!kindByMethod.has(call.method)) return;
      const { cursor } = call.params;
      if (sound && error?.code !== -32601 && (namesNothing(cursor) || (cursor !== undefined && error?.code === -32602)))
        check("cursor-invalid", unlessRefused(reply, `${call.method} with an invalid cursor`, -32602));
      const result = finalResult(reply);
      if (result) followPage(reply, result);
    },

    notice({ method, scope }) {
      const changed = (["tools", "prompts"] as const).find((kind) => method === `notifications/${kind}/list_changed`);
      if (!changed) return;
      scope[changed].clear();
      scope.listed.delete(`${changed}/list`);
      walksOf(scope).delete(`${changed}/list`);
    },
  };
}
