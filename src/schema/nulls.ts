// A model in strict mode must fill in every property, so it sends null for those that it means to leave out.
import { isObject } from "../protocol/json.ts";
import type { JsonObject } from "../protocol/types.ts";
import { definitionOf } from "./references.ts";

/** A part of what `portableSchema` returns. */
interface Part {
  type?: string;
  $ref?: string;
  anyOf?: Part[];
  items?: Part;
  properties?: Record<string, Part>;
  additionalProperties?: Part;
  required?: string[];
}

/**
 * A copy of the arguments without each `null` that stands for an optional property, unless the schema allows `null`
 * there. `root` comes from `portableSchema`, which can only allow more, so a `null` that has a meaning always stays.
 */
export function withoutNulls(args: unknown, root: JsonObject): unknown {
  function branchesOf(part?: Part): Part[] {
    if (part?.$ref) return branchesOf(part.$ref === "#" ? root : (definitionOf(root, part.$ref) ?? {}));
    return part ? (part.anyOf?.flatMap(branchesOf) ?? [part]) : [];
  }

  function inside(branches: Part[], partOf: (branch: Part) => Part | undefined): Part[] {
    const found = new Set<Part>();
    for (const branch of branches) for (const each of branchesOf(partOf(branch))) found.add(each);
    return [...found];
  }

  /** Inside a union, any one of several `branches` may describe the value. */
  function copy(value: unknown, branches: Part[]): unknown {
    if (Array.isArray(value)) {
      const ofItems = inside(branches, (branch) => branch.items);
      return value.map((item) => copy(item, ofItems));
    }
    if (!isObject(value)) return value;
    const kept = { ...value };
    for (const [name, member] of Object.entries(value)) {
      if (typeof member !== "object") continue;
      const ofMember = inside(branches, (branch) => branch.properties?.[name] ?? branch.additionalProperties);
      const isAbsent =
        member === null &&
        branches.some((branch) => branch.properties?.[name] && !branch.required?.includes(name)) &&
        ofMember.every(({ type }) => type && type !== "null");
      if (isAbsent) delete kept[name];
      else kept[name] = copy(member, ofMember);
    }
    return kept;
  }
  return copy(args, branchesOf(root));
}
