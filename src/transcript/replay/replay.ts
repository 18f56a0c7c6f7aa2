import type { Target } from "../../client/wire.ts";
import type { Finding, Outcome, Suite } from "../../conformance/report/report.ts";
import { Judge } from "../../conformance/rules/judge.ts";
import type { Transcript } from "../transcript.ts";
import type { Playback, PlayOptions } from "./playback.ts";
import { play } from "./player.ts";

const mostFindings = 50;
const matching = {
  id: "matches-transcript",
  level: "must",
  summary: "The server says what the transcript says.",
} as const;

/** Why the transcript tests nothing on this target, if it does not. To pass it would be a lie. */
export function whyNotPlayed({ header: { only }, steps }: Transcript, { transport }: Target): string | undefined {
  if (only && !only.includes(transport)) return `only for ${only.join(", ")}`;
  return steps.some(({ body }) => body !== undefined) ? undefined : "without any message";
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
): Promise<{ suite: Suite; playback?: Playback }> {
  const { name } = transcript;
  const obstacle = whyNotPlayed(transcript, target);
  if (obstacle) {
    const notes = [`(${obstacle})`];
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
  return { suite: { name, ms: performance.now() - start, outcomes }, playback: played };
}
