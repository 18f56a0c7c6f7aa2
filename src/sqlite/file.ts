// Closing a file drops every POSIX lock that the process has on it, so a process with the database open, as a
// library user's may be, must never call readHeader.
import { closeSync, openSync, readSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import type Sqlite from "better-sqlite3";
import { Failure } from "./messages.ts";

const MAGIC = "SQLite format 3\0";
const READ_VERSION = 19;

export function readHeader(file: string): { wal: boolean } {
  const header = Buffer.alloc(READ_VERSION + 1);
  let length: number;
  try {
    const stats = statSync(file);
    if (!stats.isFile())
      throw new Failure("unavailable", `The database path is ${stats.isDirectory() ? "a folder, " : ""}not a file.`);
    const descriptor = openSync(file, "r");
    try {
      length = readSync(descriptor, header);
    } finally {
      closeSync(descriptor);
    }
  } catch (error) {
    if (error instanceof Failure) throw error;
    const { code } = error as NodeJS.ErrnoException;
    const problem = code === "ENOENT" ? "does not exist" : `cannot be read (${code})`;
    throw new Failure("unavailable", `The database file ${problem}.`);
  }
  // To SQLite, an empty file is a database with no tables yet.
  if (length > 0 && header.toString("latin1", 0, MAGIC.length) !== MAGIC)
    throw new Failure("unavailable", "The file is not a SQLite database, or it is encrypted.");
  return { wal: header[READ_VERSION] === 2 };
}

export function loadDriver(): typeof Sqlite {
  const require = createRequire(import.meta.url);
  const refuse = (cause: string, fix: string) => new Failure("unavailable", `better-sqlite3 ${cause}. Run: ${fix}`);
  let version: string;
  try {
    version = require("better-sqlite3/package.json").version;
  } catch {
    throw refuse("is not installed, and the database server needs it", "npm install better-sqlite3");
  }
  // That pair crashes the process as it loads.
  if (Number.parseInt(version, 10) >= 13 && Number.parseInt(process.versions.node, 10) < 22)
    throw refuse(`${version} needs Node 22, and this is ${process.version}`, "npm install better-sqlite3@12");
  try {
    const Driver: typeof Sqlite = require("better-sqlite3");
    // The addon is loaded by the first connection.
    new Driver(":memory:").close();
    return Driver;
  } catch (error) {
    const { message } = error as Error;
    const cause = /NODE_MODULE_VERSION|did not self-register/.test(message)
      ? `was built for another version of Node than ${process.version} (${process.execPath})`
      : `cannot load its compiled addon (${message.split("\n")[0]?.replace(/\.? Tried:$/, "")})`;
    throw refuse(cause, "npm rebuild better-sqlite3");
  }
}
