import { dirname } from "node:path";
import { createServer, type Server, type ServerOptions } from "../index.ts";
import { version } from "../support/version.ts";
import { type Database, openDatabase, resolveFile } from "./database.ts";
import { type Limits, resolveLimits } from "./limits.ts";
import type { Failure } from "./messages.ts";
import { addOpenTools } from "./open-tools.ts";
import type { QueryError } from "./query-error.ts";

export interface SqliteServerOptions extends Partial<ServerOptions> {
  /** A SQLite file, or `:demo:`. It overrides the config's. */
  database?: string | URL;
  /** A YAML or JSON file. */
  config?: string | URL;
  /** They override the config's. */
  limits?: Partial<Limits>;
}

export interface SqliteServer {
  server: Server;
  database: Database;
}

/** With the check of the file left open, as the command line has a quicker one than a library can use. */
export async function assemble(
  { database: file, config: configFile, limits, ...options }: SqliteServerOptions,
  checkFile: (database: Database) => unknown,
): Promise<SqliteServer> {
  // Zod and YAML take longer to load than all the rest.
  const configs = configFile === undefined ? undefined : await import("./config/declare.ts");
  const source = configs && new configs.ConfigFile(resolveFile(configFile ?? ""));
  const config = source?.config ?? {};
  const path = file ?? (source && config.database && resolveFile(config.database, dirname(source.file)));
  if (!path)
    throw (
      source?.error(["database"], "This key is required, unless a file is given.") ??
      new Error("Give a database or a config.")
    );
  const { name = "barewire-sqlite", instructions } = config;
  const server = createServer({ name, version, instructions, ...options });
  const database = openDatabase(path, resolveLimits(config.limits, limits));
  server.onClose(() => database.close());
  try {
    try {
      await checkFile(database);
    } catch (failure) {
      const cause = `Cannot serve ${database.file}: ${(failure as Failure).reason}`;
      throw source && file === undefined ? source.error(["database"], cause) : new Error(cause);
    }
    if (source) await configs.declare(server, database, source);
    else addOpenTools(server, database);
  } catch (error) {
    await server.close();
    throw error;
  }
  return { server, database };
}

/** What `barewire sqlite` serves. Rejects if the file or the config cannot be used. */
export function createSqliteServer(options: SqliteServerOptions): Promise<SqliteServer> {
  return assemble(options, (database) =>
    database.check("SELECT 1").catch((error: QueryError) => {
      // A locked file is a database, and may be free by the first query.
      if (error.kind !== "busy") throw error;
    }),
  );
}
