// How `check` and `replay` hand over what they found.
import { againstBaseline, type Baseline } from "../conformance/report/baseline.ts";
import { jsonReport } from "../conformance/report/json.ts";
import { junitReport } from "../conformance/report/junit.ts";
import { exitStatus, type Report, withoutSecrets } from "../conformance/report/report.ts";
import { terminalReport } from "../conformance/report/terminal.ts";
import type { Secrets } from "../support/secrets.ts";
import { paintFor } from "../support/terminal.ts";
import type { FlagValues } from "./command.ts";
import { writeMarkup } from "./write-markup.ts";

export const reportFlags = {
  json: { help: "Print the report as JSON" },
  junit: { value: "FILE", help: "Also write the report as JUnit XML" },
  verbose: { help: "Show every finding, and the rules that passed or were not observed" },
} as const;

/** Returns the exit status. */
export function writeReport(
  found: Report,
  flags: FlagValues<typeof reportFlags>,
  secrets: Secrets,
  baseline?: Baseline,
): 0 | 1 {
  // A baseline was written with its secrets hidden, so it is compared with a report whose secrets are hidden too.
  const report = withoutSecrets(found, secrets);
  if (baseline) report.suites = report.suites.map((suite) => againstBaseline(suite, baseline));
  // The reader may be `head`, which leaves early.
  process.stdout.on("error", () => {});
  process.stdout.write(
    flags.json ? jsonReport(report) : terminalReport(report, paintFor(process.stdout), flags.verbose),
  );
  if (flags.junit !== undefined) writeMarkup("junit", flags.junit, junitReport(report));
  return exitStatus(report);
}
