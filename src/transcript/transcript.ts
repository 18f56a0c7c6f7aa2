// Version 1 of the transcript format, as docs/reference/transcripts.md describes it.

import type { Side, Transport, WireMessage } from "../client/wire.ts";
import type { JsonObject } from "../protocol/types.ts";
import { safeLine } from "../support/terminal.ts";

export const formatVersion = 1;

export interface Header {
  transcript: number;
  title?: string;
  note?: string;
  /** What it was recorded on. Only `http` transcripts have exchanges. Defaults to stdio. */
  transport?: Transport;
  /** The transports that it applies to. Defaults to all. */
  only?: Transport[];
}

export interface HttpPart {
  method?: string;
  path?: string;
  status?: number;
  /** In a response, `null` means that the header must be absent. */
  headers?: Record<string, string | null>;
}

/** A message, a batch, raw text, or `null` for an HTTP request or response without a body. */
export type Body = JsonObject | unknown[] | string | null;

/** One line of the file, as written. It has one of `client`, `server` and `end`, or is only a note. */
export interface Line {
  client?: Body;
  server?: Body;
  end?: Side;
  http?: HttpPart;
  exchange?: number;
  sse?: WireMessage["sse"];
  flaw?: WireMessage["flaw"];
  code?: number;
  optional?: boolean;
  /** The recorded value of each capture that this line makes. */
  seen?: JsonObject;
  ms?: number;
  note?: string;
  rules?: string[];
}

/** A step from a file parses `line` and `body` on demand, so a copy made with `...` lacks them. */
export interface Step {
  readonly number: number;
  readonly line: Line;
  /** Absent for a note. */
  readonly from?: Side;
  /** Absent for a note or an end. */
  readonly body?: Body;
  /** In an HTTP transcript: the exchange that it belongs to, whether or not the line says so. */
  readonly exchange?: number;
  /** The HTTP status, if this line starts a response. */
  readonly status?: number;
}

export interface Transcript {
  /** The file's name, for errors and reports. */
  readonly name: string;
  readonly header: Header;
  readonly steps: Step[];
  /** The half line that the file ends in, if its recording was cut short. */
  readonly torn?: string;
}

const maxDepth = 200;

/** Why a parsed message would not survive being written as JSON again, if it would not. */
export function lossOf(value: unknown, depth = 0): string | undefined {
  if (typeof value === "number") {
    const size = Math.abs(value);
    // From 1e21 a number is written with an exponent, and nobody expects every digit.
    return size === Infinity || (size > 2 ** 53 - 1 && size < 1e21) ? "a number too large to keep exactly" : undefined;
  }
  if (typeof value !== "object" || value === null) return undefined;
  if (depth === maxDepth) return `more than ${maxDepth} levels of nesting`;
  for (const member of Array.isArray(value) ? value : Object.values(value)) {
    const loss = typeof member === "string" ? undefined : lossOf(member, depth + 1);
    if (loss) return loss;
  }
  return undefined;
}

export function formatLine(line: Header | Line): string {
  // Files get printed and opened in editors, so nothing invisible is left bare.
  return `${safeLine(JSON.stringify(line))}\n`;
}

export function formatTranscript(header: Header, lines: Line[]): string {
  return formatLine(header) + lines.map(formatLine).join("");
}
