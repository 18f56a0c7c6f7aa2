// The four lists that a server may have, each under the member of the result that holds its entries.

/** `noun` is what one entry is called, and `key` is the member that identifies it. */
export const lists = {
  tools: { method: "tools/list", capability: "tools", noun: "tool", key: "name" },
  prompts: { method: "prompts/list", capability: "prompts", noun: "prompt", key: "name" },
  resources: { method: "resources/list", capability: "resources", noun: "resource", key: "uri" },
  resourceTemplates: {
    method: "resources/templates/list",
    capability: "resources",
    noun: "template",
    key: "uriTemplate",
  },
} as const;

export type ListKind = keyof typeof lists;
export const listKinds = Object.keys(lists) as ListKind[];
export const kindByMethod: ReadonlyMap<unknown, ListKind> = new Map(
  listKinds.map((kind) => [lists[kind].method, kind]),
);
