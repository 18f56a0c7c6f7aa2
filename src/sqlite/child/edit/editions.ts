// Edited copies of the files, each kept for as long as its original is unchanged.
import { existsSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type Sqlite from "better-sqlite3";
import { type ChildArguments, Failure } from "../../messages.ts";
import { classify } from "../classify.ts";
import { connect, uriOf } from "../connect.ts";
import { makeRoom } from "../file/folder.ts";
import { copySnapshot, type Snapshot } from "../file/snapshot.ts";
import { findHidden, type Hidden } from "./hidden.ts";
import { compact, hide } from "./hide.ts";
import { needsRepair, type Recollated, repair } from "./repair.ts";

/** The files as they are; made readable where they need it; or that, and without what is hidden. */
export type Edition = "plain" | "repaired" | "visible";

/** A file that needs no edit has no path. */
type Edited = { version: string; path?: string; recollated: Recollated[] };

/** Nothing is lost if an edit is cut short, and the rules that guard the original would only get in its way. */
export const EDITING = `PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA writable_schema = ON;
  PRAGMA foreign_keys = OFF; PRAGMA ignore_check_constraints = ON; PRAGMA legacy_alter_table = ON`;

export class Editions {
  readonly #settings: ChildArguments;
  readonly #onCopy: () => void;
  /** By the path that the copy has, or would have. */
  readonly #edited = new Map<string, Edited>();

  constructor(settings: ChildArguments, onCopy: () => void) {
    this.#settings = settings;
    this.#onCopy = onCopy;
  }

  /** `openOriginals` gives a connection to the snapshots as they are. */
  get(edition: Edition, snapshots: Snapshot[], openOriginals: () => Sqlite.Database): Edited[] {
    const { files, folder, hide: names } = this.#settings;
    const schemas = files.map(({ schema }) => schema);
    let hiddenInEach: Hidden[] | undefined;
    return snapshots.map((snapshot, index) => {
      const { version } = snapshot;
      const path = join(folder, `${edition}-${index}.db`);
      let edited = this.#edited.get(path);
      if (edited?.version === version && (!edited.path || existsSync(path))) return edited;
      this.#edited.delete(path);
      if (edition === "visible") hiddenInEach ??= findHidden(openOriginals(), schemas, names);
      const hidden = hiddenInEach?.[index];
      const repairs = needsRepair(openOriginals(), schemas[index] as string);
      edited = { version, recollated: [] };
      if (repairs || hidden?.size) edited = { version, path, recollated: this.#edit(snapshot, path, repairs, hidden) };
      if (edited.path || snapshot.intact()) this.#edited.set(path, edited);
      return edited;
    });
  }

  #edit(snapshot: Snapshot, path: string, repairs: boolean, hidden: Hidden | undefined): Recollated[] {
    this.#onCopy();
    copySnapshot(snapshot, path);
    const compacted = `${path}-compacted`;
    let recollated: Recollated[] = [];
    let isCompacted = false;
    try {
      connect(this.#settings, [{ schema: "main", uri: uriOf(path, "mode=rw") }], (copy) => {
        copy.unsafeMode().exec(EDITING);
        if (repairs) recollated = repair(copy);
        if (!hidden?.size) return;
        makeRoom(path, 2 * statSync(path).size);
        hide(copy, hidden);
        writeFileSync(compacted, "", { mode: 0o600 });
        isCompacted = compact(copy, compacted);
      }).close();
      if (isCompacted) renameSync(compacted, path);
    } catch (error) {
      if (error instanceof Failure) throw error;
      // The fault is not in the query, so advice to change that would not work.
      throw new Failure("unavailable", `A private copy of the database could not be edited: ${classify(error).reason}`);
    } finally {
      rmSync(compacted, { force: true });
    }
    return recollated.filter(({ table, column }) => !hidden?.has(table, column));
  }
}
