// The answer of list_tables: as much about each table as fits in a small result.
import { clip } from "../../support/clip.ts";
import { spell } from "../child/advise.ts";
import type { Scene } from "../child/scene.ts";
import { fold } from "../sql.ts";
import { type Notes, noteFinder, type Table, type TableNotes, tableNoteFinder } from "../table.ts";
import { sayFacts } from "./facts.ts";
import { Knowledge, workLimit } from "./knowledge.ts";
import { search } from "./search.ts";
import { affinityOf, type Column, type ForeignKey } from "./structure.ts";

/** About 4,000 tokens. Only a list of bare names may be longer. */
const OVERVIEW_BYTES = 16_000;
/** Once a search has covered all its words, it adds no table beyond this. */
const SEARCH_BYTES = 1200;
/** Of a wider table, a search gives only the keys, the matches and the first few columns, unless it names the table. */
const SEARCH_COLUMNS = 24;
const OTHER_MATCHES = 8;
const SAMPLING_MS = 600;

export type ListedTable = {
  name: string;
  type: Table["type"];
  description?: string;
  rows?: number;
  rowsAtLeast?: number;
  /** The facts come from so many of its rows. */
  sampled?: number;
  columns?: string[];
  /** The keys that have several columns. */
  keys?: string[];
  problem?: string;
};

export type Listing = { tables: ListedTable[]; truncated: boolean; note?: string };

export interface OverviewRequest {
  search?: string;
  notes?: Notes;
  /** Whether anything may be said about the rows. */
  values: boolean;
  maxBytes: number;
}

/** Each level leaves out what the one before it adds. */
type Detail = "facts" | "columns" | "names";

const sizeOf = (data: unknown): number => Buffer.byteLength(JSON.stringify(data));

function shortType({ type = "" }: Column): string {
  const affinity = affinityOf(type);
  return affinity === "text" ? "TEXT" : affinity === "integer" ? "INT" : type.replace(/\s*\(.*/s, "");
}

class Lister {
  readonly #knowledge: Knowledge;
  readonly #request: OverviewRequest;
  readonly notesOn: (table: Table) => TableNotes | undefined;
  readonly #isLate = workLimit(SAMPLING_MS);
  /** Some table's facts were left out for time. */
  hurried = false;

  constructor(knowledge: Knowledge, request: OverviewRequest) {
    this.#knowledge = knowledge;
    this.#request = request;
    this.notesOn = tableNoteFinder(request.notes);
  }

  #spell(...names: (string | null)[]): string {
    return names.map((name) => spell(this.#knowledge.connection, name ?? "rowid")).join(",");
  }

  /** Such as `→ customer`, with the other side's columns only if their names differ. */
  #sayTarget({ schema }: Table, { columns, table, references }: ForeignKey): string {
    const isAlike = references.every((column, index) => fold(column ?? "") === fold(columns[index] ?? ""));
    const others = isAlike || references.includes(null) ? "" : `(${this.#spell(...references)})`;
    return `→ ${schema === "main" ? "" : `${this.#spell(schema)}.`}${this.#spell(table)}${others}`;
  }

  /** The size and the phrases for each column. They are kept, so a second call goes on where the first ran out of time. */
  #glance(table: Table): { size: Partial<ListedTable>; phrases: Map<string, string[]> } | undefined {
    const knowledge = this.#knowledge;
    const key = `glance ${table.from}`;
    if (!this.#request.values) return undefined;
    if (!knowledge.answers.has(key) && this.#isLate()) {
      this.hurried = true;
      return undefined;
    }
    return knowledge.answer(key, () => {
      const { rows, accuracy } = knowledge.size(table) ?? {};
      const size: Partial<ListedTable> = accuracy === "atLeast" ? { rowsAtLeast: rows } : { rows };
      const phrases = new Map<string, string[]>();
      for (const [name, facts] of knowledge.knownFacts(table)) {
        phrases.set(name, sayFacts(facts, { ...knowledge.role(table, name), brief: true }));
        if (!facts.whole && table.type === "table") size.sampled = facts.rows;
      }
      return { size, phrases };
    });
  }

  list(table: Table, detail: Detail, matched?: Set<string>): ListedTable {
    const notes = this.notesOn(table);
    const listed: ListedTable = { name: table.label, type: table.type, description: notes?.description };
    if (detail === "names") return listed;
    const { columns, primaryKey, foreignKeys, problem } = this.#knowledge.structure(table);
    if (problem) return { ...listed, problem };
    const glance = detail === "facts" ? this.#glance(table) : undefined;
    const meaningOf = noteFinder(detail === "facts" ? notes?.columns : undefined);
    const lines = columns.flatMap((column, index) => {
      const { name } = column;
      const joins = foreignKeys.filter((key) => key.columns.length === 1 && key.columns[0] === name);
      const isPrimary = primaryKey.length === 1 && primaryKey[0] === name;
      const isWanted = !matched || matched.has(name) || isPrimary || joins.length > 0 || index < SEARCH_COLUMNS / 3;
      if (!isWanted && columns.length > SEARCH_COLUMNS) return [];
      const type = detail === "facts" && table.type !== "view" && joins.length === 0 && shortType(column);
      const head = [this.#spell(name), type, isPrimary && "PK", ...joins.map((key) => this.#sayTarget(table, key))];
      const meaning = meaningOf(name);
      const line = [...head, glance?.phrases.get(name)?.join("; "), meaning && `-- ${meaning}`];
      return line.filter(Boolean).join(" ");
    });
    if (lines.length < columns.length) lines.push(`… ${columns.length - lines.length} more: see describe_table`);
    const keys = foreignKeys.flatMap((key) =>
      key.columns.length > 1 ? `(${this.#spell(...key.columns)}) ${this.#sayTarget(table, key)}` : [],
    );
    if (primaryKey.length > 1) keys.unshift(`PK (${this.#spell(...primaryKey)})`);
    return { ...listed, ...glance?.size, columns: lines, ...(keys.length > 0 && { keys }) };
  }

  /** The tables at this level, up to the first that does not fit. */
  listWithin(bytes: number, tables: Table[], detail: Detail): ListedTable[] {
    const listed: ListedTable[] = [];
    let room = bytes;
    for (const table of tables) {
      const entry = this.list(table, detail);
      room -= sizeOf(entry) + 1;
      if (room < 0) break;
      listed.push(entry);
    }
    return listed;
  }
}

const HOW_TO_SEARCH = "Call list_tables with search, such as a few words of the question, for";
/** Room for the note, and the members around the tables. */
const FRAME_BYTES = 360;

function listAll(lister: Lister, { tables }: Knowledge, maxBytes: number): Listing {
  const room = Math.min(OVERVIEW_BYTES, maxBytes) - FRAME_BYTES;
  const plain = lister.listWithin(room, tables, "columns");
  if (plain.length === tables.length) {
    const full = lister.listWithin(room, tables, "facts");
    if (full.length === tables.length) return { tables: full, truncated: false };
    return { tables: plain, truncated: false, note: `${HOW_TO_SEARCH} types, sizes and the form of values.` };
  }
  const names = lister.listWithin(maxBytes - FRAME_BYTES, tables, "names");
  const truncated = names.length < tables.length;
  const count = truncated ? `These are ${names.length} of ${tables.length}. ` : "";
  return { tables: names, truncated, note: `${count}${HOW_TO_SEARCH} the tables that match, with their columns.` };
}

function listMatches(lister: Lister, knowledge: Knowledge, text: string, maxBytes: number): Listing {
  const matches = search(knowledge, text, lister.notesOn);
  if (matches.length === 0) {
    const note = "No table, column or note matches. Try other words, or leave out search to see every table.";
    return { tables: [], truncated: false, note };
  }
  const tables: ListedTable[] = [];
  const others: string[] = [];
  let bytes = 0;
  for (const { table, columns, rank } of matches) {
    const room = Math.min(rank === "needed" ? OVERVIEW_BYTES : SEARCH_BYTES, maxBytes - FRAME_BYTES) - bytes;
    const mayFit = rank === "needed" || (rank === "good" && room > 0 && others.length === 0);
    let entry = mayFit ? lister.list(table, "facts", columns) : undefined;
    if (entry && sizeOf(entry) > room && rank === "needed") entry = lister.list(table, "columns", columns ?? new Set());
    if (entry && sizeOf(entry) <= room) {
      tables.push(entry);
      bytes += sizeOf(entry) + 1;
    } else others.push(table.label);
  }
  if (others.length === 0) return { tables, truncated: false };
  const named = clip(others.slice(0, OTHER_MATCHES).join(", "), FRAME_BYTES / 3);
  const rest = others.length > OTHER_MATCHES ? ` and ${others.length - OTHER_MATCHES} more` : "";
  return { tables, truncated: true, note: `Other matches: ${named}${rest}.` };
}

export function overview(scene: Scene, request: OverviewRequest): Listing {
  const knowledge = Knowledge.of(scene);
  const lister = new Lister(knowledge, request);
  const { search: text = "", maxBytes } = request;
  const isSearch = /[\p{L}\p{N}]/u.test(text);
  const key = `overview ${JSON.stringify({ ...request, search: undefined })}`;
  const listing = isSearch
    ? listMatches(lister, knowledge, text, maxBytes)
    : knowledge.answer(key, () => listAll(lister, knowledge, maxBytes));
  if (!lister.hurried) return listing;
  if (!isSearch) knowledge.answers.delete(key);
  const note = "There was no time to sample every table. describe_table gives the facts of one.";
  return { ...listing, note: [listing.note, note].filter(Boolean).join(" ") };
}
