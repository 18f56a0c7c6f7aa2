import { constants } from "node:os";
import { watchLines } from "../../client/targets/bytes.ts";
import { Emitter } from "../../client/targets/emitter.ts";
import type { ServerProcess } from "../../client/targets/process.ts";
import type { Listener } from "../../client/wire.ts";

/** Stands between this process's stdio and the server's, passing every byte. Resolves with the server's exit status. */
export async function proxyStdio({ child, finished, stop }: ServerProcess, listener: Listener): Promise<number> {
  const emitter = new Emitter(listener);
  // The streams are watched before they are piped, so that a message is on disk before its receiver has it.
  watchLines(process.stdin, "client", emitter);
  watchLines(child.stdout, "server", emitter);
  process.stdin.on("end", () => emitter.emit({ kind: "end", from: "client" })).pipe(child.stdin);
  child.stdout.pipe(process.stdout);
  child.stderr.pipe(process.stderr);
  const abandon = (): void => {
    emitter.stop();
    child.stdout.resume();
    stop();
  };
  process.stdout.on("error", abandon);
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, abandon);
  const { code, signal } = await finished;
  emitter.emit({ kind: "end", from: "server", code, signal });
  emitter.stop();
  process.stdin.destroy();
  return code ?? 128 + constants.signals[signal as NodeJS.Signals];
}
