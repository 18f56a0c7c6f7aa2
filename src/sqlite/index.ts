export type { Notes, TableNotes } from "./catalog.ts";
export { type Database, openDatabase, type QueryOptions, type Values } from "./database.ts";
export type { Limits } from "./limits.ts";
export type { Cell, FailureKind, Rows } from "./messages.ts";
export { addOpenTools, type OpenOptions } from "./open-tools.ts";
export type { RunOptions } from "./pool.ts";
export { QueryError } from "./query-error.ts";
export { rowsSchema } from "./results.ts";
export { createSqliteServer, type SqliteServer, type SqliteServerOptions } from "./server.ts";
