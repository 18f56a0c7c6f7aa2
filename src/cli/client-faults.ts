// How `record` and `mock` tell whoever writes a client which rules it broke.
import type { Listener, Transport } from "../client/wire.ts";
import { type Outcome, withoutSecrets } from "../conformance/report/report.ts";
import { brokenLines } from "../conformance/report/terminal.ts";
import { Judge } from "../conformance/rules/judge.ts";
import type { Found } from "../conformance/rules/tally.ts";
import type { Secrets } from "../support/secrets.ts";

export const clientFlags = {
  "strict-client": { help: "Exit with 1 if the client broke a MUST of the specification" },
} as const;

const mostShownOfRule = 3;

/** Each fault is printed at once, on stderr, because clients often kill their servers. */
export class ClientFaults {
  readonly #secrets: Secrets;
  readonly #shown = new Map<string, Set<string>>();
  #hasFailed = false;

  constructor(secrets: Secrets, isStrict = false) {
    this.#secrets = secrets;
    process.on("exit", () => {
      if (isStrict && this.#hasFailed) process.exitCode = 1;
    });
  }

  /** What hears the events of one connection, or of all that comes over HTTP. */
  watch(transport: Transport): Listener {
    const judge = new Judge(transport, { only: "client", onFinding: (found) => this.#show(found) });
    return (event) => judge.see(event);
  }

  #show({ rule, finding }: Found): void {
    this.#hasFailed ||= rule.level === "must";
    const shown = this.#shown.get(rule.id) ?? new Set();
    if (shown.size === mostShownOfRule || shown.has(finding.message)) return;
    this.#shown.set(rule.id, shown.add(finding.message));
    const outcome: Outcome = { ...rule, side: "client", status: "failed", findings: [finding] };
    console.error(
      `barewire: ${brokenLines("", [withoutSecrets(outcome, this.#secrets)])
        .join("\n")
        .trim()}`,
    );
  }
}

/** A command that listens on a port runs until it is stopped. That is no failure, so the client's verdict decides. */
export function exitCleanlyOnSignals(): void {
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(0));
}
