import { readFileSync } from "node:fs";

export function isRunning(pid) {
  try {
    // A killed orphan stays a zombie where nothing reaps it.
    return (
      process.kill(pid, 0) && !(process.platform === "linux" && /\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8")))
    );
  } catch {
    return false;
  }
}
