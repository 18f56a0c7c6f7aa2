import { spawn } from "node:child_process";
import { once } from "node:events";

/** Starts a command that serves HTTP on a free port, and waits for the URL that it prints. */
export async function startServing(command, args, { env, cwd } = {}) {
  const child = spawn(command, args, {
    cwd,
    env: { ...process.env, MCP_TRANSPORT: "http", MCP_PORT: "0", ...env },
    stdio: ["ignore", "ignore", "pipe"],
  });
  const closed = once(child, "close");
  let stderr = "";
  const url = await new Promise((resolve, reject) => {
    child.stderr.setEncoding("utf8").on("data", (chunk) => {
      stderr += chunk;
      const found = /Serving .* at (http:\S+)\n/.exec(stderr);
      if (found) resolve(found[1]);
    });
    closed.then(() => reject(new Error(`The server exited before serving: ${stderr}`)), reject);
  });
  return {
    url,
    child,
    stderr: () => stderr,
    /** Resolves with the exit status. */
    async stop(signal = "SIGTERM") {
      child.kill(signal);
      return (await closed)[0];
    },
  };
}
