// What has been learnt about the database so far. Each part is read when it is first needed, and kept until the file changes.
import type { Database as Connection } from "better-sqlite3";
import { spell } from "../child/advise.ts";
import { columnDefinitions } from "../child/edit/schema.ts";
import type { Scene } from "../child/scene.ts";
import { fold, quoteName, scan, type Token } from "../sql.ts";
import { TABLES, type Table, toTable } from "../table.ts";
import { findCredentialColumns, readsCredential } from "./credential-columns.ts";
import { dateHint } from "./dates.ts";
import { type Facts, findFacts, type Telling } from "./facts.ts";
import { ifReadable } from "./reading.ts";
import { measure, type Size, takeSample } from "./sample.ts";
import { readStructure, type Structure } from "./structure.ts";

/** Sampled values take memory, so only so many tables keep theirs. */
const TABLES_WITH_FACTS = 12;
/** A table of names, such as of categories, has little more than an id and the name. */
const LOOKUP_COLUMNS = 3;

/** The facts of each column, by its name. A column that looks like a credential has `withheld` in their place. */
type TableFacts = Map<string, Facts | "withheld">;

const withheldIn = (facts: TableFacts = new Map()): string[] =>
  [...facts.keys()].filter((name) => facts.get(name) === "withheld");

/** Returns what `make` gave the first time. A failure is not kept, as the next job may see a repaired copy of the file. */
function remember<Key, Item>(memory: Map<Key, Item>, key: Key, make: () => Item): Item {
  const item = memory.get(key) ?? make();
  if (item !== undefined && !(item as Structure).problem) memory.set(key, item);
  return item;
}

export class Knowledge {
  static #latest: Knowledge | undefined;

  connection: Connection;
  readonly tables: Table[];
  readonly answers = new Map<string, unknown>();
  readonly #version: string;
  readonly #structures = new Map<Table, Structure>();
  readonly #sizes = new Map<Table, Size | undefined>();
  readonly #facts = new Map<Table, TableFacts | undefined>();

  static of(scene: Scene): Knowledge {
    const latest = Knowledge.#latest;
    const knowledge = latest && latest.#version === scene.version ? latest : new Knowledge(scene);
    knowledge.connection = scene.connection;
    Knowledge.#latest = knowledge;
    return knowledge;
  }

  private constructor({ connection, version, schemas }: Scene) {
    this.connection = connection;
    this.#version = version;
    const tables = (connection.prepare(TABLES).all() as Table[]).map(toTable);
    this.tables = tables.sort((a, b) => schemas.indexOf(a.schema) - schemas.indexOf(b.schema));
  }

  /** Without a schema, the first file that has such a table gives it, as in SQL. */
  find(name: string, schema?: string): Table | undefined {
    const [folded, foldedSchema] = [fold(name), schema && fold(schema)];
    return this.tables.find(
      (table) =>
        table.name.length === name.length &&
        fold(table.name) === folded &&
        (!foldedSchema || fold(table.schema) === foldedSchema),
    );
  }

  /** Its CREATE statement. */
  definition({ schema, name }: Table): string {
    const sql = `SELECT sql FROM ${quoteName(schema)}.sqlite_schema WHERE name = ? AND type <> 'trigger'`;
    return this.connection.prepare(sql).pluck().get(name) as string;
  }

  structure(table: Table): Structure {
    return remember(this.#structures, table, () => readStructure(this.connection, table));
  }

  /** Only of an ordinary table: nothing bounds the time that a view or a virtual table takes to give a row. */
  size(table: Table): Size | undefined {
    if (table.type !== "table") return undefined;
    return remember(this.#sizes, table, () => ifReadable(() => measure(this.connection, table.from)));
  }

  /** Only of an ordinary table, too. */
  facts(table: Table): TableFacts | undefined {
    const [oldest] = this.#facts.keys();
    if (oldest && this.#facts.size >= TABLES_WITH_FACTS && !this.#facts.has(table)) this.#facts.delete(oldest);
    return remember(this.#facts, table, () => {
      const size = this.size(table);
      // A generated column may be worked out each time that it is read, and nothing bounds how long that takes.
      const all = this.structure(table).columns;
      const columns = all.filter(({ generated }) => !generated);
      const names = columns.map(({ name }) => name);
      const sample = size && ifReadable(() => takeSample(this.connection, table.from, size, names.map(quoteName)));
      if (!sample) return undefined;
      const withheld = findCredentialColumns(table.name, names, sample.columns);
      const facts: TableFacts = new Map(
        columns.map(({ name, type }, index) => [
          name,
          withheld[index] ? "withheld" : findFacts(sample.columns[index] ?? [], sample.whole, dateHint(name, type)),
        ]),
      );
      if (columns.length < all.length) this.#withholdGenerated(table, facts);
      return facts;
    });
  }

  /** A generated column may be made from a credential, or from another such column. */
  #withholdGenerated(table: Table, facts: TableFacts): void {
    const formulas = columnDefinitions(this.definition(table));
    const open = () => this.structure(table).columns.filter(({ name }) => !facts.has(name));
    for (let count = 0; count < facts.size; ) {
      count = facts.size;
      const withheld = withheldIn(facts);
      for (const { name } of open())
        if (readsCredential(formulas.get(fold(name)) ?? [], withheld)) facts.set(name, "withheld");
    }
  }

  /** For each column of a view, the facts of the table's column that it shows unchanged, if there is one. */
  #origins(view: Table): [name: string, facts: Facts | "withheld" | undefined][] {
    const columns = ifReadable(() => this.connection.prepare(`SELECT * FROM ${view.from}`).columns()) ?? [];
    return columns.map(({ name, column, table, database }) => {
      const origin = table === null ? undefined : this.find(table, database ?? undefined);
      return [name, origin && this.facts(origin)?.get(column ?? "")];
    });
  }

  /** The facts that may be told. A view may leave rows out, so its columns keep only the form of their dates. */
  knownFacts(table: Table): Map<string, Facts> {
    const known = new Map<string, Facts>();
    for (const [name, facts] of table.type === "view" ? this.#origins(table) : (this.facts(table) ?? [])) {
      if (!facts || facts === "withheld") continue;
      if (table.type !== "view") known.set(name, facts);
      else if (facts.date) known.set(name, { ...findFacts([], false), date: facts.date });
    }
    return known;
  }

  /** The columns whose values or sources show that they may hold a credential. */
  withheld(table: Table): string[] {
    if (table.type !== "view") return withheldIn(this.facts(table));
    // A Set is also a queue, so this goes on through every view that a view names.
    const reached = new Set([table]);
    let tokens: Token[] = [];
    for (const view of reached) {
      if (view.type !== "view") continue;
      const own = scan(this.definition(view));
      const names = new Set(own.map(({ name }) => name));
      for (const other of this.tables) if (names.has(fold(other.name))) reached.add(other);
      tokens = tokens.concat(own);
    }
    const isSuspect = readsCredential(
      tokens,
      [...reached].flatMap((source) => withheldIn(this.facts(source))),
    );
    // A column that the view works out may be made from anything, and SQLite names only one source of a UNION's.
    const isUnion = tokens.some(({ name }) => name === "union");
    return this.#origins(table).flatMap(([name, facts]) =>
      facts === "withheld" || (isSuspect && (!facts || isUnion)) ? name : [],
    );
  }

  /** What a column is to its table, which decides the facts that are worth telling. */
  role(table: Table, column: string): Omit<Telling, "brief"> {
    const { columns, primaryKey, foreignKeys } = this.structure(table);
    const isKey = primaryKey.includes(column) || foreignKeys.some((key) => key.columns.includes(column));
    return { sql: spell(this.connection, column), isKey, isLookup: columns.length <= LOOKUP_COLUMNS };
  }

  /** A finished answer, or a part of one, under a key of its maker's choosing. */
  answer<Answer>(key: string, make: () => Answer): Answer {
    return remember(this.answers, key, make) as Answer;
  }
}

/** Returns a function that tells when this process has worked for so long. Waiting on a busy machine does not count. */
export function workLimit(milliseconds: number): () => boolean {
  const start = process.cpuUsage();
  return () => {
    const { user, system } = process.cpuUsage(start);
    return user + system > milliseconds * 1000;
  };
}
