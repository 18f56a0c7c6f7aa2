import { closeSync, openSync, writeSync } from "node:fs";
import { resolve } from "node:path";
import { fileStart } from "../../support/file-start.ts";
import type { AuditSink } from "./journal.ts";

/** Opens the file for each batch, so that one which was rotated or deleted is simply made again. */
export function fileSink(file: string): AuditSink {
  const path = resolve(file);
  // A batch that failed is offered again. What a filling disk did take of it must not be written twice.
  let written = 0;

  function append(bytes: Buffer): void {
    const descriptor = openSync(path, "a", 0o600);
    try {
      do written += writeSync(descriptor, bytes, written);
      while (written < bytes.length);
      written = 0;
    } finally {
      closeSync(descriptor);
    }
  }

  try {
    // A line added to a database or a config would ruin it. What stdout or stderr was sent to is a log of some kind.
    if (!/^\/(dev|proc)\//.test(path) && !/^\s*(\{"v":|$)/.test(fileStart(path)))
      throw new Error("it holds something else. Name a new file, or an earlier audit log.");
    append(Buffer.alloc(0));
  } catch (cause) {
    throw new Error(`Cannot write the audit log ${file}: ${(cause as Error).message}`, { cause });
  }
  return (lines) => append(Buffer.from(`${lines.join("\n")}\n`));
}
