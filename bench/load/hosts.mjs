// Starts a server's process on Node, Bun, Deno or workerd.
// Each gives the child, `usage()`, which reads what it has used so far, and `stop()`.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
export const RUNTIMES = here("../../tests/runtimes");

/** Extra certificates add some 50 ms to every start of Node, which would hide the differences between servers. */
export const env = { ...process.env, NODE_EXTRA_CA_CERTS: undefined, DENO_NO_UPDATE_CHECK: "1", DO_NOT_TRACK: "1" };

/** Resolves with the first text on the child's stderr that matches. */
export function printed(child, pattern) {
  let text = "";
  return new Promise((resolve, reject) => {
    child.stderr.on("data", (chunk) => {
      text += chunk;
      const found = pattern.exec(text);
      if (found) resolve(found[0]);
    });
    child.on("close", (status) => reject(new Error(`Status ${status}: ${text.slice(-800)}`)));
  });
}

function onNode(file, setup, nodeFlags) {
  const args = [...nodeFlags, "--require", here("probe.cjs"), file, JSON.stringify(setup)];
  const child = spawn(process.execPath, args, { env, stdio: ["pipe", "pipe", "inherit", "ipc"] });
  return {
    child,
    async usage() {
      child.send("usage");
      return (await once(child, "message"))[0];
    },
    stop: () => child.connected && child.disconnect(),
  };
}

/** The same server as on Node, in one file. What it would import only for another transport is left out. */
async function bundle(file, setup) {
  const outfile = `${file}.${setup.runtime}.js`;
  const worker = "export default { fetch: (request) => globalThis.handleRequest(request) };";
  await (await import("esbuild")).build({
    stdin: {
      contents: `import ${JSON.stringify(file)}; ${setup.runtime === "workerd" ? worker : ""}`,
      resolveDir: "/",
    },
    outfile,
    bundle: true,
    format: "esm",
    platform: "browser",
    conditions: ["workerd"],
    // Otherwise esbuild skips the start of Zod, which the servers also reach through import().
    ignoreAnnotations: true,
    define: { "process.argv": JSON.stringify(["", "", JSON.stringify(setup)]) },
    external: [
      "node:*",
      "ws",
      "@hono/node-server",
      "barewire/node",
      "barewire/tasks",
      "./extras.mjs",
      "*stdio",
      "*stdio.js",
    ],
    logLevel: "error",
  });
  return outfile;
}

const COMMANDS = {
  bun: (script) => [`${RUNTIMES}/node_modules/.bin/bun`, "--no-install", script],
  deno: (script) => [
    `${RUNTIMES}/node_modules/deno/deno`,
    "run",
    "-q",
    "--no-lock",
    "--allow-env=NODE_ENV",
    "--allow-net=127.0.0.1",
    script,
  ],
  workerd(script) {
    const config = `using Workerd = import "/workerd/workerd.capnp";
      const config :Workerd.Config = (
        sockets = [(name = "http", address = "127.0.0.1:0", http = (), service = "main")],
        services = [(name = "main", worker = (
          modules = [(name = "main.js", esModule = embed "${script.split("/").at(-1)}")],
          compatibilityDate = "2026-12-01",
        ))],
      );`;
    writeFileSync(`${script}.capnp`, config);
    return [createRequire(`${RUNTIMES}/`)("workerd").default, "serve", `${script}.capnp`, "--control-fd=1"];
  },
};

/** Linux counts each thread's time in nanoseconds. */
function cpuSecondsOf(pid) {
  const nanoseconds = (thread) => Number.parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, "utf8"), 10);
  return readdirSync(`/proc/${pid}/task`).reduce((sum, thread) => sum + nanoseconds(thread), 0) / 1e9;
}

export async function startProcess(file, setup, nodeFlags) {
  if (!setup.runtime) return onNode(file, setup, nodeFlags);
  const [command, ...args] = COMMANDS[setup.runtime](await bundle(file, setup));
  const child = spawn(command, args, { env, stdio: ["pipe", "pipe", "inherit"] });
  const stop = () => child.kill("SIGKILL");
  process.on("exit", stop);
  child.on("exit", () => process.off("exit", stop));
  return { child, usage: async () => ({ cpuSeconds: cpuSecondsOf(child.pid) }), stop };
}
