import { existsSync, realpathSync, statSync } from "node:fs";
import { fileURLToPath, pathToFileURL } from "node:url";
import type { Server } from "../handlers/api.ts";
import { ENGINE } from "../handlers/engine.ts";

type Exports = { default?: unknown };

async function importModule(path: string): Promise<Exports> {
  if (!/\.[cm]?tsx?$/i.test(path)) return import(pathToFileURL(path).href);
  const { createJiti } = await import("jiti");
  // Not jiti's default, the temporary folder, where another user could plant code. If this is read-only, it does without.
  const fsCache = fileURLToPath(new URL("../node_modules/.cache/jiti", import.meta.url));
  return createJiti(path, { fsCache }).import(path);
}

/** The message, and the innermost place in the author's own files. */
function describeFailure(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return error.message.trim();
}

const isServer = (value: unknown): value is Server => ENGINE in Object(value);

/** The server that a module exports by default, whichever copy of this package made it. */
export async function loadServer(file: string): Promise<Server> {
  if (!existsSync(file)) throw new Error(`There is no file ${file} in ${process.cwd()}.`);
  if (statSync(file).isDirectory()) throw new Error(`${file} is a folder. Name the module in it.`);
  const exports = await importModule(realpathSync(file)).catch((error) => {
    throw new Error(`Cannot load ${file}. ${describeFailure(error)}`);
  });
  // A module compiled to CommonJS has its default export one level down.
  const server = [exports.default, (exports.default as Exports | undefined)?.default].find(isServer);
  if (!server) throw new Error(`${file} must export a server from createServer. End it with: export default server;`);
  return server;
}
