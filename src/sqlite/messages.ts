// What the server and its child processes say to each other: one line of JSON each way for each job.

/** Stands for the built-in shop wherever a database file is named. */
export const DEMO = ":demo:";

export type FailureKind =
  "syntax" | "not_read_only" | "unknown_name" | "busy" | "timed_out" | "too_large" | "unavailable" | "failed";

/** Why a job failed. Plain data, so that it can cross between processes. */
export class Failure {
  readonly kind: FailureKind;
  readonly reason: string;
  /** What the author of the SQL can do about it. */
  readonly advice: string;

  constructor(kind: FailureKind, reason: string, advice = "") {
    this.kind = kind;
    this.reason = reason;
    this.advice = advice;
  }
}

/** `rest` is there only on a value that was cut: the SQL expression that reads on from the cut. */
export type Cell =
  | null
  | number
  | string
  | { hex: string; length?: number; rest?: string }
  | { text: string; length: number; rest: string };

export type Rows = { columns: string[]; rows: Cell[][]; truncated: boolean };

/** Tagged where JSON alone would lose the SQLite type. */
export type Binding = null | string | { integer: string } | { real: string } | { hex: string };

export interface Caps {
  rows: number;
  cellBytes: number;
  resultBytes: number;
}

export type Job =
  | { type: "query"; sql: string; bindings: Record<string, Binding>; caps: Caps }
  | { type: "prepare"; sql: string }
  /** Fails as busy while a writer holds, or waits for, the file's exclusive lock. */
  | { type: "probe" };

/** The ways in which a result falls short of what the query gave. */
export type Loss = "rows" | "bytes" | "cells" | "encoding";

export interface ReplyHead {
  failure?: Failure;
  losses?: Loss[];
  /** The child kept so much memory that the next job should have a new one. */
  retire?: true;
}

export interface ChildSettings {
  file: string;
  parent: number;
  busyTimeoutMs: number;
  maxMemoryBytes: number;
}

/** A reply is its head, this, and then the rows as JSON, which the server passes on as text without writing it again. */
export const SEPARATOR = "\t";
