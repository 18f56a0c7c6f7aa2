import { closeSync, openSync, writeSync } from "node:fs";
import { resolve } from "node:path";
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
    append(Buffer.alloc(0));
  } catch (cause) {
    throw new Error(`Cannot write the audit log ${file}: ${(cause as Error).message}`, { cause });
  }
  return (lines) => append(Buffer.from(`${lines.join("\n")}\n`));
}
