// Finds the arguments that a JSON Schema marks secret, such as {"pin":{"type":"string","writeOnly":true}}.
type Schema = Record<string, unknown>;

/** What a JSON Pointer in a `$ref` names, such as `#/$defs/pin`. */
function pointedAt(root: Schema, reference: string): unknown {
  if (!/^#(\/|$)/.test(reference)) return undefined;
  const step = (parent: unknown, key: string): unknown =>
    (parent as Schema | undefined)?.[decodeURIComponent(key).replaceAll("~1", "/").replaceAll("~0", "~")];
  try {
    return reference.split("/").slice(1).reduce(step, root);
  } catch {
    return undefined;
  }
}

/** Tells which property names a JSON Schema marks secret, at whatever depth. If it is marked as a whole, all are. */
export function markedNames(root: Schema): (name: string) => boolean {
  const names = new Set<string>();
  const { $defs, definitions, ...body } = root;
  // Through whatever describes the same value or its items, but not into its properties, which have names of their own.
  function isMarked(schema: unknown): boolean {
    // A set's iterator also visits what is added meanwhile, and each part only once.
    const parts = new Set([schema]);
    for (const part of parts) {
      if (typeof part !== "object" || part === null) continue;
      const { secret, writeOnly, format, $ref, properties, ...rest } = part as Schema;
      if (secret === true || writeOnly === true || format === "password") return true;
      for (const member of Object.values(rest)) parts.add(member);
      // Any other reference, such as one to an anchor, could mean any definition.
      if (typeof $ref === "string") parts.add(pointedAt(root, $ref) ?? $defs ?? definitions);
    }
    return false;
  }
  function visit(schema: unknown): void {
    if (typeof schema !== "object" || schema === null) return;
    for (const [name, property] of Object.entries((schema as Schema).properties ?? {})) {
      if (isMarked(property)) names.add(name);
    }
    Object.values(schema).forEach(visit);
  }
  visit(root);
  return isMarked(body) ? () => true : (name) => names.has(name);
}
