// Closing a file drops every POSIX lock that the process has on it, so a process with the database open, as a
// library user's may be, must never call readHeader.
import { closeSync, openSync, readSync, type Stats, statSync } from "node:fs";
import { createRequire } from "node:module";
import type Sqlite from "better-sqlite3";
import { Failure } from "./messages.ts";

const MAGIC = "SQLite format 3\0";
const HEADER_BYTES = 100;

/** What a database's first bytes say: https://sqlite.org/fileformat.html#the_database_header */
export interface Header {
  stats: Stats;
  wal: boolean;
  /** The file change counter. */
  commits: number;
  /** The size of the database. */
  bytes: number;
}

/** The first bytes of a file, or as many as it has. */
export function readStart(file: string, length: number): Buffer {
  const bytes = Buffer.alloc(length);
  const descriptor = openSync(file, "r");
  try {
    return bytes.subarray(0, readSync(descriptor, bytes));
  } finally {
    closeSync(descriptor);
  }
}

export function readHeader(file: string): Header {
  let stats: Stats;
  let header: Buffer;
  try {
    stats = statSync(file);
    if (!stats.isFile())
      throw new Failure("unavailable", `The database path is ${stats.isDirectory() ? "a folder, " : ""}not a file.`);
    header = readStart(file, HEADER_BYTES);
  } catch (error) {
    if (error instanceof Failure) throw error;
    const { code } = error as NodeJS.ErrnoException;
    const problem = code === "ENOENT" ? "does not exist" : `cannot be read (${code})`;
    throw new Failure("unavailable", `The database file ${problem}.`);
  }
  // To SQLite, an empty file is a database with no tables yet.
  if (header.length === 0) return { stats, wal: false, commits: 0, bytes: 0 };
  if (header.length < HEADER_BYTES || header.toString("latin1", 0, MAGIC.length) !== MAGIC)
    throw new Failure("unavailable", "The file is not a SQLite database, or it is encrypted.");
  const pageSize = header.readUInt16BE(16);
  const bytes = header.readUInt32BE(28) * (pageSize === 1 ? 65_536 : pageSize);
  return { stats, wal: header[19] === 2, commits: header.readUInt32BE(24), bytes };
}

const require = createRequire(import.meta.url);
let driver: typeof Sqlite | undefined;

export function loadDriver(): typeof Sqlite {
  driver ??= requireDriver();
  return driver;
}

/** Throws what `loadDriver` would. Only the addon can fail to load, and it takes a fifth of the time by itself. */
export function checkDriver(): void {
  try {
    checkVersion();
    require("better-sqlite3/build/Release/better_sqlite3.node");
  } catch {
    loadDriver();
  }
}

const refuse = (cause: string, fix: string) => new Failure("unavailable", `better-sqlite3 ${cause}. Run: ${fix}`);

function checkVersion(): void {
  let version: string;
  try {
    version = require("better-sqlite3/package.json").version;
  } catch {
    throw refuse("is not installed, and the database server needs it", "npm install better-sqlite3");
  }
  // Version 13 is built for Node-API 10, and crashes an older Node as it loads.
  if (Number.parseInt(version, 10) >= 13 && Number(process.versions.napi) < 10)
    throw refuse(`${version} needs Node 22.14, and this is ${process.version}`, "npm install better-sqlite3@12");
}

function requireDriver(): typeof Sqlite {
  checkVersion();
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
