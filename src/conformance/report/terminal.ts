import type { WireEvent } from "../../client/wire.ts";
import { type Paint, plain, safeLine, safeText } from "../../support/terminal.ts";
import { describeEvent } from "./describe.ts";
import { type Finding, isFailure, type Outcome, type Report, type Suite } from "./report.ts";

export function lineOf({ line, events }: Finding): number | undefined {
  return line ?? events.findLast((event) => event.line !== undefined)?.line;
}

function linesOf(name: string, finding: Finding, paint: Paint): string[] {
  const line = lineOf(finding);
  const place = line === undefined ? "" : `${safeLine(name)}:${line}: `;
  // Indented, so that a server's lines cannot pass for the report's.
  const [first, ...rest] = safeText(finding.message).split("\n");
  const events = finding.events.flatMap(eventLines).map((text) => `  ${paint("dim", safeLine(text))}`);
  return [place + first, ...rest.map((text) => (finding.faults ? text : `  ${text}`)), ...events];
}

/** A server's last words on stderr keep their lines, as they are often a stack trace. */
function eventLines(event: WireEvent): string[] {
  if (event.kind !== "end" || !event.error?.includes("\n")) return [describeEvent(event)];
  const words = event.error.split(/\r?\n/).map((text) => `  | ${text.replaceAll("\t", "  ")}`);
  return [describeEvent({ ...event, error: undefined }), ...words];
}

/** What the first `most` findings of an outcome say and show, then the clause. */
export function findingLines(
  { name }: Pick<Suite, "name">,
  { findings, omitted = 0, link }: Outcome,
  paint: Paint = plain,
  most = Infinity,
): string[] {
  const lines = findings.slice(0, most).flatMap((finding) => linesOf(name, finding, paint));
  const more = omitted + Math.max(findings.length - most, 0);
  return [...lines, ...(more > 0 ? [`and ${more} more`] : []), ...(link ? [link] : [])];
}

export function tally(outcomes: Outcome[]): string {
  const count = (status: string): number => outcomes.filter((outcome) => outcome.status === status).length;
  const failed = outcomes.filter(isFailure).length;
  const known = outcomes.filter((outcome) => outcome.known).length;
  return [
    `${count("passed")} passed`,
    `${failed} failed`,
    ...(known > 0 ? [`${known} known`] : []),
    `${count("failed") - failed - known} with advice`,
    `${count("not observed")} not observed`,
  ].join(", ");
}

/** The broken rules, those that fail the run first. */
export function brokenLines(name: string, outcomes: Outcome[], paint: Paint = plain, most?: number): string[] {
  const broken = outcomes.filter(({ status }) => status === "failed");
  return [...broken.filter(isFailure), ...broken.filter((other) => !isFailure(other))].flatMap((outcome) => {
    const word = outcome.known ? "known" : isFailure(outcome) ? "failed" : "advice";
    const label = paint(word === "failed" ? "red" : "yellow", outcome.side ? `${outcome.side} ${word}` : word);
    const findings = findingLines({ name }, outcome, paint, most).map((line) => `    ${line}`);
    return ["", `  ${label} ${paint("bold", outcome.id)}: ${outcome.summary}`, ...findings];
  });
}

const wasSkipped = ({ outcomes }: Suite): boolean => outcomes.every(({ status }) => status === "not observed");

/** The findings that the baseline has are left out. */
function onlyNew(outcomes: Outcome[]): Outcome[] {
  return outcomes
    .filter(({ known }) => !known)
    .map((outcome) => ({ ...outcome, findings: outcome.findings.filter(({ known }) => !known) }));
}

function suiteLines(suite: Suite, paint: Paint, verbose: boolean, most: number | undefined): string[] {
  const { name, notes = [], outcomes } = suite;
  if (wasSkipped(suite)) return [paint("dim", safeLine(["SKIP", name, ...notes].join(" ")))];
  const verdict = outcomes.some(isFailure) ? paint("red", "FAIL") : paint("green", "PASS");
  const lines = [
    `${verdict} ${safeLine(name)} ${paint("dim", `(${tally(outcomes)}; ${Math.round(suite.ms)} ms)`)}`,
    ...notes.map((note) => `  ${safeLine(note)}`),
  ];
  for (const { status, id, summary } of verbose ? outcomes : [])
    if (status !== "failed")
      lines.push(`  ${paint(status === "passed" ? "green" : "dim", status.padEnd(12))} ${id}: ${summary}`);
  const broken = brokenLines(name, verbose ? outcomes : onlyNew(outcomes), paint, most);
  return broken.length > 0 ? [...lines, ...broken, ""] : lines;
}

/** With `verbose`, every finding is shown, and so are the rules that passed or were not observed. */
export function terminalReport({ command, suites }: Report, paint: Paint = plain, verbose = false): string {
  // `check` keeps many more findings than anyone reads, so that a baseline can tell the new from the old.
  const most = command === "check" && !verbose ? 10 : undefined;
  const lines = suites.flatMap((suite) => suiteLines(suite, paint, verbose, most));
  const failed = suites.filter((suite) => suite.outcomes.some(isFailure)).length;
  const skipped = suites.filter(wasSkipped).length;
  if (suites.length > 1)
    lines.push(`${suites.length - failed - skipped} passed, ${failed} failed, ${skipped} skipped.`);
  return `${lines.join("\n").trimEnd()}\n`;
}
