import { homedir } from "node:os";
import { parse, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { type DatabaseFile, DEMO } from "./messages.ts";
import { fold } from "./sql.ts";

/** SQLite attaches no more. */
const MOST_FILES = 10;

/** The absolute path. A client's settings reach us without a shell, so `~` is expanded here. */
export function resolveFile(file: string | URL, folder = "."): string {
  if (file instanceof URL) return resolve(fileURLToPath(file));
  const expanded = file.replace(/^~(?=$|[\\/])/, () => homedir());
  return file === DEMO ? file : resolve(folder, expanded);
}

/** One file is `main`. Each of several is named after its file: `sales-2024.db` is `sales_2024`. */
export function nameFiles(files: readonly (string | URL)[]): DatabaseFile[] {
  const paths = files.map((file) => resolveFile(file));
  if (paths.length === 1) return paths.map((path) => ({ path, schema: "main" }));
  if (paths.length === 0 || paths.length > MOST_FILES) throw new RangeError(`Give 1 to ${MOST_FILES} database files.`);
  if (paths.includes(DEMO)) throw new Error("The demo cannot be served together with a file.");
  const taken = new Map<string, string>();
  return paths.map((path) => {
    let schema = parse(path).name.replace(/[^\p{L}\p{M}\p{N}_]+/gu, "_");
    if (/^\d/.test(schema)) schema = `_${schema}`;
    // SQLite keeps these two names for itself.
    if (/^(main|temp)$/i.test(schema)) schema += "_db";
    const other = taken.get(fold(schema));
    if (other !== undefined)
      throw new Error(
        `${other} and ${path} would both be named ${schema}. Serve one through a symbolic link of another name.`,
      );
    taken.set(fold(schema), path);
    return { path, schema };
  });
}
