// What is hidden: the names that the owner gave, and everything that SQLite derives from their values.
import type Sqlite from "better-sqlite3";
import { didYouMean } from "../../../support/nearest.ts";
import { Failure } from "../../messages.ts";
import { fold } from "../../sql.ts";
import {
  columnDefinitions,
  type Entry,
  isVirtual,
  keyIsRowid,
  namesIn,
  ROWID_NAMES,
  readColumns,
  readEntries,
} from "./schema.ts";

/** Whole tables and views, and single columns. Names are compared as SQLite does. */
export class Hidden {
  readonly tables = new Set<string>();
  readonly columns = new Map<string, Set<string>>();
  /** Grows with each name that is new. */
  size = 0;

  add(table: string, column?: string): void {
    if (this.has(table, column)) return;
    this.size++;
    if (column === undefined) this.tables.add(fold(table));
    else this.columns.set(fold(table), this.columnsOf(table).add(fold(column)));
  }

  has(table: string, column?: string): boolean {
    return this.tables.has(fold(table)) || (column !== undefined && this.columnsOf(table).has(fold(column)));
  }

  columnsOf(table: string): Set<string> {
    return this.columns.get(fold(table)) ?? new Set();
  }

  /** Whether a statement with these words in it may read something hidden. */
  isReadBy(words: Set<string>): boolean {
    const readsColumn = ([table, columns]: [string, Set<string>]): boolean =>
      words.has(table) && (words.has("*") || [...columns].some((column) => words.has(column)));
    return [...this.tables].some((table) => words.has(table)) || [...this.columns].some(readsColumn);
  }
}

/** What the owner's names stand for in each file. One that matches nothing is an error: it may have been renamed. */
export function findHidden(
  connection: Sqlite.Database,
  schemas: readonly string[],
  names: readonly string[],
): Hidden[] {
  const files = schemas.map((schema) => ({ schema, entries: readEntries(connection, schema), hidden: new Hidden() }));
  for (const name of names) {
    const refuse = (cause: string): Failure => new Failure("unavailable", `Cannot hide ${name}: ${cause}`);
    // A name may itself contain dots, so it is never split, but compared with each way of writing what there is.
    const known: { written: string; add(): void }[] = [];
    for (const { schema, entries, hidden } of files)
      for (const entry of entries.filter(({ type }) => type === "table" || type === "view"))
        for (const table of [entry.name, `${schema}.${entry.name}`]) {
          known.push({ written: table, add: () => hidden.add(entry.name) });
          if (!fold(name).startsWith(`${fold(table)}.`)) continue;
          for (const column of readColumns(connection, entry.name, schema)) {
            const add = (): void => {
              if (entry.type === "view") throw refuse(`${table} is a view. Hide it whole, or the column of its table.`);
              if (isVirtual(entry)) throw refuse(`${table} is a virtual table. Hide it whole.`);
              hidden.add(entry.name, column.name);
            };
            known.push({ written: `${table}.${column.name}`, add });
          }
        }
    const matches = known.filter(({ written }) => fold(written) === fold(name));
    const spellings = known.map(({ written }) => written);
    if (matches.length === 0) throw refuse(`there is no such table or column.${didYouMean(name, spellings)}`);
    for (const { add } of matches) add();
  }
  return files.map(({ hidden }) => hidden);
}

/** A generated column gives away those that it is made from, and an INTEGER PRIMARY KEY is also the rowid. */
function addDerivedColumns(copy: Sqlite.Database, { name: table, sql }: Entry, hidden: Hidden): void {
  const gone = hidden.columnsOf(table);
  if (gone.size === 0) return;
  const columns = readColumns(copy, table);
  const definitions = columnDefinitions(sql);
  for (const { name, hidden: kind } of columns)
    if (kind > 1 && definitions.get(fold(name))?.some((token) => gone.has(token.name))) hidden.add(table, name);
  if (columns.every(({ name }) => hidden.has(table, name))) hidden.add(table);
  if (keyIsRowid(copy, table) && columns.some(({ name, pk }) => pk && hidden.has(table, name)))
    for (const alias of ROWID_NAMES) if (!columns.some(({ name }) => fold(name) === alias)) hidden.add(table, alias);
}

/** A foreign key to a hidden column holds its values. One to a table that is hidden whole shows only its keys. */
function addReferences(copy: Sqlite.Database, table: string, hidden: Hidden): void {
  const keys = copy.prepare(`SELECT "from", "table" AS parent, "to", seq FROM pragma_foreign_key_list(?)`).all(table);
  for (const { from, parent, to, seq } of keys as { from: string; parent: string; to: string | null; seq: number }[]) {
    const gone = hidden.columnsOf(parent);
    if (gone.size === 0) continue;
    const target = to ?? readColumns(copy, parent).find(({ pk }) => pk === seq + 1)?.name ?? "";
    if (gone.has(fold(target))) hidden.add(table, from);
  }
}

/** A virtual table, such as a full-text index, may name hidden data as its content, or be fed it by a trigger. */
function addIndexes(copy: Sqlite.Database, entries: Entry[], hidden: Hidden): void {
  const wordsOf = (type: string) =>
    entries.filter((entry) => entry.type === type).map(({ name, sql }) => ({ name: fold(name), words: namesIn(sql) }));
  const [views, triggers] = [wordsOf("view"), wordsOf("trigger")];
  const leaking = new Set<string>();
  const leaks = (words: Set<string>): boolean => hidden.isReadBy(words) || [...leaking].some((view) => words.has(view));
  for (let before = -1; before < leaking.size; ) {
    before = leaking.size;
    for (const { name, words } of views) if (leaks(words)) leaking.add(name);
  }
  for (const { name, sql } of entries.filter(isVirtual)) {
    const words = namesIn(sql);
    for (const column of readColumns(copy, name)) words.add(fold(column.name));
    // It finds its content's rows by rowid, unless it is told otherwise.
    if (!words.has("content_rowid")) words.add("rowid");
    if (leaks(words) || triggers.some((trigger) => trigger.words.has(fold(name)) && leaks(trigger.words)))
      hidden.add(name);
  }
}

/** A virtual table and the shadow tables that hold its data are hidden together. */
function addShadows(copy: Sqlite.Database, entries: Entry[], hidden: Hidden): void {
  const declared = new Set(copy.prepare("SELECT name FROM pragma_table_list WHERE type = 'shadow'").pluck().all());
  for (const owner of entries.filter(isVirtual)) {
    // SQLite's own modules declare theirs. For any other, a table that is named like one is taken for one.
    const declares = /\busing\s+\W?(fts|rtree|geopoly)/i.test(owner.sql);
    const shadows = entries.filter(({ type, name }) => {
      const suffix = fold(name).startsWith(`${fold(owner.name)}_`) && name.slice(owner.name.length + 1);
      return type === "table" && suffix && (!declares || (declared.has(name) && !suffix.includes("_")));
    });
    if (shadows.some(({ name }) => hidden.has(name) || hidden.columnsOf(name).size > 0)) hidden.add(owner.name);
    if (hidden.has(owner.name)) for (const { name } of shadows) hidden.add(name);
  }
}

/** Adds whatever would give a hidden value away, and then whatever would give that away. */
export function addDerived(copy: Sqlite.Database, entries: Entry[], hidden: Hidden): void {
  for (let before = 0; before < hidden.size; ) {
    before = hidden.size;
    for (const entry of entries.filter((each) => each.type === "table" && !isVirtual(each))) {
      addDerivedColumns(copy, entry, hidden);
      addReferences(copy, entry.name, hidden);
    }
    addIndexes(copy, entries, hidden);
    addShadows(copy, entries, hidden);
  }
}
