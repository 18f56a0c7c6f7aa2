// What the server and its child processes say to each other. The server sends a batch of one job or more on a line, and
// the child answers each job that it runs on a line of its own. Here → stands for a tab, which JSON never contains.
//
//   server   1767225600005→{"type":"query","sql":"SELECT 1",…}→{"type":"query","sql":"SELECT 2",…}
//   child    {"rowCount":1,"goesOn":true}→{"columns":["1"],"rows":[[1]],"truncated":false}
//   child    {"rowCount":1}→{"columns":["2"],"rows":[[2]],"truncated":false}
//
// The number is the time after which the child must start no further job of the batch. It always runs the first.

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

/** Ends advice on a failure that would not happen with SQLite's locks. */
export const OR_ALLOW_LOCKS = ", or to start the server with --allow-locks";

/** It quotes nothing, so the caller of a declared tool may see it too. */
export const BAD_SEARCH = new Failure(
  "syntax",
  "The full-text search is not valid, or names a column that the index lacks.",
  'Put each search term that has punctuation in double quotes, as in "sci-fi", and double any such quote inside it.',
);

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
  /** A BLOB beside other columns is cut to a short prefix. */
  briefBlobs?: boolean;
}

export interface Statement {
  sql: string;
  bindings?: Record<string, Binding>;
}

export interface QueryJob extends Statement {
  type: "query";
  caps: Caps;
  /** A model wrote this SQL, so it may not ask for the file's path. */
  fromModel?: boolean;
}

export type ReadJob = (
  | QueryJob
  | { type: "prepare"; sql: string }
  /** Opens the files, loads the extensions and finds the names to hide. */
  | { type: "open" }
  /** Runs a function of child/tasks.ts. */
  | { type: "task"; name: string; input: unknown }
) & {
  /** The owner wrote this SQL, so nothing is hidden from it. */
  declared?: boolean;
};

export type WriteJob =
  /** Checks a declared write without running it. */
  | { type: "prepareWrite"; sql: string }
  /** Counts the rows that a declared write changes, on a private copy. */
  | ({ type: "rehearse" } & Statement)
  /** Commits it, if it changes that many rows. */
  | ({ type: "write"; changes: number } & Statement)
  /** Clears up after a write whose process was ended. */
  | { type: "recover" };

export type Job = ReadJob | WriteJob;

/** Asks an idle child to close the files. It sends no reply. */
export const RELEASE = "release";

/** The ways in which a result falls short of what the query gave. */
export type Loss = "rows" | "bytes" | "cells" | "encoding";

/** Sent during a job, which goes on. */
export type Notice =
  /** Copying has a time limit of its own, and the job's starts afresh when it runs. */
  | { stage: "copying" | "running" }
  | { progress: number; message: string }
  /** The JSON that comes with this is the result, unless another arrives in time. */
  | { fallbackMs: number };

export interface ReplyHead {
  notice?: Notice;
  failure?: Failure;
  rowCount?: number;
  losses?: Loss[];
  warnings?: string[];
  /** The child goes on to the next job of its batch. Otherwise it drops any that are left. */
  goesOn?: true;
  /** The child kept so much memory that the next job should have a new one. */
  retire?: true;
  /** The child is ending itself in the middle of the job. */
  ended?: true;
}

export interface DatabaseFile {
  path: string;
  /** Its name in SQL: `main` if it is the only one. */
  schema: string;
}

export interface ChildSettings {
  files: DatabaseFile[];
  hide: readonly string[];
  extensions: readonly string[];
  allowLocks: boolean;
  parent: number;
  /** When the server opened the database, in milliseconds since 1970. */
  servingSince: number;
  busyTimeoutMs: number;
  maxMemoryBytes: number;
}

/** `folder` is where this child may keep its copies. */
export type ChildArguments = ChildSettings & { folder: string };

/** A reply's rows stand apart from its head, so that the server can pass them on as text without writing them again. */
export const SEPARATOR = "\t";
