// Adds one entry to a settings file that belongs to someone else.
import { chmodSync, existsSync, lstatSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { isObject } from "../../protocol/json.ts";
import { replaceFile } from "../../support/replace-file.ts";

type EntryPath = [section: string, name: string];

export interface SettingsFormat {
  /** Gives `undefined` for an empty file, and throws with the line for a broken one. */
  parse(text: string): unknown;
  stringify(settings: object): string;
  /** The text with the entry added or replaced, and all else as it was. */
  withEntry(text: string, path: EntryPath, entry: object): string;
  /** What the user can do when that did not give the right settings. */
  whyNotEdited(path: EntryPath): string;
}

export interface NewEntry {
  format: SettingsFormat;
  path: EntryPath;
  entry: object;
  /** Whether a different entry of that name may be replaced. */
  replace?: boolean;
  /** The entry may hold a credential, so only the owner may read the file afterwards. */
  isPrivate?: boolean;
}

export interface Change {
  changed: boolean;
  backup?: string;
  wasMadePrivate: boolean;
  /** The file as it is now. */
  text: string;
}

function decode(bytes: Uint8Array): string {
  try {
    return new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Error("It is not valid UTF-8. Save it as UTF-8.");
  }
}

function withEntry(original: string, { format, path, entry, replace }: NewEntry): string {
  const [section, name] = path;
  const parsed = format.parse(original);
  const settings = parsed === undefined ? {} : parsed;
  if (!isObject(settings)) throw new Error("It does not hold a JSON object.");
  const { [section]: servers = {} } = settings;
  if (!isObject(servers)) throw new Error(`Its "${section}" is not an object.`);
  const present = Object.hasOwn(servers, name) ? servers[name] : undefined;
  if (isDeepStrictEqual(present, entry)) return original;
  if (present !== undefined && !replace)
    throw new Error(`It has a different server named ${name}. Choose another with --name, or replace it with --force.`);

  // The edit is read back, so that one which would change anything else is never written.
  const expected = { ...settings, [section]: { ...servers, [name]: entry } };
  try {
    const edited = format.withEntry(original, path, entry);
    if (isDeepStrictEqual(format.parse(edited), expected)) return edited;
  } catch {
    // A broken edit is refused like a wrong one.
  }
  throw new Error(format.whyNotEdited(path));
}

/** An earlier backup is never overwritten. */
function backUp(file: string, bytes: Uint8Array): string {
  let backup = `${file}.bak`;
  for (let count = 2; existsSync(backup); count++) backup = `${file}.bak${count}`;
  writeFileSync(backup, bytes, { flag: "wx", mode: 0o600, flush: true });
  return backup;
}

export function addEntry(file: string, newEntry: NewEntry): Change {
  try {
    const exists = lstatSync(file, { throwIfNoEntry: false }) !== undefined;
    const bytes = exists ? readFileSync(file) : Buffer.alloc(0);
    const text = withEntry(decode(bytes), newEntry);
    // Always UTF-8 with no byte order mark, the one form that every client reads.
    const changed = !bytes.equals(Buffer.from(text));
    const backup = changed && exists ? backUp(file, bytes) : undefined;
    const mode = changed && exists && newEntry.isPrivate ? statSync(file).mode : 0;
    // Windows has no such bits. The file that replaces this one takes over its permissions.
    const wasMadePrivate = (mode & 0o077) !== 0 && process.platform !== "win32";
    if (wasMadePrivate) chmodSync(file, mode & 0o700);
    if (changed) replaceFile(file, text);
    return { changed, backup, wasMadePrivate, text };
  } catch (error) {
    throw new Error(`${file} was left alone. ${(error as Error).message}`);
  }
}
