import type { Target } from "../../client/wire.ts";
import type { Finding, Outcome, Suite } from "../../conformance/report/report.ts";
import { Judge } from "../../conformance/rules/judge.ts";
import type { Transcript } from "../transcript.ts";
import type { Performance, PlayOptions } from "./performance.ts";
import { play } from "./player.ts";

const mostFindings = 50;
const matching = {
  id: "matches-transcript",
  level: "must",
  summary: "The server says what the transcript says.",
} as const;

export function appliesTo({ header: { only } }: Transcript, { transport }: Target): boolean {
  return only?.includes(transport) ?? true;
}

export function matchOutcome(findings: Finding[]): Outcome {
  const omitted = findings.length > mostFindings ? findings.length - mostFindings : undefined;
  const status = findings.length > 0 ? "failed" : "passed";
  return { ...matching, status, findings: findings.slice(0, mostFindings), omitted };
}

/** Plays a transcript and judges the conversation by the rules. The suite's first outcome is the match. */
export async function replayTranscript(
  transcript: Transcript,
  target: Target,
  options: PlayOptions = {},
): Promise<{ suite: Suite; performance?: Performance }> {
  const { name, header } = transcript;
  if (!appliesTo(transcript, target)) {
    const notes = [`(only for ${header.only?.join(", ")})`];
    return { suite: { name, notes, ms: 0, outcomes: [{ ...matching, status: "not observed", findings: [] }] } };
  }
  const start = performance.now();
  const judge = new Judge(target.transport, { only: "server" });
  const played = await play(transcript, target, {
    ...options,
    onEvent(event) {
      judge.see(event);
      options.onEvent?.(event);
    },
  });
  const outcomes = [matchOutcome(played.findings), ...judge.finish()];
  return { suite: { name, ms: performance.now() - start, outcomes }, performance: played };
}
