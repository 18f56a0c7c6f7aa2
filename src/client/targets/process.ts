import { type ChildProcessWithoutNullStreams, spawnSync } from "node:child_process";
import { once } from "node:events";
import spawn from "cross-spawn";
import { finishesWithin } from "../../support/wait.ts";

export interface ProcessOptions {
  cwd?: string;
  /** Added to this process's environment. */
  env?: Record<string, string>;
}

export interface ServerProcess {
  readonly child: ChildProcessWithoutNullStreams;
  /** Resolves once the process has exited and its output has been read. */
  readonly finished: Promise<{ code?: number; signal?: string }>;
  /** Closes stdin, then sends SIGTERM, then SIGKILL, as the stdio transport's shutdown clause has it. */
  stop(): Promise<void>;
}

const isWindows = process.platform === "win32";
const graceMs = 500;
const running = new Set<number>();

/** Launchers such as npx and uv start the real server as their child, so the whole tree is signalled. */
function signalTree(pid: number, signal: NodeJS.Signals): void {
  try {
    if (isWindows) spawnSync("taskkill", ["/pid", String(pid), "/t", "/f"]);
    else process.kill(-pid, signal);
  } catch {
    // Nothing of it is left.
  }
}

function killAll(): void {
  for (const pid of running) signalTree(pid, "SIGKILL");
}

export async function startProcess([program = "", ...args]: string[], options: ProcessOptions): Promise<ServerProcess> {
  const child = spawn(program, args, {
    cwd: options.cwd,
    env: { ...process.env, ...options.env },
    detached: !isWindows,
  }) as ChildProcessWithoutNullStreams;
  await once(child, "spawn").catch((error: NodeJS.ErrnoException) => {
    const cause = { ENOENT: "no such command", EACCES: "it is not executable" }[error.code ?? ""] ?? error.message;
    throw new Error(`Cannot start ${program}: ${cause}.`);
  });
  const pid = child.pid as number;
  if (running.size === 0) process.on("exit", killAll);
  running.add(pid);
  // A write to a server that has gone is reported by its exit.
  child.stdin.on("error", () => {});
  child.on("error", () => {});

  const closed = new Promise((resolve) => child.once("close", resolve));
  const finished = new Promise<{ code?: number; signal?: string }>((resolve) => {
    child.once("exit", async (code, signal) => {
      // Processes that the server started may hold its pipes open, so the wait for them is limited.
      await finishesWithin(closed, graceMs);
      if (!isWindows) signalTree(pid, "SIGKILL");
      await finishesWithin(closed, graceMs);
      running.delete(pid);
      if (running.size === 0) process.off("exit", killAll);
      resolve(signal ? { signal } : { code: code ?? 0 });
    });
  });

  async function stop(): Promise<void> {
    child.stdin.end();
    for (const signal of ["SIGTERM", "SIGKILL"] as const)
      if (!(await finishesWithin(finished, graceMs))) signalTree(pid, signal);
    await finished;
    for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
  }
  return { child, finished, stop };
}
