type Schema = Record<string, unknown>;

function resolveReference(root: Schema, reference: string): unknown {
  const steps = reference.split("/").slice(1);
  return steps.reduce<unknown>((parent, key) => (parent as Schema | undefined)?.[decodeURIComponent(key)], root);
}

/** Tells which property names a JSON Schema marks secret, at whatever depth. If it is marked as a whole, all are. */
export function markedNames(root: Schema): (name: string) => boolean {
  const names = new Set<string>();
  // Through whatever describes the same value or its items, but not into its properties, which have names of their own.
  function isMarked(schema: unknown, seen: Set<unknown>): boolean {
    if (typeof schema !== "object" || schema === null || seen.has(schema)) return false;
    seen.add(schema);
    const { secret, writeOnly, format, $ref, properties, ...rest } = schema as Schema;
    if (secret === true || writeOnly === true || format === "password") return true;
    const parts = Object.values(rest);
    if (typeof $ref === "string") parts.push(resolveReference(root, $ref));
    return parts.some((part) => isMarked(part, seen));
  }
  function visit(schema: unknown): void {
    if (typeof schema !== "object" || schema === null) return;
    for (const [name, property] of Object.entries((schema as Schema).properties ?? {})) {
      if (isMarked(property, new Set())) names.add(name);
    }
    Object.values(schema).forEach(visit);
  }
  visit(root);
  const { $defs, definitions, ...body } = root;
  return isMarked(body, new Set()) ? () => true : (name) => names.has(name);
}
