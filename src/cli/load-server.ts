import { existsSync, realpathSync, statSync } from "node:fs";
import { fileURLToPath, pathToFileURL } from "node:url";
import type { Server } from "../index.ts";

type Exports = { default?: unknown };

async function importModule(path: string): Promise<Exports> {
  if (!/\.[cm]?tsx?$/i.test(path)) return import(pathToFileURL(path).href);
  const { createJiti } = await import("jiti");
  // Not jiti's default, the temporary folder, where another user could plant code. If this is read-only, it does without.
  const fsCache = fileURLToPath(new URL("../node_modules/.cache/jiti", import.meta.url));
  return createJiti(path, { fsCache }).import(path);
}

/** A file and a line, as the end of a stack frame or as a line of their own. */
const PLACE = /(?:^(?: +at (?:async )?)?| \()((?:file:\/\/|[A-Z]:\\|\/).*?:\d+)(?::\d+)?\)?\r?$/gm;

const ownFolder = fileURLToPath(new URL(".", import.meta.url));

export const isAuthorsFile = (path: string): boolean => !path.startsWith(ownFolder) && !path.includes("node_modules");

/** The places in the author's own files, innermost first. */
function placesIn(stack: string): string[] {
  return [...stack.matchAll(PLACE)]
    .map(([, place = ""]) => (place.startsWith("file:") ? fileURLToPath(place) : place))
    .filter(isAuthorsFile);
}

export class LoadError extends Error {
  /** The author's files that the failure passed through. */
  files: string[] = [];
}

async function toLoadError(error: unknown, file: string, path: string): Promise<LoadError> {
  if (!(error instanceof Error)) return new LoadError(`Cannot load ${file}. ${String(error)}`);
  const message = error.message.split("\nRequire stack:")[0]?.trim() ?? "";
  let [place] = placesIn(error.stack?.replace(error.message, "") ?? "");
  // Node tells where a module's syntax is wrong only when it prints the error itself.
  if (!place && error instanceof SyntaxError) {
    const { spawnSync } = await import("node:child_process");
    [place] = placesIn(spawnSync(process.execPath, ["--check", path], { encoding: "utf8" }).stderr);
  }
  const failure = new LoadError(`Cannot load ${file}. ${message}${place ? ` (${place})` : ""}`);
  // The place of a syntax error in TypeScript is in the message.
  failure.files = placesIn(`${error.stack}`.replace(/^ (?=\S)/gm, "")).map((each) => each.replace(/:\d+$/, ""));
  return failure;
}

const isServer = (value: unknown): value is Server =>
  typeof Object(value).connect === "function" && typeof Object(value).extend === "function";

/** The server that a module exports by default, whichever copy of this package made it. */
export async function loadServer(file: string): Promise<Server> {
  if (!existsSync(file)) throw new Error(`There is no file ${file} in ${process.cwd()}.`);
  if (statSync(file).isDirectory()) throw new Error(`${file} is a folder. Name the module in it.`);
  const path = realpathSync(file);
  const exports = await importModule(path).catch(async (error) => {
    throw await toLoadError(error, file, path);
  });
  // If the module reads stdin too, every request would be answered twice.
  if (process.stdin.listenerCount("data") > 0)
    throw new Error(`${file} serves stdio itself. Start it with node, or export the server in place of serveStdio.`);
  // A module compiled to CommonJS has its default export one level down.
  const server = [exports.default, (exports.default as Exports | undefined)?.default].find(isServer);
  if (!server) throw new Error(`${file} must export a server from createServer. End it with: export default server;`);
  return server;
}
