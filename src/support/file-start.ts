import { closeSync, openSync, readSync, statSync } from "node:fs";

/** The first few kilobytes, to tell what a file is before writing to it. Empty unless it is a regular file. */
export function fileStart(path: string): string {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return "";
  const [file, start] = [openSync(path, "r"), Buffer.alloc(4096)];
  try {
    return start.toString("utf8", 0, readSync(file, start));
  } finally {
    closeSync(file);
  }
}
