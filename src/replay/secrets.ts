// Credentials that must reach no transcript and no report.
import { isSecretName } from "../support/secret-name.ts";

/** Shorter values turn up in ordinary text by chance. */
const shortestSought = 8;
const mostSought = 1000;

export class Secrets {
  /** Each value, and the name that it was first seen under. */
  readonly #names = new Map<string, string>();
  #finder: RegExp | undefined;

  add(name: string, value: string): void {
    // "Bearer abc" is known by its "abc".
    const secret = value.replace(/^(bearer|basic|token) +/i, "");
    if (secret.length < shortestSought || this.#names.size >= mostSought || this.#names.has(secret)) return;
    for (const spelling of [secret, JSON.stringify(secret).slice(1, -1)]) this.#names.set(spelling, name);
    this.#finder = undefined;
  }

  /** Adds the entries whose names say that they are credentials. */
  addNamed(entries: Iterable<[string, unknown]>): void {
    for (const [name, value] of entries) if (typeof value === "string" && isSecretName(name)) this.add(name, value);
  }

  /** Cuts the text at each secret: `plain` rewrites what lies between, and `hide` gives what stands in for one. */
  replace(
    text: string,
    hide: (name: string, secret: string) => string,
    plain = (part: string): string => part,
  ): string {
    if (this.#names.size === 0 || text.length < shortestSought) return plain(text);
    const longestFirst = (): string[] => [...this.#names.keys()].sort((left, right) => right.length - left.length);
    this.#finder ??= new RegExp(
      `(${longestFirst()
        .map((secret) => secret.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"))
        .join("|")})`,
    );
    const parts = text.split(this.#finder);
    return parts
      .map((part, index) => (index % 2 === 0 ? plain(part) : hide(this.#names.get(part) ?? "", part)))
      .join("");
  }

  hide(text: string): string {
    return this.replace(text, () => "[hidden]");
  }
}
