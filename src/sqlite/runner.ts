import type { ChildProcess } from "node:child_process";
import type { Socket } from "node:net";
import { parse } from "node:path";
import { fileURLToPath } from "node:url";
import { nameFolder, removeFolder } from "./child/file/folder.ts";
import { type ChildSettings, RELEASE, type ReplyHead, SEPARATOR } from "./messages.ts";

export type Reply = ReplyHead & { json: string };

/** The server's handle on one child process. Its first reply says that it is ready. */
export class Runner {
  readonly #child: ChildProcess;
  readonly #ended: Promise<void>;

  constructor(settings: ChildSettings, onReply: (reply: Reply) => void, onEnd: (cause: string) => void) {
    // Preloaded modules and extra certificates would slow the start, and might print to our pipe.
    const { NODE_OPTIONS, NODE_EXTRA_CA_CERTS, ...env } = process.env;
    const script = fileURLToPath(new URL("sqlite-child.js", import.meta.url));
    const folder = nameFolder();
    // An import would load this module before the server's first reply, which needs no child.
    const { spawn } = process.getBuiltinModule("node:child_process");
    // The young generation would otherwise grow to 48 MB in each child.
    const child = spawn(
      process.execPath,
      ["--max-semi-space-size=2", script, JSON.stringify({ ...settings, folder })],
      {
        env: { ...env, SQLITE_USE_URI: "1" },
        stdio: ["pipe", "pipe", "inherit"],
        // A thread cannot start in a folder that has been deleted, and Windows cannot delete one that a process is in.
        cwd: parse(script).root,
        windowsHide: true,
        // It ends by itself when the server does. Killed along with it, it could not remove its copies first.
        detached: true,
      },
    );
    this.#child = child;
    this.#ended = new Promise<string>((resolve) => {
      child.on("error", (error: NodeJS.ErrnoException) => resolve(error.code ?? error.message));
      child.on("close", (status, signal) => resolve(signal ?? `status ${status}`));
    }).then((cause) => {
      removeFolder(folder);
      onEnd(cause);
    });
    // The pipes are missing when the system has run out of descriptors. A broken one is followed by "close".
    for (const pipe of [child.stdin, child.stdout]) pipe?.on("error", () => {});
    let line = "";
    child.stdout?.setEncoding("utf8").on("data", (chunk: string) => {
      let start = 0;
      for (let end = chunk.indexOf("\n"); end >= 0; end = chunk.indexOf("\n", start)) {
        line += chunk.slice(start, end);
        start = end + 1;
        const split = line.indexOf(SEPARATOR);
        const reply: Reply = JSON.parse(line.slice(0, split));
        reply.json = line.slice(split + 1);
        line = "";
        onReply(reply);
      }
      line += chunk.slice(start);
    });
    // The pool's clock keeps the program alive while there is work; an idle child does not.
    this.#hold("unref");
  }

  /** The child starts no job but the first after `until`, in milliseconds since 1970. */
  send(jobs: { json: string }[], until: number): void {
    let line = String(until);
    for (const { json } of jobs) line += SEPARATOR + json;
    this.#child.stdin?.write(`${line}\n`);
  }

  /** Has an idle child close the database's files. */
  release(): void {
    this.#child.stdin?.write(`${RELEASE}\n`);
  }

  /** The driver cannot interrupt a query, so this is the only way to stop one. */
  kill(): Promise<void> {
    this.#hold("ref");
    this.#child.kill("SIGKILL");
    return this.#ended;
  }

  #hold(action: "ref" | "unref"): void {
    this.#child[action]();
    for (const pipe of [this.#child.stdin, this.#child.stdout]) (pipe as Socket | undefined)?.[action]();
  }
}
