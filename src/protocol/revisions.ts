// What each revision of the protocol has: methods, fields, content types and habits. Nothing else compares versions.

const HISTORY = [
  {
    version: "2024-11-05",
    adds: [
      "initialize",
      "ping",
      "logging/setLevel",
      "resources/subscribe",
      "resources/unsubscribe",
      "tools/list",
      "tools/call",
      "resources/list",
      "resources/templates/list",
      "resources/read",
      "prompts/list",
      "prompts/get",
      "completion/complete",
      "text",
      "image",
      "resource",
      "null ids",
      "error -32002",
    ],
    drops: [],
  },
  {
    version: "2025-03-26",
    adds: ["batches", "audio", "completions", "tool annotations", "progress messages"],
    drops: [],
  },
  {
    version: "2025-06-18",
    adds: ["resource_link", "title", "_meta", "lastModified", "outputSchema", "structuredContent", "forms"],
    drops: ["batches"],
  },
  {
    version: "2025-11-25",
    adds: ["icons", "server details", "rich forms", "URL questions", "elicitationId", "sampling tools", "priming"],
    drops: ["null ids"],
  },
  {
    version: "2026-07-28",
    adds: ["server/discover", "subscriptions/listen", "extensions", "cache hints", "any structuredContent"],
    drops: [
      "initialize",
      "ping",
      "logging/setLevel",
      "resources/subscribe",
      "resources/unsubscribe",
      "error -32002",
      "elicitationId",
      "priming",
    ],
  },
] as const;

export type Feature = (typeof HISTORY)[number]["adds"][number];

export interface Revision {
  readonly version: string;
  /** A modern request describes itself. A legacy one relies on what `initialize` settled. */
  readonly modern: boolean;
  has(feature: Feature): boolean;
}

/** Oldest first. */
export const REVISIONS: Revision[] = [];
let inherited: Feature[] = [];
for (const { version, adds, drops } of HISTORY) {
  const features = new Set([...inherited, ...adds]);
  for (const dropped of drops) features.delete(dropped);
  REVISIONS.push({ version, modern: !features.has("initialize"), has: (feature) => features.has(feature) });
  inherited = [...features];
}

export const VERSIONS: string[] = REVISIONS.map(({ version }) => version).reverse();
export const NEWEST = REVISIONS.at(-1) as Revision;
export const NEWEST_LEGACY = REVISIONS.findLast(({ modern }) => !modern) as Revision;

export function findRevision(version: unknown): Revision | undefined {
  return REVISIONS.find((revision) => revision.version === version);
}
