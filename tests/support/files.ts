import { readFileSync } from "node:fs";
import { join } from "node:path";
import { folderWith } from "../cli/support.ts";

/** A path in a folder that goes when the test ends. */
export const scratch = (name = "session.jsonl") => join(folderWith(), name);

export const linesOf = (path) =>
  readFileSync(path, "utf8")
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
