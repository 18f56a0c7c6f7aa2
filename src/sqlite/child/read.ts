// The jobs that only read.
import type Sqlite from "better-sqlite3";
import {
  type ChildArguments,
  Failure,
  type Notice,
  OR_ALLOW_LOCKS,
  type ReadJob,
  type ReplyHead,
} from "../messages.ts";
import { checkOpening, ONLY_READS } from "../sql.ts";
import { classify } from "./classify.ts";
import type { Edition } from "./edit/editions.ts";
import { findHidden } from "./edit/hidden.ts";
import { REPAIRABLE, warnOfCollations } from "./edit/repair.ts";
import { sizeOf } from "./file/look.ts";
import { runQuery } from "./query.ts";
import type { Reader, Reading } from "./reader.ts";
import type { Scene } from "./scene.ts";

/** A job that looks at every table gets them repaired beforehand, unless copying the files would take too long. */
const LARGEST_REPAIRED_UNASKED = 2 ** 30;

/** A task prepares statements that are not counted one by one. This is their length, at a guess. */
const SQL_OF_A_TASK = 10_000;

// A table's name cannot be computed or escaped, so every way to reach one of these spells it out.
const TELLS_PATH = /pragma_database_list/i;
const TELLS_SIZES = /dbstat|pragma_(page_count|freelist_count|integrity_check|quick_check)/i;

export type Outcome = { head: ReplyHead; json?: string };
export type Task = (scene: Scene, input: never) => unknown;

export interface Workplace {
  settings: ChildArguments;
  reader: Reader;
  notify(notice: Notice, json?: string): void;
}

function prepare(connection: Sqlite.Database, sql: string, edition: Edition, fromModel = false): Sqlite.Statement {
  checkOpening(sql);
  if (fromModel && TELLS_PATH.test(sql))
    throw new Failure("failed", "The file's path is private.", "The names of the databases are in pragma_table_list.");
  const sizes = edition === "visible" && TELLS_SIZES.exec(sql);
  if (sizes)
    throw new Failure("failed", `${sizes[0]} is not available, as it measures hidden data too.`, "Count rows instead.");
  const statement = connection.prepare(sql);
  if (statement.readonly && statement.reader) return statement;
  throw new Failure("not_read_only", "This statement writes, and the database is read-only.", ONLY_READS);
}

/** A task that runs a model's SQL has it in its input. */
const sqlOf = (job: ReadJob): string | undefined =>
  ((job.type === "task" ? job.input : job) as { sql?: string } | undefined)?.sql;

function sceneOf({ settings, notify }: Workplace, reading: Reading, prepare: Scene["prepare"]): Scene {
  const { connection, version, recollated, intact } = reading;
  return {
    connection,
    version,
    schemas: settings.files.map(({ schema }) => schema),
    prepare,
    collationWarnings: (sql) => warnOfCollations(sql, recollated),
    progress: (progress, message) => notify({ progress, message }),
    fallback(result, fallbackMs) {
      if (!intact()) throw new Error("The job must run again.");
      notify({ fallbackMs }, JSON.stringify(result ?? null));
    },
  };
}

function readEdition(workplace: Workplace, job: ReadJob, edition: Edition, task?: Task): Outcome {
  let sql = sqlOf(job);
  return workplace.reader.read(edition, (sql?.length ?? 0) + (task ? SQL_OF_A_TASK : 0), (reading) => {
    const { connection, recollated } = reading;
    try {
      if (job.type === "query") {
        const { json, rowCount, losses } = runQuery(prepare(connection, job.sql, edition, job.fromModel), job);
        const warnings = warnOfCollations(job.sql, recollated);
        return { head: losses.length + warnings.length > 0 ? { rowCount, losses, warnings } : { rowCount }, json };
      }
      const scene = sceneOf(workplace, reading, (text) => {
        sql = text;
        return prepare(connection, text, edition, job.type === "task");
      });
      if (job.type === "task") return { head: {}, json: JSON.stringify(task?.(scene, job.input as never) ?? null) };
      if (job.type === "open") findHidden(connection, scene.schemas, workplace.settings.hide);
      else scene.prepare(job.sql);
      return { head: {} };
    } catch (error) {
      throw classify(error, sql === undefined ? undefined : { connection, sql });
    }
  });
}

/** An edited copy is needed whether or not locks are allowed, so advice to allow them would not work. */
function readCopy(workplace: Workplace, job: ReadJob, edition: Edition, task?: Task): Outcome {
  try {
    return readEdition(workplace, job, edition, task);
  } catch (error) {
    throw error instanceof Failure
      ? new Failure(error.kind, error.reason, error.advice.replace(OR_ALLOW_LOCKS, ""))
      : error;
  }
}

export function read(workplace: Workplace, job: ReadJob, task?: Task): Outcome {
  const { hide, files, allowLocks } = workplace.settings;
  if (hide.length > 0 && !job.declared && job.type !== "open") return readCopy(workplace, job, "visible", task);
  const isSmall = ({ path }: { path: string }): boolean => (sizeOf(path) ?? 0) <= LARGEST_REPAIRED_UNASKED;
  try {
    if (task && sqlOf(job) === undefined && !allowLocks && files.every(isSmall))
      return readEdition(workplace, job, "repaired", task);
  } catch (error) {
    // What needs no repair can be read without one, such as when there is no room for a copy.
    if (error instanceof Failure && error.kind === "busy") throw error;
  }
  try {
    return readEdition(workplace, job, "plain", task);
  } catch (error) {
    if (!(error instanceof Failure && REPAIRABLE.test(error.reason))) throw error;
    return readCopy(workplace, job, "repaired", task);
  }
}
