// Many clients cannot follow a `$ref`, so each definition is written out where it is used.
import { mapSubschemas } from "../protocol/subschemas.ts";
import type { JsonObject } from "../protocol/types.ts";

/** Definitions that each use the one before twice would otherwise double the schema at every step. */
const MAX_INLINED = 1000;

/** The definition that a reference such as `#/$defs/address` names. The only other kind that libraries write is `#`. */
export function definitionOf(root: JsonObject, reference: unknown): JsonObject | undefined {
  return (root.$defs as Record<string, JsonObject> | undefined)?.[`${reference}`.slice("#/$defs/".length)];
}

/** The same schema with only the `$ref`s that recur, and with no `$schema`, as either dialect's name breaks some client. */
export function inlineReferences(root: JsonObject): JsonObject {
  const { $schema, $defs, ...body } = root;
  if (!$defs) return body;
  const recurs: Record<string, boolean> = {};
  let inlined = 0;
  let keepsReferences = false;

  /** The references that can be reached from this one. */
  function reach(reference: string, reached = new Set<string>()): Set<string> {
    for (const next of JSON.stringify(definitionOf(root, reference))?.match(/#\/\$defs\/[^"]+/g) ?? [])
      if (!reached.has(next)) reach(next, reached.add(next));
    return reached;
  }

  /** The root and the branches of its union must show their properties, so there even what recurs is inlined. */
  function inline(schema: JsonObject, isAtRoot = false): JsonObject {
    const { $ref, ...beside } = schema as { $ref?: string };
    if ($ref) {
      const target = definitionOf(root, $ref);
      recurs[$ref] ??= reach($ref).has($ref);
      if (target && (isAtRoot || !recurs[$ref]) && inlined++ < MAX_INLINED)
        return inline({ ...target, ...beside }, isAtRoot);
      keepsReferences = true;
    }
    return mapSubschemas(schema, (subschema, keyword) => inline(subschema, isAtRoot && keyword.endsWith("Of")));
  }

  const whole = inline(body, true);
  return keepsReferences ? { ...whole, ...inline({ $defs }) } : whole;
}
