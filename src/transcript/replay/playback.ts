// What goes into playing a transcript, and what comes out.
import type { Listener, WireEvent, WireMessage } from "../../client/wire.ts";
import type { Finding } from "../../conformance/report/report.ts";
import type { Step } from "../transcript.ts";
import type { ReplayCaptures } from "../varying.ts";
import type { Arrival } from "./inbox.ts";

export interface PlayOptions {
  /** How long to wait for each message. Defaults to ten seconds. */
  timeoutMs?: number;
  /** The variables for `{{env:BAREWIRE_…}}`. */
  env?: Record<string, string | undefined>;
  /** Hears everything on the wire, in both directions. */
  onEvent?: Listener;
  /** Keeps the messages of only the first few differences, which is all that a report shows. */
  isBrief?: boolean;
  /** Gives the step to play in place of each of the transcript's. */
  prepare?(step: Step): Step;
  /** Hears each message that differs from its step. */
  onDifference?(step: Step, event: WireMessage, captures: ReplayCaptures): void;
}

/** How a step went. `update.ts` rewrites the transcript from these. */
export interface Played {
  order: number;
  head?: WireEvent;
  event?: WireEvent;
  missing?: boolean;
}

export interface Playback {
  findings: Finding[];
  /** False if it had to stop before the last step. */
  completed: boolean;
  played: Map<Step, Played>;
  extras: (Arrival & { exchange: number | undefined })[];
  captures: ReplayCaptures;
  /** Some difference is in a number or an id, and so may be chance. */
  mayVary?: boolean;
}
