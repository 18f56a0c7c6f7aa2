// Registering a tool, a resource or a prompt. The kernel does what the three have in common, and each feature's
// `onDefine` adds its part. All that can be checked or converted is done here, once, so that calls need not.
import { isObject } from "../protocol/json.ts";
import { checkOptions } from "../protocol/options.ts";
import type { Entry } from "./catalog.ts";
import type { Feature, Kernel } from "./feature.ts";
import type { Registration } from "./types.ts";

const COMMON_FIELDS = ["title", "description", "icons", "_meta", "input", "scopes", "offered"];

export function applyFeature({ onDefine, beforeHandler, fields }: Feature, entry: Entry): void {
  onDefine?.(entry);
  const isUsed = !fields || fields[entry.kind]?.some((field) => entry.definition[field] !== undefined);
  if (beforeHandler && isUsed) entry.steps.push(beforeHandler);
}

function createEntry(kernel: Kernel, kind: string, key: string, given: unknown, handler: unknown): Entry {
  if (typeof key !== "string" || !isObject(given) || typeof handler !== "function") {
    throw new TypeError("Pass a name or URI, a definition and a handler.");
  }
  // A misspelt `scopes`, `confirm` or `input` would otherwise leave the handler unguarded.
  const known = COMMON_FIELDS.concat(...kernel.features.map(({ fields }) => fields?.[kind] ?? []));
  checkOptions("A definition", given, known.join(" "));
  const definition: Entry["definition"] = { ...given };
  const { title, description, icons, _meta, input, scopes } = definition;
  if (!Array.isArray(scopes ?? [])) throw new TypeError("scopes must be an array.");
  if (!scopes?.length) definition.scopes = undefined;
  return {
    kind,
    key,
    definition,
    handler: handler as Entry["handler"],
    input: input && kernel.readSchema(input, "input"),
    listing: { name: key, title, description, icons, _meta },
    steps: [],
  };
}

/** `changed` is called after each change to the catalog. */
export function define(
  kernel: Kernel,
  changed: () => void,
  ...[kind, key, definition, handler]: Parameters<Kernel["define"]>
): Registration {
  const { entries, derived } = kernel.catalog(kind);
  let entry: Entry;

  function change(isAdded: boolean): void {
    for (const feature of kernel.features) feature.onChange?.(entry, isAdded);
    if (isAdded) entries.set(key, entry);
    else entries.delete(key);
    derived.clear();
    changed();
  }

  try {
    entry = createEntry(kernel, kind, key, definition, handler);
    if (entries.has(key)) throw new Error("The name is taken.");
    for (const feature of kernel.features) applyFeature(feature, entry);
    change(true);
  } catch (cause) {
    throw new Error(`Cannot add ${key} to the ${kind}. ${(cause as Error).message}`, { cause });
  }
  return { remove: () => entries.get(key) === entry && change(false) };
}
