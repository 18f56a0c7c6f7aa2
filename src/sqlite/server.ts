import { statSync } from "node:fs";
import { dirname } from "node:path";
import { createServer, type Server, type ServerOptions } from "../index.ts";
import { version } from "../support/version.ts";
import { type Database, type Files, openDatabase, type ReadOptions } from "./database.ts";
import { type Limits, resolveLimits } from "./limits.ts";
import type { Failure } from "./messages.ts";
import { addOpenTools } from "./open-tools.ts";
import { resolveFile } from "./paths.ts";
import type { QueryError } from "./query-error.ts";

const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** `hide` and `extensions` add to the config's. The other options override it. */
export interface SqliteServerOptions extends Partial<ServerOptions>, ReadOptions {
  /** A SQLite file, several, or `:demo:`. */
  database?: Files;
  /** A YAML or JSON file. */
  config?: string | URL;
  limits?: Partial<Limits>;
  /** The folder in which `export_query` writes. Without one, there is no such tool. */
  exportDir?: string | URL;
}

export interface SqliteServer {
  server: Server;
  database: Database;
}

/** A file that is only busy is a database, and may be free by the first query. */
async function checkInChild(database: Database): Promise<void> {
  await database.checkFiles().catch((error: QueryError) => {
    if (error.kind !== "busy") throw error;
  });
}

/** `checkFile` is a quicker check than starting a child, for a process that does not have the file open itself. */
export async function assemble(
  options: SqliteServerOptions,
  checkFile?: (path: string) => void,
): Promise<SqliteServer> {
  const { database: given, config: configFile, limits, hide, extensions, allowLocks, exportDir, ...rest } = options;
  // Zod and YAML take longer to load than all the rest.
  const configs = configFile === undefined ? undefined : await import("./config/declare.ts");
  const source = configs && (await configs.readConfig(resolveFile(configFile ?? "")));
  const config = source?.config ?? {};
  const besideConfig = (path: string): string => resolveFile(path, dirname(source?.file ?? "."));
  const files = given ?? (config.database && [config.database].flat().map(besideConfig));
  if (!files)
    throw (
      source?.error(["database"], "This key is required, unless a file is given.") ??
      new Error("Give a database or a config.")
    );
  const folder = exportDir === undefined ? config.exportDir && besideConfig(config.exportDir) : resolveFile(exportDir);
  if (folder && !statSync(folder, { throwIfNoEntry: false })?.isDirectory())
    throw new Error(`Cannot export to ${folder}: there is no such folder.`);
  const reading = {
    hide: [...(config.hide ?? []), ...(hide ?? [])],
    extensions: [...(config.extensions ?? []).map(besideConfig), ...(extensions ?? [])],
    allowLocks: allowLocks ?? config.allowLocks,
  };
  const { name = "barewire-sqlite", instructions } = config;
  const server = createServer({ name, version, instructions, ...rest });
  const database = openDatabase(files, { ...resolveLimits(config.limits, limits), ...reading });
  server.onClose(() => database.close());
  // A query may wait for its turn, then for a copy, and then run, each within the time limit.
  server.extend({ maxCallMs: Math.min(3 * database.limits.timeoutSeconds * 1000, LONGEST_TIMER_MS) });
  const paths = database.files.map(({ path }) => path);
  const check = async (subject: string, attempt: () => unknown): Promise<void> => {
    try {
      await attempt();
    } catch (failure) {
      const { reason, advice } = failure as Failure;
      const cause = `Cannot serve ${subject}: ${reason} ${advice.replace("Tell the user to", "To fix it,")}`.trimEnd();
      const key = reason.startsWith("Cannot hide")
        ? "hide"
        : reason.startsWith("The extension")
          ? "extensions"
          : "database";
      const fromConfig = source && { hide, extensions, database: given }[key] === undefined;
      throw fromConfig ? source.error([key], cause) : new Error(cause);
    }
  };
  try {
    if (checkFile) for (const path of paths) await check(path, () => checkFile(path));
    if (!checkFile || reading.hide.length + reading.extensions.length + paths.length > 1)
      await check(paths.join(" and "), () => checkInChild(database));
    const open = { exportDir: folder };
    if (source) await configs.declare({ server, database, source, open });
    else addOpenTools(server, database, open);
  } catch (error) {
    await server.close();
    throw error;
  }
  return { server, database };
}

/**
 * What `barewire sqlite` serves. Rejects if a file or the config cannot be used.
 *
 * @example
 * const { server } = await createSqliteServer({ database: "shop.db", hide: ["users.password"] });
 * serveStdio(server);
 */
export function createSqliteServer(options: SqliteServerOptions): Promise<SqliteServer> {
  return assemble(options);
}
