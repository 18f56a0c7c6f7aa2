// Whether each `$ref` of a schema leads somewhere inside that schema. Clients must not fetch any other.
import { isObject, stringAt } from "../../client/message.ts";
import { referredTo } from "../../client/schemas.ts";
import type { Subschema } from "./json-schema.ts";

/** Stands for the address of a schema that has no `$id`. Nothing is ever asked of it. */
const nameless = "https://schema.invalid/root";

function resolve(reference: string, base: string): [document: string, fragment: string] | undefined {
  try {
    // A base such as a URN takes no relative reference, but it does take a fragment.
    const { href, hash } = new URL(reference.startsWith("#") ? base + reference : reference, base);
    return [href.split("#")[0] as string, decodeURIComponent(hash.slice(1))];
  } catch {
    return undefined;
  }
}

/** The subschemas whose `$ref` leads to no schema. `places` holds every parent before its children. */
export function danglingReferences(places: Subschema[]): Subschema[] {
  const bases = new Map<Subschema | undefined, string>();
  /** Each schema that has an address of its own: a document's, or a document's with an anchor. */
  const named = new Map<string, unknown>([[`${nameless}#`, places[0]?.schema]]);
  for (const place of places) {
    const inherited = bases.get(place.parent) ?? nameless;
    const id = stringAt(place.schema, "$id");
    const own = id === undefined ? undefined : resolve(id, inherited);
    const base = own?.[0] ?? inherited;
    bases.set(place, base);
    const anchors = [own?.[1], stringAt(place.schema, "$anchor"), stringAt(place.schema, "$dynamicAnchor")];
    for (const anchor of anchors) if (anchor !== undefined) named.set(`${base}#${anchor}`, place.schema);
  }
  return places.filter((place) => {
    const reference = stringAt(place.schema, "$ref");
    // Validators bring the meta-schemas with them.
    if (reference === undefined || /^https?:\/\/json-schema\.org\//.test(reference)) return false;
    const [document, fragment = ""] = resolve(reference, bases.get(place) as string) ?? [];
    const target = fragment.startsWith("/")
      ? referredTo({ $ref: `#${fragment}` }, named.get(`${document}#`))
      : named.get(`${document}#${fragment}`);
    return typeof target !== "boolean" && !isObject(target);
  });
}
