import type { Target } from "../../client/wire.ts";
import type { Finding, Suite } from "../../conformance/report/report.ts";
import { replaceFile } from "../../support/replace-file.ts";
import type { Secrets } from "../../support/secrets.ts";
import { fileCause } from "../file.ts";
import { parseTranscript } from "../read.ts";
import { formatTranscript, type Transcript } from "../transcript.ts";
import { Learner } from "./learn.ts";
import type { Playback, PlayOptions } from "./playback.ts";
import { matchOutcome, replayTranscript } from "./replay.ts";
import { lostSuccesses, updatedTranscript } from "./update.ts";

export interface FileOptions extends Pick<PlayOptions, "timeoutMs" | "onEvent"> {
  update?: boolean;
  learn?: boolean;
  secrets: Secrets;
}

/** What is to be said of a replay, and the differences that still stand. */
type Conclusion = { notes: string[]; findings?: Finding[] };

const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

function rewrite({ name, torn = "" }: Transcript, content: string): void {
  try {
    replaceFile(name, content + torn);
  } catch (error) {
    throw new Error(`Cannot write ${name}: ${fileCause(error)}.`);
  }
}

function update(transcript: Transcript, playback: Playback, secrets: Secrets): Conclusion {
  if (!playback.completed) return { notes: ["Not updated, because the replay did not reach its end."] };
  const lost = lostSuccesses(playback);
  if (lost.length > 0) {
    const lines = `${lost.length === 1 ? "line" : "lines"} ${lost.slice(0, 10).join(", ")}${lost.length > 10 ? " and more" : ""}`;
    const remedy = 'If that is meant, cut the reply down to its id, as in {"server":{"id":1}}, and update again.';
    return { notes: [`Not updated, because what succeeded on ${lines} now fails.`, remedy] };
  }
  const content = updatedTranscript(transcript, playback, secrets);
  try {
    // The client may send back a value that the server no longer gives.
    parseTranscript(content, "its new text");
  } catch (error) {
    return { notes: [`Not updated, because it would be broken: ${(error as Error).message} Record it again.`] };
  }
  rewrite(transcript, content);
  return { notes: [`Updated for ${counted(playback.findings.length, "difference")}.`], findings: [] };
}

/** Replays a transcript that was read from the file of its name. With `update` or `learn` it rewrites that file. */
export async function replayFile(transcript: Transcript, target: Target, options: FileOptions): Promise<Suite> {
  const { secrets, timeoutMs, onEvent } = options;
  if (options.update && options.learn) throw new Error("Choose one of update and learn.");
  // Whatever a transcript takes from the environment is a credential.
  for (const [name, value = ""] of Object.entries(process.env))
    if (name.startsWith("BAREWIRE_")) secrets.add(name, value);
  const learner = options.learn ? new Learner(transcript) : undefined;
  const playOptions = { env: process.env, timeoutMs, onEvent, isBrief: !options.update && !learner };
  const { suite, playback } = await replayTranscript(transcript, target, { ...playOptions, ...learner?.hooks });
  if (!playback) return suite;
  let conclusion: Conclusion = { notes: [] };
  if (learner) {
    const { lines, findings, varying, stored } = await learner.conclude(playback, target, playOptions);
    if (lines) rewrite(transcript, formatTranscript(transcript.header, lines));
    conclusion = { findings, notes: [`Captured ${counted(varying, "value")} that varied from run to run.`] };
    if (stored > 0) conclusion.notes.push(`Wrote out ${counted(stored, "id")} that came again unchanged.`);
  } else if (playback.findings.length > 0 && options.update) conclusion = update(transcript, playback, secrets);
  else if (playback.mayVary)
    conclusion.notes.push("If the server has not changed, replay with --learn to capture the values that vary.");
  const { findings } = conclusion;
  const notes = [
    ...(transcript.torn ? ["The recording was cut short. Its last half line was left out."] : []),
    ...conclusion.notes,
  ];
  const outcomes = findings ? [matchOutcome(findings), ...suite.outcomes.slice(1)] : suite.outcomes;
  return { ...suite, outcomes, ...(notes.length > 0 && { notes }) };
}
