// server/resources: data that a client reads by its URI. A template, such as notes://{id}, stands for many.
import type { Call } from "../../kernel/call.ts";
import type { Feature, Kernel } from "../../kernel/feature.ts";
import { invoke } from "../../kernel/invoke.ts";
import type { Context } from "../../kernel/types.ts";
import { invalidParams } from "../../protocol/errors.ts";
import { shapeResourceResult } from "../../protocol/shape.ts";
import type { Annotated, CacheHints, JsonObject, MaybePromise, Resource } from "../../protocol/types.ts";
import { toBase64 } from "../../support/host.ts";
import { fromText } from "../from-text.ts";
import { listMethod, listResult, registeredList } from "../lists.ts";
import { findResource, matchResource, notFound, type ResourceEntry } from "./match.ts";
import { parseUriTemplate } from "./uri-template.ts";

export interface ResourceFields extends Annotated {
  /** Defaults to the URI. */
  name?: string;
  mimeType?: string;
  size?: number;
  /** A handler can see who calls, so what it returns is private unless this says otherwise. */
  cache?: CacheHints;
  /** For a template: the resources that `resources/list` shows for it. */
  list?: (context: Context) => MaybePromise<readonly Resource[]>;
}

function toResourceResult(value: unknown, { definition }: ResourceEntry, call: Call): JsonObject {
  const { mimeType, cache, scopes, offered, ask, _meta } = definition;
  const { uri } = call.request.params;
  let result = value as JsonObject | undefined;
  if (typeof value === "string") result = { contents: [{ uri, mimeType, _meta, text: value }] };
  if (value instanceof Uint8Array) result = { contents: [{ uri, mimeType, _meta, blob: toBase64(value) }] };
  // 2026-07-28 server/resources: empty contents never stand for a missing resource.
  if (!result || (result.contents as unknown[] | undefined)?.length === 0) throw notFound(call);
  result = { ...(cache as CacheHints), ...result };
  // server/utilities/caching: what not everyone may read is private, and what depends on answers is not cached.
  if (scopes || offered || ask) result.cacheScope = "private";
  if (ask) result.ttlMs = 0;
  return result;
}

const hasDotSegment = (value: string | string[]): boolean =>
  Array.isArray(value) ? value.some(hasDotSegment) : /(^|[/\\])\.\.?([/\\]|$)/.test(value);

export function resources(kernel: Kernel): Feature {
  const catalog = kernel.catalog<ResourceEntry>("resources");

  function listResources(context: Context): MaybePromise<JsonObject> {
    if (!catalog.any("list")) return registeredList(catalog, "resources", context, ({ listing }) => listing.uri);
    const visible = catalog.deriveFor(context, "visible", (entries) => entries);
    let isPrivate = false;
    // As an async function, a `list` that throws cannot leave the rejection of an earlier one unhandled.
    const lists = visible.map(async ({ template, definition, listing }) => {
      const { list, cache } = definition as ResourceFields;
      if (!template) return [Object.freeze(listing)];
      if (list && cache?.cacheScope !== "public") isPrivate = true;
      const listed = (await list?.(context)) ?? [];
      if (Array.isArray(listed) && listed.every((resource) => typeof resource?.uri === "string")) return listed;
      throw new TypeError("list must return an array of resources, each with a uri.");
    });
    // Only a shared result can be public.
    return Promise.all(lists).then((all) =>
      isPrivate ? { resources: all.flat() } : listResult(catalog, "resources", all.flat()),
    );
  }

  return {
    members: { resource: (...args: [string, object, unknown]) => kernel.define("resources", ...args) },
    fields: { resources: ["name", "mimeType", "size", "annotations", "cache", "list"] },
    onDefine(resource: ResourceEntry) {
      const { kind, key: uri, definition } = resource;
      if (kind !== "resources") return;
      if (!/^[a-z][a-z\d+.-]*:[^\0- "<>\\^`|\x7f-\uffff]*$/i.test(uri)) {
        throw new Error("A resource's URI has a scheme, and is percent-encoded, as in notes://my%20day.");
      }
      const { name = uri, mimeType, size, annotations } = definition;
      const template = /[{}]/.test(uri) ? parseUriTemplate(uri) : undefined;
      resource.template = template;
      resource.argumentNames = template?.names ?? [];
      resource.listing = {
        ...(template ? { uriTemplate: uri } : { uri, size }),
        ...resource.listing,
        name,
        mimeType,
        annotations,
      };
    },
    advertise(capabilities) {
      if (catalog.entries.size) capabilities.resources = {};
    },
    methods: {
      "resources/list": listMethod(kernel, "resources", "resources", listResources),
      "resources/templates/list": listMethod(kernel, "resources", "resourceTemplates", (context) =>
        registeredList(catalog, "resourceTemplates", context, ({ listing }) => listing.uriTemplate),
      ),
      "resources/read": {
        capability: "resources",
        nameParam: "uri",
        cacheable: true,
        target: ({ uri }) => matchResource(catalog, uri),
        handle(_, call) {
          const { entry, args } = findResource(catalog, call);
          // Values are percent-decoded and often end up in a path, where a dot segment would climb out of its folder.
          if (Object.values(args).some(hasDotSegment)) {
            throw invalidParams('A URI\'s variables cannot hold the path segments "." and "..".');
          }
          return invoke(call, entry, fromText(args, entry.input), toResourceResult);
        },
        shape: shapeResourceResult,
      },
    },
  };
}
