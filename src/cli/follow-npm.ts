import { basename } from "node:path";

const POLL_MS = 250;

/**
 * npm and npx start a command through a shell, and pass SIGTERM to that shell. Some shells, Debian's among them, die of
 * it without passing it on, which would leave a server running and holding its port.
 */
export function followNpm(): void {
  const script = process.env.npm_lifecycle_script ?? "";
  // The variable is inherited, so the script may be another program's. A lone & means that we are to outlive the shell.
  if (!script.includes(basename(process.argv[1] ?? "")) || /(?<![&>])&(?!&)/.test(script)) return;
  const shell = process.ppid;
  const watch = setInterval(() => {
    if (process.ppid === shell) return;
    clearInterval(watch);
    process.kill(process.pid, "SIGTERM");
  }, POLL_MS).unref();
}
