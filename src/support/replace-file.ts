import { chmodSync, existsSync, realpathSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";

/** All or nothing, through any symbolic link, and with the permissions that the file had. A new file is private. */
export function replaceFile(path: string, content: string): void {
  const exists = existsSync(path);
  const real = exists ? realpathSync(path) : path;
  const draft = `${real}.${process.pid}.tmp`;
  try {
    writeFileSync(draft, content, { mode: 0o600, flush: true });
    if (exists) chmodSync(draft, statSync(real).mode);
    renameSync(draft, real);
  } finally {
    rmSync(draft, { force: true });
  }
}
