// Node cannot unload a module, so each version of the server gets a process of its own. The new one is started beside
// the old one, and takes over only once it has loaded.
import { type ChildProcess, fork } from "node:child_process";
import { resolve } from "node:path";
import { at } from "../../client/message.ts";
import { safeText } from "../../support/terminal.ts";
import { ownCommand } from "../command.ts";
import type { Report } from "./child.ts";
import { WatchedFiles } from "./files.ts";

const MISSING_MODULE_RETRY_MS = 2000;
/** Longer than a server takes to finish its calls and run its close hooks. */
const EXIT_DEADLINE_MS = 25_000;

export interface Version extends Report {
  child: ChildProcess;
}

export interface Watch {
  file: string;
  /** Files and folders to watch besides what the module imports. */
  paths: string[];
  onStdio: boolean;
}

/** Asks a version to finish its calls and exit. One that is stuck in an endless loop is killed in the end. */
export function retire(child: ChildProcess): void {
  if (child.stdin?.writableEnded) return;
  if (child.stdin) child.stdin.end();
  else child.kill("SIGTERM");
  const deadline = setTimeout(() => child.kill("SIGKILL"), EXIT_DEADLINE_MS).unref();
  child.once("exit", () => clearTimeout(deadline));
}

function start(onStdio: boolean): { child: ChildProcess; report: Promise<Report> } {
  const child = fork(ownCommand()[1], process.argv.slice(2), {
    // The child gets the same arguments, so this tells it to serve rather than to watch.
    env: { ...process.env, BAREWIRE_WATCHED: "1" },
    stdio: onStdio ? ["pipe", "pipe", "inherit", "ipc"] : ["ignore", "inherit", "inherit", "ipc"],
  });
  // Writing to a child that has just died fails, and its exit is reported anyway.
  child.stdin?.on("error", () => {});
  const report = new Promise<Report>((settle) => {
    // The module may send messages of its own, as it would to a process manager.
    child.on("message", (message) => at(message, "barewire") && settle(at(message, "barewire") as Report));
    child.on("error", (error) => settle({ files: [], error: error.message }));
    child.on("exit", (status, signal) =>
      settle({ files: [], error: `It exited with ${status ?? signal} as it loaded.` }),
    );
  });
  return { child, report };
}

/** Loads the module now and after every save. `adopt` gets each version that loads. Rejects if the first does not. */
export function keepLoaded({ file, paths, onStdio }: Watch, adopt: (version: Version) => void): Promise<void> {
  const files = new WatchedFiles(
    [file, ...paths].map((path) => resolve(path)),
    load,
  );
  const children = new Set<ChildProcess>();
  let loading: ChildProcess | undefined;
  let serving: ChildProcess | undefined;
  let retry: NodeJS.Timeout | undefined;
  process.on("exit", () => {
    for (const child of children) child.kill("SIGKILL");
  });
  let first: { loaded(): void; failed(error: Error): void };

  /** `shownError` is set when nothing was saved, so that the same error is not shown again. */
  async function load(shownError?: string): Promise<void> {
    clearTimeout(retry);
    loading?.kill("SIGKILL");
    const startedAt = Date.now();
    const { child, report } = start(onStdio);
    loading = child;
    children.add(child);
    child.once("exit", (status, signal) => {
      children.delete(child);
      // A version exits with 0 only when we are shutting down, which needs no message.
      if (child === serving && status !== 0)
        console.error(`The server exited with ${status ?? signal}. Save a file to start it again.`);
    });
    const outcome = await report;
    if (child !== loading) return;
    loading = undefined;
    files.add(outcome.files, startedAt);
    const { error } = outcome;
    if (error === undefined) {
      if (serving) console.error(`Reloaded ${file}.`);
      serving = child;
      adopt({ ...outcome, child });
      return first.loaded();
    }
    child.kill("SIGKILL");
    if (!serving) return first.failed(new Error(error));
    if (error !== shownError) console.error(`${safeText(error)}\nThe last version that loaded stays in place.`);
    // There is no file to watch until the missing one is written or installed.
    if (/Cannot find (module|package)/.test(error)) retry = setTimeout(load, MISSING_MODULE_RETRY_MS, error);
  }

  return new Promise((loaded, failed) => {
    first = { loaded, failed };
    load();
  });
}
