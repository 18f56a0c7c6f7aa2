import type { Variables } from "../protocol/uri-steps.ts";
import type { ResourceEntry } from "./resources.ts";

export interface Match {
  entry: ResourceEntry;
  variables: Variables;
}

/** Files templates under their opening text, so that a read tries only those that could match. */
export class ResourceIndex {
  readonly #byPrefix = new Map<string, Set<ResourceEntry>>();
  /** Longest first: the template that spells out more of a URI wins. */
  #lengths: number[] = [];

  add(entry: ResourceEntry): void {
    const prefix = entry.template?.prefix;
    if (prefix === undefined) return;
    this.#byPrefix.set(prefix, (this.#byPrefix.get(prefix) ?? new Set<ResourceEntry>()).add(entry));
    this.#lengths = [...new Set([...this.#lengths, prefix.length])].sort((a, b) => b - a);
  }

  remove(entry: ResourceEntry): void {
    const prefix = entry.template?.prefix as string;
    const sharing = this.#byPrefix.get(prefix);
    if (sharing?.delete(entry) && sharing.size === 0) this.#byPrefix.delete(prefix);
  }

  match(uri: string): Match | undefined {
    for (const length of this.#lengths) {
      for (const entry of this.#byPrefix.get(uri.slice(0, length)) ?? []) {
        const variables = entry.template?.match(uri);
        if (variables) return { entry, variables };
      }
    }
    return undefined;
  }
}
