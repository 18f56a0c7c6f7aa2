import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));
export const cli = `${root}dist/cli.js`;
export const shared = `${root}../shared/`;
/** Installed by .ci/run, for the outside tools that need a newer Node. */
export const node24 = process.env.NODE24 ?? `${root}.cache/node24/bin/node`;
