// Ranks tables by how well their names, their columns' names and the owner's notes match a few words.
import pluralize from "pluralize";
import { nearest } from "../../support/nearest.ts";
import { readColumns } from "../child/edit/schema.ts";
import { fold } from "../sql.ts";
import type { Table, TableNotes } from "../table.ts";
import { tablesBetween } from "./join-paths.ts";
import type { Knowledge } from "./knowledge.ts";
import { words } from "./names.ts";

const MOST_TERMS = 30;
/** The most words in a row that are tried as one name. */
const LONGEST_PHRASE = 8;
/** Models sometimes send the whole question. */
const FILLER = new Set(
  "a an and are by each for from how in is many of on or per the to what which who with".split(" "),
);
const WEIGHTS = { table: 3, column: 1.5, note: 1 };
/** A table that scores less than this share of the best is only named. */
const GOOD_SHARE = 0.5;

export interface Match {
  table: Table;
  /** The columns that match. It is left out if the search names the table, and so asks for all of them. */
  columns?: Set<string>;
  /** `needed`: the search names it, it is the best match for one of the words, or it joins two such tables. */
  rank: "needed" | "good" | "weak";
}

/** A name or a note, as its words and as those words run together. */
type Text = { words: string[]; joined: string };

function toText(text: string): Text {
  const parts = words(text.normalize("NFKD").replace(/[\u0300-\u036f]/g, ""));
  return { words: parts, joined: parts.join("") };
}

const formsOf = (word: string): string[] =>
  [...new Set([word, pluralize.singular(word), pluralize.plural(word)])].filter(Boolean);

/** 1 for a whole word. Less for a part of one, as in `orderitems`, and in scripts that have no spaces. */
function likeness(forms: string[], text: Text): number {
  if (!forms.some((form) => text.joined.includes(form))) return 0;
  if (forms.some((form) => text.joined === form || text.words.includes(form))) return 1;
  const isTelling = (form: string): boolean => form.length > 3 || /[^ -~]/.test(form);
  const isFound = (form: string): boolean =>
    isTelling(form) ? text.joined.includes(form) : form.length > 2 && text.words.some((word) => word.startsWith(form));
  return forms.some(isFound) ? 0.5 : 0;
}

/** The tables that match at all, the best first. */
export function search(knowledge: Knowledge, text: string, notesOn: (table: Table) => TableNotes | undefined): Match[] {
  const index = knowledge.answer("search", () =>
    knowledge.tables.map((table) => ({
      table,
      name: toText(table.name),
      file: table.schema === "main" ? "" : toText(table.schema).joined,
      columns: readColumns(knowledge.connection, table.name, table.schema).map(({ name }) => ({
        name,
        text: toText(name),
      })),
    })),
  );
  const entries = index.map((entry) => {
    const { description = "", columns = {} } = notesOn(entry.table) ?? {};
    const notes = [["", description], ...Object.entries(columns)].filter(([, note]) => note);
    return { ...entry, notes: notes.map(([name = "", note = ""]) => ({ name: fold(name), text: toText(note) })) };
  });
  const all = toText(text).words;
  const typed = all.every((word) => FILLER.has(word)) ? all : all.filter((word) => !FILLER.has(word));
  const fitsOf = (forms: string[]): number[] =>
    entries.map(({ name, file, columns, notes }) => {
      const best = (parts: { text: Text }[]): number =>
        parts.reduce((most, part) => Math.max(most, likeness(forms, part.text)), 0);
      const inFile = forms.includes(file) ? WEIGHTS.note : 0;
      return Math.max(
        WEIGHTS.table * likeness(forms, name),
        WEIGHTS.column * best(columns),
        WEIGHTS.note * best(notes),
        inFile,
      );
    });
  const terms = [...new Set(typed)].slice(0, MOST_TERMS).map((word) => {
    let forms = formsOf(word);
    let fits = fitsOf(forms);
    if (word.length > 4 && !fits.some(Boolean)) {
      const known = entries.flatMap(({ name, columns }) => [
        ...name.words,
        ...columns.flatMap((column) => column.text.words),
      ]);
      forms = formsOf(nearest(word, new Set(known)) ?? word);
      fits = fitsOf(forms);
    }
    // A word that few tables have says more about which one is meant.
    return { forms, fits, rarity: Math.log(1 + entries.length / (1 + fits.filter(Boolean).length)) };
  });
  // Words that stand side by side may be one name, as `unit price` is `UnitPrice`.
  const phrases = new Map<string, number>();
  for (let start = 0; start < all.length; start++)
    for (let end = start + 1; end <= Math.min(all.length, start + LONGEST_PHRASE); end++)
      for (const last of formsOf(all[end - 1] as string))
        phrases.set(all.slice(start, end - 1).join("") + last, end - start);
  const searched = new Set(terms.flatMap(({ forms }) => forms));
  const rarest = Math.max(...terms.map(({ rarity, fits }) => (fits.some(Boolean) ? rarity : 0)));

  const scored = entries.flatMap(({ table, name, columns, notes }, at) => {
    const base = terms.reduce((sum, { fits, rarity }) => sum + (fits[at] as number) * rarity, 0);
    if (base === 0) return [];
    const share = phrases.has(name.joined)
      ? 1
      : name.words.filter((word) => searched.has(word)).length / (name.words.length || 1);
    const longestColumn = columns.reduce((most, column) => Math.max(most, phrases.get(column.text.joined) ?? 0), 0);
    const isHit = (part: { text: Text }): boolean => terms.some(({ forms }) => likeness(forms, part.text) > 0);
    const noted = notes.filter(isHit).map((note) => note.name);
    const hits = columns.filter((column) => isHit(column) || noted.includes(fold(column.name)));
    const score = base + rarest * (2 * share + longestColumn ** 2);
    return [{ table, at, score, isNamed: share === 1, columns: new Set(hits.map((column) => column.name)) }];
  });
  scored.sort((a, b) => b.score - a.score);

  const uncovered = new Set(terms);
  const matches = scored.map(({ table, at, score, isNamed, columns }): Match => {
    const covers = [...uncovered].filter(({ fits }) => fits[at]);
    for (const term of covers) uncovered.delete(term);
    if (isNamed) return { table, rank: "needed" };
    const isGood = score >= GOOD_SHARE * (scored[0]?.score ?? 0);
    return { table, columns, rank: covers.length > 0 ? "needed" : isGood ? "good" : "weak" };
  });
  const ranked = (rank: Match["rank"]): Match[] => matches.filter((match) => match.rank === rank);
  const between = tablesBetween(
    knowledge,
    ranked("needed").map(({ table }) => table),
  );
  return [
    ...ranked("needed"),
    ...between.map((table): Match => ({ table, columns: new Set(), rank: "needed" })),
    ...[...ranked("good"), ...ranked("weak")].filter(({ table }) => !between.includes(table)),
  ];
}
