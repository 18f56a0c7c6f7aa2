// A client learns once what a server offers, but the next save may add its first prompt. So a watched server always
// claims all three lists and says that they change, whatever the present version says of itself.
import { kindByMethod } from "../../client/lists.ts";
import { at, declaredRevision, metaKeys } from "../../client/message.ts";
import { METHOD_NOT_FOUND } from "../../protocol/errors.ts";
import type { JsonObject } from "../../protocol/types.ts";

const KINDS = ["tools", "resources", "prompts"];

export const LISTEN = "subscriptions/listen";
export const ACKNOWLEDGED = "notifications/subscriptions/acknowledged";

const isHandshake = ({ method }: JsonObject): boolean => method === "initialize" || method === "server/discover";

export const mayAmend = (request: JsonObject): boolean => isHandshake(request) || kindByMethod.has(request.method);

/** What the client gets in place of the server's response, if that is anything else. */
export function amendResponse(request: JsonObject, response: JsonObject): JsonObject | undefined {
  const capabilities = isHandshake(request) && (at(response, "result", "capabilities") as JsonObject | undefined);
  if (capabilities) {
    for (const kind of KINDS) capabilities[kind] = { ...(capabilities[kind] as object), listChanged: true };
    return response;
  }
  const member = kindByMethod.get(request.method);
  if (!member || at(response, "error", "code") !== METHOD_NOT_FOUND) return undefined;
  const modern = declaredRevision(request) && { resultType: "complete", ttlMs: 0, cacheScope: "private" };
  return { jsonrpc: "2.0", id: response.id, result: { [member]: [], ...modern } };
}

const kindsWantedBy = (listen: JsonObject): string[] =>
  KINDS.filter((kind) => at(listen, "params", "notifications", `${kind}ListChanged`) === true);

/** Adds the lists that the server left out of its acknowledgement of a `subscriptions/listen`. */
export function amendAcknowledgement(listen: JsonObject, acknowledgement: JsonObject): JsonObject {
  const agreed = at(acknowledgement, "params", "notifications") as JsonObject;
  for (const kind of kindsWantedBy(listen)) agreed[`${kind}ListChanged`] = true;
  return acknowledgement;
}

/** The notifications that follow a reload: for one `subscriptions/listen`, or else for a legacy session. */
export function listsChanged(listen?: JsonObject): JsonObject[] {
  const params = listen && { _meta: { [metaKeys.subscriptionId]: listen.id } };
  const kinds = listen ? kindsWantedBy(listen) : KINDS;
  return kinds.map((kind) => ({ jsonrpc: "2.0", method: `notifications/${kind}/list_changed`, params }));
}

/** The response that ends a `subscriptions/listen` in good order. */
export function listenEnded({ id }: JsonObject): JsonObject {
  return { jsonrpc: "2.0", id, result: { resultType: "complete", _meta: { [metaKeys.subscriptionId]: id } } };
}

export const STOPPED = { code: -32603, message: "The server has stopped. It starts again when a file is saved." };
