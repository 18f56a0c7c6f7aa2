import type Sqlite from "better-sqlite3";
import { loadDriver } from "../file.ts";
import { type ChildSettings, Failure } from "../messages.ts";
import { quoteName } from "../sql.ts";
import { addFunctions } from "./functions.ts";

/** SQLite takes all after `file:` as the system's own path, which a UNC path needs. Only these three mean more. */
export const uriOf = (path: string, query: string): string =>
  `file:${path.replace(/[%?#]/g, (character) => encodeURIComponent(character))}?${query}`;

function loadExtensions(connection: Sqlite.Database, extensions: readonly string[]): void {
  for (const extension of extensions) {
    try {
      // This allows the C call alone. The SQL function load_extension() stays refused.
      connection.loadExtension(extension);
    } catch (error) {
      throw new Failure("unavailable", `The extension ${extension} cannot be loaded: ${(error as Error).message}.`);
    }
  }
}

/** Opens one database as `main`, or attaches several, each under its name. Closes it again if `setUp` throws. */
export function connect(
  { extensions, busyTimeoutMs }: ChildSettings,
  targets: { schema: string; uri: string | Buffer }[],
  setUp: (connection: Sqlite.Database) => void,
  { writes = false } = {},
): Sqlite.Database {
  const main = targets.find(({ schema }) => schema === "main");
  const connection = new (loadDriver())(main?.uri ?? ":memory:", { fileMustExist: true, timeout: busyTimeoutMs });
  try {
    addFunctions(connection, writes);
    loadExtensions(connection, extensions);
    if (!main) for (const { schema, uri } of targets) connection.prepare(`ATTACH ? AS ${quoteName(schema)}`).run(uri);
    setUp(connection);
    return connection;
  } catch (error) {
    connection.close();
    throw error;
  }
}

/** The start of the name of a table that never exists, so that an error which names it can be recognised. */
export const IN_SEVERAL_FILES = "in several files: ";

/** SQLite would quietly take a table that several files have from the first. A view of that name is found sooner. */
export function guardSharedNames(connection: Sqlite.Database): void {
  const shared = connection
    .prepare(
      `SELECT name, group_concat(schema, ' ' ORDER BY schema) AS schemas FROM pragma_table_list
       WHERE name NOT LIKE 'sqlite\\_%' ESCAPE '\\' GROUP BY name COLLATE NOCASE HAVING count(*) > 1`,
    )
    .all() as { name: string; schemas: string }[];
  for (const { name, schemas } of shared) {
    const missing = `${IN_SEVERAL_FILES}${schemas}: ${name}`;
    connection.exec(`CREATE VIEW main.${quoteName(name)} AS SELECT * FROM ${quoteName(missing)}`);
  }
}
