// Starts the examples of docs/reference/embedding.md on the real runtimes.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { build } from "esbuild";
import { node24, root } from "../support/paths.ts";

const here = `${root}tests/runtimes/`;
const require = createRequire(here);
export const examples = `${here}examples/`;
const SECRET = "a secret of thirty-two characters";

/** A copy of a folder, in a place from which it can import the runtimes' packages. */
export function stageCopy(source) {
  mkdirSync(`${here}.cache`, { recursive: true });
  const folder = `${mkdtempSync(`${here}.cache/examples-`)}/`;
  cpSync(source, folder, { recursive: true });
  return { folder, remove: () => rmSync(folder, { recursive: true }) };
}

/** A copy of the examples in which `server.js` is the fixture server, or has the given source. */
export function stageExamples(
  source = `export { createFixtureServer as buildServer } from "../../../../fixtures/server.mjs";`,
) {
  const copy = stageCopy(examples);
  writeFileSync(`${copy.folder}server.js`, source);
  return copy;
}

/** For the browser platform, where a `node:` import is an error. */
export async function bundle(entry, format = "esm") {
  const { outputFiles } = await build({
    entryPoints: [entry],
    bundle: true,
    minify: true,
    format,
    platform: "browser",
    external: ["cloudflare:workers"],
    write: false,
    logLevel: "error",
  });
  return outputFiles[0].text;
}

export const commands = {
  Node: [process.execPath],
  "Node 24": [node24],
  Bun: [`${here}node_modules/.bin/bun`, "--no-install"],
  Deno: [`${here}node_modules/deno/deno`, "run", "--no-lock", "--allow-env", "--allow-net=127.0.0.1"],
};
export const env = { ...process.env, PORT: "0", MCP_SECRET: SECRET, DENO_NO_UPDATE_CHECK: "1", DO_NOT_TRACK: "1" };

async function serve([command, ...args], findUrl, cwd = here) {
  const child = spawn(command, args, { env, cwd, stdio: ["ignore", "pipe", "pipe"] });
  const closed = once(child, "close");
  let log = "";
  const url = await new Promise((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding("utf8").on("data", (text) => {
        log += text;
        const found = findUrl(log);
        if (found) resolve(found);
      });
    }
    closed.then(() => reject(new Error(`${command} exited before serving: ${log}`)), reject);
  });
  return {
    url,
    async stop() {
      child.kill("SIGKILL");
      await closed;
    },
  };
}

const onRuntime = (runtime, file) => (folder) =>
  serve([...commands[runtime], folder + file], (log) => /^(http:\S+\/mcp)\n/m.exec(log)?.[1]);

const onWorkerd = (file) => async (folder) => {
  mkdirSync(`${here}.cache`, { recursive: true });
  const cwd = mkdtempSync(`${here}.cache/workerd-`);
  try {
    writeFileSync(`${cwd}/main.js`, await bundle(folder + file));
    const config = readFileSync(`${folder}config.capnp`, "utf8").replace(":8000", ":0");
    writeFileSync(`${cwd}/config.capnp`, file === "worker.js" ? config.replace(/.*durableObject.*\n/g, "") : config);
    const command = [require("workerd").default, "serve", "config.capnp", "--control-fd=1"];
    const findUrl = (log) => /"port":(\d+)\}/.exec(log)?.[1].replace(/.+/, "http://127.0.0.1:$&/mcp");
    return await serve(command, findUrl, cwd);
  } finally {
    rmSync(cwd, { recursive: true });
  }
};

/** `start(folder)` resolves once the host is serving. */
export const networkHosts = [
  { host: "Node", start: onRuntime("Node", "node.js"), transports: ["http", "ws"] },
  { host: "Node 24", start: onRuntime("Node 24", "node.js"), transports: ["http", "ws"] },
  { host: "Express", start: onRuntime("Node", "express.js"), transports: ["http", "ws"] },
  { host: "Fastify", start: onRuntime("Node", "fastify.js"), transports: ["http", "ws"] },
  { host: "Hono", start: onRuntime("Node", "hono.js"), transports: ["http"] },
  { host: "Bun", start: onRuntime("Bun", "bun.js"), transports: ["http", "ws"] },
  { host: "Deno", start: onRuntime("Deno", "deno.js"), transports: ["http", "ws"] },
  { host: "a Durable Object", start: onWorkerd("durable-object.js"), transports: ["http", "ws"] },
  { host: "a Worker", start: onWorkerd("worker.js"), transports: ["http"] },
];
