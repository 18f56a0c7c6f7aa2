import { clip, INVALID_PARAMS, invalidParams, LEGACY_RESOURCE_NOT_FOUND, RpcError } from "../protocol/errors.ts";
import { shapeResourceResult } from "../protocol/shape.ts";
import type { JsonObject, MaybePromise } from "../protocol/types.ts";
import { parseUriTemplate, type UriTemplate } from "../protocol/uri-template.ts";
import type { ResourceDefinition } from "./api.ts";
import type { Call } from "./call.ts";
import { completersFor } from "./completion.ts";
import type { Engine, Method } from "./engine.ts";
import { fromText } from "./from-text.ts";
import { toBase64 } from "./host.ts";
import { baseEntry, invoke } from "./invoke.ts";
import { listMethod, type Pages, paginate, registeredPages } from "./lists.ts";
import { type Entry, requireScopes } from "./registry.ts";
import type { Match } from "./resource-index.ts";

const MAX_URI_LENGTH = 65_536;

type Definition = ResourceDefinition<unknown, unknown>;

export interface ResourceEntry extends Entry, Pick<Definition, "mimeType" | "cache" | "list"> {
  template: UriTemplate | undefined;
}

export function resourceEntry(uri: string, definition: Definition, handler: Entry["handler"]): ResourceEntry {
  const entry = baseEntry(uri, definition, handler, "name mimeType size annotations cache list complete subscribe");
  if (!/^[a-z][a-z\d+.-]*:[^\0- "<>\\^`|\x7f-\uffff]*$/i.test(uri)) {
    throw new Error("A resource's URI has a scheme, and is percent-encoded, as in notes://my%20day.");
  }
  const { name = uri, mimeType, size, annotations, cache, list, complete, subscribe } = definition;
  const template = /[{}]/.test(uri) ? parseUriTemplate(uri) : undefined;
  const address = template ? { uriTemplate: uri } : { uri, size };
  const listing = { ...address, ...entry.listing, name, mimeType, annotations };
  const completers = completersFor(entry, template?.names ?? [], complete);
  return { ...entry, listing, template, mimeType, cache, list, completers, subscribable: subscribe };
}

export function matchResource(engine: Engine, uri: unknown): Match | undefined {
  if (typeof uri !== "string" || uri.length > MAX_URI_LENGTH) {
    throw invalidParams(`A URI must be a string of at most ${MAX_URI_LENGTH} characters.`);
  }
  const entry = engine.resources.get(uri);
  return entry && !entry.template ? { entry, variables: {} } : engine.resourceIndex.match(uri);
}

function notFound({ params, revision }: Call): RpcError {
  const code = revision.has("error -32002") ? LEGACY_RESOURCE_NOT_FOUND : INVALID_PARAMS;
  return new RpcError(code, `Resource not found: ${clip(params.uri as string)}`, { uri: params.uri });
}

/** The resource that a request names, if its caller may use it. */
export function findResource(call: Call): Match {
  const match = matchResource(call.engine, call.params.uri);
  if (!match) throw notFound(call);
  requireScopes(call.caller, match.entry);
  return match;
}

function toResourceResult(value: unknown, { mimeType, cache, scopes, ask }: ResourceEntry, call: Call): JsonObject {
  const { uri } = call.params;
  let result = value as JsonObject | undefined;
  if (typeof value === "string") result = { contents: [{ uri, mimeType, text: value }] };
  if (value instanceof Uint8Array) result = { contents: [{ uri, mimeType, blob: toBase64(value) }] };
  // 2026-07-28 server/resources: empty contents never stand for a missing resource.
  if (!result || (result.contents as unknown[] | undefined)?.length === 0) throw notFound(call);
  // server/utilities/caching: what depends on the caller is private, and what depends on answers is not cached.
  return { ...cache, ...result, ...((scopes || ask) && { cacheScope: "private" }), ...(ask && { ttlMs: 0 }) };
}

const isTemplate = (entry: Entry): boolean => "uriTemplate" in entry.listing;

function resourcePages(call: Call): MaybePromise<Pages> {
  const { resources } = call.engine;
  if (!resources.any("list")) return registeredPages(call, "resources", "resources", (entry) => !isTemplate(entry));
  const visible = resources.deriveFor(call.caller, "visible", (entries) => entries);
  // As an async function, a `list` that throws cannot leave the rejection of an earlier one unhandled.
  const lists = visible.map(async ({ template, list, listing }) => (template ? (list?.(call) ?? []) : [listing]));
  return Promise.all(lists).then((listings) => paginate(call, "resources", "resources", listings.flat()));
}

export const resourceMethods: Record<string, Method> = {
  "resources/list": listMethod("resources", "resources", resourcePages),
  "resources/templates/list": listMethod("resources", "resourceTemplates", (call) =>
    registeredPages(call, "resources", "resourceTemplates", isTemplate),
  ),
  "resources/read": {
    capability: "resources",
    nameParam: "uri",
    cacheable: true,
    handle(call) {
      const { entry, variables } = findResource(call);
      // 2026-07-28 server/resources: a file path must not climb out of its folder.
      if (/^file:/i.test(entry.key) && /(^|[/\\])\.\.([/\\]|$)/.test(Object.values(variables).flat().join("/"))) {
        throw invalidParams('A file URI cannot hold "..".');
      }
      return invoke(call, entry, fromText(variables, entry.input), toResourceResult);
    },
    shape: shapeResourceResult,
  },
};
