// The builds of barewire that are measured: this checkout, and the one that --against names.
import { cpSync, mkdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const roots = { barewire: here("../..") };
const staged = new Map();

/** Adds a built checkout as the server `other`, and gives its version. */
export function addOtherBuild(folder) {
  roots.other = resolve(folder);
  return JSON.parse(readFileSync(`${roots.other}/package.json`, "utf8")).version;
}

export const isBuild = (server) => server in roots;
export const cliOf = (build) => `${roots[build]}/dist/cli.js`;

/**
 * A copy of bench/servers in which "barewire" is that build, so that the servers import it as users do.
 * The peers and the floor run from such a copy too, since the depth of a folder shows in the time to start.
 */
export function serversOf(server) {
  const build = isBuild(server) ? server : "barewire";
  if (!staged.has(build)) {
    const folder = here(`../.cache/${build}-${process.pid}`);
    process.on("exit", () => rmSync(folder, { recursive: true }));
    cpSync(here("../servers"), folder, { recursive: true });
    mkdirSync(`${folder}/node_modules`);
    symlinkSync(roots[build], `${folder}/node_modules/barewire`, "junction");
    staged.set(build, folder);
  }
  return staged.get(build);
}

/** `entry` picks another of barewire's servers, such as the one on `barewire/tiny`. */
export const fileOf = (server, { entry = "barewire" } = {}) =>
  `${serversOf(server)}/${isBuild(server) ? entry : server}.mjs`;
