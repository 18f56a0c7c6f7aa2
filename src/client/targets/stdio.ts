import { checkOptions } from "../../protocol/options.ts";
import type { Target } from "../wire.ts";
import { watchLines } from "./bytes.ts";
import { Emitter } from "./emitter.ts";
import { type ProcessOptions, startProcess } from "./process.ts";

export interface StdioTargetOptions extends ProcessOptions {
  /** Hears the server's stderr. Its last lines are also in the end event of a server that fails. */
  onStderr?: (text: string) => void;
}

const keptOfStderr = 2000;

/**
 * A server that is started afresh, from this command, for each client or replay.
 *
 * @example
 * const client = await connect(stdioTarget(["node", "server.js"], { env: { SHOP: "test" } }));
 */
export function stdioTarget(command: string[], options: StdioTargetOptions = {}): Target {
  checkOptions("stdioTarget", options, "cwd env onStderr");
  return {
    transport: "stdio",
    name: command.join(" "),
    async open(listener) {
      const { child, finished, stop } = await startProcess(command, options);
      const emitter = new Emitter(listener);
      let stderr = "";
      let wasAskedToEnd = false;
      child.stderr.setEncoding("utf8").on("data", (text: string) => {
        stderr = (stderr + text).slice(-keptOfStderr);
        options.onStderr?.(text);
      });
      watchLines(child.stdout, "server", emitter);
      finished.then((exit) => {
        // A server that prints its usage and leaves may well exit with 0.
        const error = exit.code === 0 && wasAskedToEnd ? undefined : stderr.trim() || undefined;
        emitter.emit({ kind: "end", from: "server", ...exit, error });
      });
      return {
        send(text = "") {
          emitter.message("client", text);
          child.stdin.write(`${text}\n`);
          return undefined;
        },
        end() {
          wasAskedToEnd = true;
          emitter.emit({ kind: "end", from: "client" });
          child.stdin.end();
        },
        close() {
          emitter.stop();
          return stop();
        },
      };
    },
  };
}
