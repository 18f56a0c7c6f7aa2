import { chmodSync, chownSync, existsSync, realpathSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";

function copyAccess(from: string, to: string): void {
  const { uid, gid, mode } = statSync(from);
  try {
    // Under sudo the file would become root's, and the program that it is for could no longer read it.
    chownSync(to, uid, gid);
  } catch {
    // Only root may give a file away.
  }
  chmodSync(to, mode);
}

/** All or nothing, through any symbolic link, and with the owner and permissions that the file had. A new file is private. */
export function replaceFile(path: string, content: string): void {
  const exists = existsSync(path);
  const real = exists ? realpathSync(path) : path;
  const draft = `${real}.${process.pid}.tmp`;
  try {
    writeFileSync(draft, content, { mode: 0o600, flush: true });
    if (exists) copyAccess(real, draft);
    renameSync(draft, real);
  } finally {
    rmSync(draft, { force: true });
  }
}
