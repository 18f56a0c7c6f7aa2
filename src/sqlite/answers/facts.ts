// What a column's sampled values say about it that its declaration does not.
import { holdsCredential } from "./credential-columns.ts";
import {
  type DateForm,
  type DateHint,
  dayOf,
  type Epoch,
  isSet,
  nearlyAll,
  numberDateForm,
  READINGS,
  textDateForm,
  toDatetime,
  toUnixSeconds,
} from "./dates.ts";
import { isLabel, literal } from "./names.ts";
import type { Value } from "./reading.ts";

const FEW_VALUES = 25;
/** The most numbers that are listed, and the most texts in an overview. */
const FEWER_VALUES = 12;
const LONGEST_LISTED = 60;
const MOST_JSON_KEYS = 20;

const NUMBER = /^\s*[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?\s*$/i;
/** Such as $5 and 1,234.50, of which SQLite's arithmetic reads only the leading digits. */
export const FORMATTED_NUMBER = /^-?(\p{Sc} ?-?\d[\d,.]*|\d{1,3}(,\d{3})+(\.\d+)?|\d+,\d\d?)$/u;
/** What imported files put where a value is missing. */
const isPlaceholder = (text: string): boolean => /^(|-+|\?|n\/?a|null|none|nan|unknown)$/i.test(text.trim());

export const isNumberText = (text: string): boolean => NUMBER.test(text);

export interface Facts {
  /** The values come from every row. */
  whole: boolean;
  rows: number;
  nulls: number;
  /** The distinct values of each kind, the commonest first. */
  texts: string[];
  numbers: number[];
  /** Which kind nearly all the rows with a real value have. */
  holds?: "text" | "numbers";
  /** There are few distinct values, and they repeat. */
  few: boolean;
  date?: DateForm;
  numbersAsText?: "plain" | "formatted";
}

export function findFacts(values: Value[], whole: boolean, hint: DateHint = "not dates"): Facts {
  const counts = new Map<string | number, number>();
  let [nulls, others, textRows, numberRows] = [0, 0, 0, 0];
  for (const value of values) {
    if (value === null) nulls++;
    else if (typeof value === "object") others++;
    else counts.set(value, (counts.get(value) ?? 0) + 1);
  }
  const [texts, numbers, realTexts]: [string[], number[], string[]] = [[], [], []];
  for (const [value, count] of [...counts].sort((a, b) => b[1] - a[1])) {
    if (typeof value === "number") {
      numbers.push(value);
      numberRows += count;
      continue;
    }
    texts.push(value);
    if (isPlaceholder(value)) continue;
    realTexts.push(value);
    textRows += count;
  }
  const holds = textRows > numberRows * 19 ? "text" : numberRows > textRows * 19 ? "numbers" : undefined;
  const few = others === 0 && counts.size > 0 && counts.size <= FEW_VALUES && values.length - nulls >= counts.size * 2;
  const facts: Facts = { whole, rows: values.length, nulls, texts, numbers, holds, few };
  if (holds === "numbers") facts.date = numberDateForm(numbers, hint);
  if (holds !== "text") return facts;
  if (nearlyAll(realTexts, isNumberText)) {
    facts.numbersAsText = "plain";
    facts.date = numberDateForm(realTexts.map(Number), hint === "unknown" ? "not dates" : hint);
  } else if (nearlyAll(realTexts, (text) => isNumberText(text) || FORMATTED_NUMBER.test(text)))
    facts.numbersAsText = "formatted";
  else facts.date = textDateForm(realTexts);
  return facts;
}

/** Whether a value is short and harmless enough to be shown unasked. */
export function isShowable(value: string | number): boolean {
  return typeof value === "number" || (value.length <= LONGEST_LISTED && !holdsCredential(value));
}

/** All the values, as SQL, if there are at most so many and each may be shown. */
export function listValues({ texts, numbers }: Facts, most = FEW_VALUES): string[] | undefined {
  if (texts.length + numbers.length > most) return undefined;
  const values = [...numbers.toSorted((a, b) => a - b), ...texts.toSorted()];
  // A larger integer was rounded when it was read.
  const isExact = numbers.every((number) => Math.abs(number) <= Number.MAX_SAFE_INTEGER);
  return values.length > 0 && isExact && values.every(isShowable) ? values.map(literal) : undefined;
}

/** A date's form, and the SQL that converts it where one is needed. */
export function sayDateForm(sql: string, date: DateForm): string {
  if (date.kind === "epoch") return `${date.name}: ${toDatetime(sql, date)}`;
  if (date.kind === "either") {
    const dayIn = (form: Epoch) => dayOf(toUnixSeconds(date.example, form));
    return READINGS.map((form) => `${sayDateForm(sql, form)} if one is ${dayIn(form)}`).join(", or ");
  }
  if (date.kind === "iso") return `like ${literal(date.example)}`;
  return `like ${literal(date.example)}, not ISO${date.toIso ? `: ${date.toIso(sql)}` : ""}`;
}

/** A column's dates in Unix seconds, whether their numbers are stored as numbers or as text. */
export function momentsOf({ numbers, texts }: Facts, form: Epoch): number[] {
  return [...numbers, ...texts.map(Number)].filter(isSet).map((number) => toUnixSeconds(number, form));
}

function sayDateRange(facts: Facts): string | undefined {
  const { date, texts } = facts;
  const days = date?.kind === "epoch" ? momentsOf(facts, date).map((moment) => dayOf(moment) ?? "") : texts;
  const sorted = days.flatMap((text) => /^\d{4}-\d\d-\d\d/.exec(text) ?? []).sort();
  return sorted[0] === sorted.at(-1) ? undefined : `${sorted[0]} to ${sorted.at(-1)}`;
}

function sayJson(texts: string[]): string | undefined {
  const documents = texts.filter((text) => !isPlaceholder(text)).slice(0, 100);
  const keys = new Map<string, number>();
  let arrays = 0;
  const isJson = (text: string): boolean => {
    try {
      if (!/^\s*[[{]/.test(text)) return false;
      const parsed = JSON.parse(text);
      if (Array.isArray(parsed)) arrays++;
      const [object] = [parsed].flat();
      if (typeof object === "object") for (const key in object) keys.set(key, (keys.get(key) ?? 0) + 1);
      return true;
    } catch {
      return false;
    }
  };
  if (!nearlyAll(documents, isJson)) return undefined;
  const names = [...keys].sort((a, b) => b[1] - a[1]).flatMap(([key]) => (isShowable(key) ? [key] : []));
  const listed = [...names.slice(0, MOST_JSON_KEYS), ...(names.length > MOST_JSON_KEYS ? ["…"] : [])].join(",");
  return `JSON${arrays > documents.length / 2 ? " array" : ""}${listed && ` with keys ${listed}`}`;
}

export interface Telling {
  /** The column, as a query would spell it. */
  sql: string;
  /** Only what a query would get wrong without. */
  brief: boolean;
  /** A key's values mean nothing by themselves. */
  isKey: boolean;
  /** The table is a short list of names, such as of categories, which queries filter by. */
  isLookup: boolean;
}

/** The facts as short phrases. */
export function sayFacts(facts: Facts, { sql, brief, isKey, isLookup }: Telling): string[] {
  const { rows, nulls, texts, numbers, holds, date, numbersAsText } = facts;
  const inSample = facts.whole ? "" : " in sample";
  if (rows > 0 && nulls === rows) return [`all NULL${inSample}`];
  const phrases: (string | false | undefined)[] = [];
  const json = holds === "text" && !date && sayJson(texts);
  const isCode = texts.length > 0 || (!isKey && (!brief || (numbers.length <= 4 && numbers.every(Number.isInteger))));
  const isListed = !date && !json && isCode && (facts.few || (isLookup && holds === "text"));
  const values = isListed
    ? listValues(facts, holds === "text" && (isLookup || !brief) ? FEW_VALUES : FEWER_VALUES)
    : undefined;
  const example = (test: (text: string) => boolean): string | undefined =>
    texts.find((text) => test(text) && isShowable(text));

  if (date) phrases.push(sayDateForm(sql, date), !brief && sayDateRange(facts));
  if (values && (!brief || values.join().length <= 300)) {
    phrases.push(`${values.join("|")}${inSample}`);
  } else {
    const padded = example((text) => text !== text.trim() && text.trim() !== "");
    // A missing value in a column of numbers or dates is not NULL, and sorts apart from the rest.
    const stray = example((text) => (holds === "numbers" ? true : isPlaceholder(text) && (!!date || !!numbersAsText)));
    const formatted = numbersAsText === "formatted" && example((text) => FORMATTED_NUMBER.test(text));
    phrases.push(
      json,
      numbersAsText === "plain" && !(brief && isLabel(sql)) && "numbers as text",
      formatted && `numbers as text like ${literal(formatted)}`,
      !holds && numbers.length > 0 && "text and numbers mixed",
      stray !== undefined && `some are ${literal(stray)}`,
      !json && padded !== undefined && `padded like ${literal(padded)}`,
    );
  }
  const percent = Math.min(99, Math.max(1, Math.round((100 * nulls) / rows)));
  if (nulls > 0) phrases.push(brief ? "some NULL" : `${percent}% NULL`);
  return phrases.filter((phrase) => typeof phrase === "string");
}
