// SQLite has no date type, so each application picks a form. This file tells which, and how to convert it.
import { words } from "./names.ts";

export const DAY = 86_400;
export const YEAR = 365.25 * DAY;
const APPLE = 978_307_200;
const WEBKIT = -11_644_473_600;
const JULIAN = -210_866_760_000;

/** A date as a number: so many units since some moment. */
export interface Epoch {
  kind: "epoch";
  name: string;
  unitsPerSecond: number;
  /** In Unix seconds. */
  start: number;
}

export type DateForm =
  | Epoch
  /** Whole numbers that are Apple seconds of recent years just as well as Unix seconds of 31 years before. */
  | { kind: "either"; example: number }
  /** Text that SQLite's date functions read. `separator` is between the day and the time, if there is a time. */
  | { kind: "iso"; example: string; separator?: string }
  /** Text that they do not, or digits such as 20250131. `toIso` is known unless the day and the month could be swapped. */
  | { kind: "other"; example: string | number; sorts: boolean; toIso?: (sql: string) => string };

const epoch = (name: string, unitsPerSecond: number, start = 0): Epoch => ({
  kind: "epoch",
  name,
  unitsPerSecond,
  start,
});

const UNIX_SECONDS = epoch("Unix seconds", 1);
const APPLE_SECONDS = epoch("Apple seconds (since 2001)", 1, APPLE);
const APPLE_NANOSECONDS = epoch("Apple nanoseconds (since 2001)", 1e9, APPLE);
const JULIAN_DAYS = epoch("Julian days", 1 / DAY, JULIAN);
export const EPOCHS = [
  JULIAN_DAYS,
  UNIX_SECONDS,
  epoch("Unix milliseconds", 1e3),
  epoch("Unix microseconds", 1e6),
  epoch("WebKit microseconds (since 1601)", 1e6, WEBKIT),
  epoch("Unix nanoseconds", 1e9),
  APPLE_SECONDS,
  APPLE_NANOSECONDS,
];

/** The two ways to read a date of the kind `either`. */
export const READINGS = [APPLE_SECONDS, UNIX_SECONDS];

/** Applications write 0 or -1 for "never". */
export const isSet = (number: number): boolean => Boolean(number) && number !== -1;
export const isApple = (form: DateForm): boolean => form.kind === "epoch" && form.start === APPLE;
export const toUnixSeconds = (value: number, { unitsPerSecond, start }: Epoch): number =>
  value / unitsPerSecond + start;
const startOfYear = (year: number): number => Date.UTC(year, 0) / 1000;
const plus = (seconds: number): string => (seconds ? ` ${seconds > 0 ? "+" : "-"} ${Math.abs(seconds)}` : "");

/** The SQL that turns `sql`, a number in this form, into ISO text. */
export function toDatetime(sql: string, form: Epoch): string {
  if (form === JULIAN_DAYS) return `datetime(${sql})`;
  // Without brackets, only the last part of a sum would be divided.
  const dividend = /^[\w.]+$|^"[^"]*"$/.test(sql) ? sql : `(${sql})`;
  const seconds = form.unitsPerSecond === 1 ? sql : `${dividend} / ${form.unitsPerSecond}`;
  return `datetime(${seconds}${plus(form.start)}, 'unixepoch')`;
}

/** Such as 2025-01-31. */
export function dayOf(unixSeconds: number): string | undefined {
  const date = new Date(unixSeconds * 1000);
  return Math.abs(date.getUTCFullYear() - 5000) < 5000 ? date.toISOString().slice(0, 10) : undefined;
}

export const ISO_DATE = /^\d{4}-[01]\d-[0-3]\d(?:([ T])\d\d:\d\d(?::\d\d(?:\.\d+)?)? ?(?:Z|[+-]\d\d:\d\d)?)?$/;
/** Such as 1/31/2025, 2025/01/31, 31-Jan-2025 and January 31, 2025, with or without a time. */
export const OTHER_DATE =
  /^(\d\d?([/.-])\d\d?\2\d{4}|\d\d?\/\d\d?\/\d\d|\d{4}([/.-])\d\d?\3\d\d?|(\w{3}, )?\d\d?[ -][a-z]{3,9}[ -]\d{2,4}|[a-z]{3,9}\.? \d\d?,? \d{4})([ ,T]+\d\d?:\d\d.{0,20})?$/i;
const DIGITS_DATE = /^(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])$/;

/** Real columns have a stray value or two. */
export function nearlyAll<Item>(items: Item[], test: (item: Item) => boolean): boolean {
  let allowed = Math.floor(items.length / 20);
  return items.length > 0 && items.every((item) => test(item) || allowed-- > 0);
}

const rearrange = (year: number, month: number, day: number) => (sql: string) =>
  `printf('%s-%s-%s', substr(${sql}, ${year}, 4), substr(${sql}, ${month}, 2), substr(${sql}, ${day}, 2))`;

export function textDateForm(texts: string[]): DateForm | undefined {
  const pattern = [ISO_DATE, OTHER_DATE].find((each) => nearlyAll(texts, (text) => each.test(text)));
  if (!pattern) return undefined;
  // A stray value must decide nothing.
  const dates = texts.filter((text) => pattern.test(text));
  const example = dates[0] as string;
  if (pattern === ISO_DATE) {
    const timed = dates.find((text) => text.length > 10);
    return { kind: "iso", example: timed ?? example, separator: timed?.[10] };
  }
  const form = { kind: "other", example, sorts: false } as const;
  if (nearlyAll(dates, (text) => /^\d{4}\D\d\d\D\d\d/.test(text)))
    return { ...form, sorts: true, toIso: rearrange(1, 6, 9) };
  const padded = /^\d\d\D\d\d\D\d{4}/;
  if (!nearlyAll(dates, (text) => padded.test(text))) return form;
  const [dayFirst, monthFirst] = [0, 3].map((at) =>
    dates.find((text) => padded.test(text) && Number(text.slice(at, at + 2)) > 12),
  );
  // A column that has both orders has no one conversion.
  if (dayFirst && !monthFirst) return { ...form, example: dayFirst, toIso: rearrange(7, 4, 1) };
  return monthFirst && !dayFirst ? { ...form, example: monthFirst, toIso: rearrange(7, 1, 4) } : form;
}

const NAMES_A_DATE =
  /date|time|stamp|epoch|julian|expir|birth|creat|modif|(^| )(at|on|ts|dt|jd|day|when|utc|due|start|end|since|until|last|sent|seen|born|dob|\w{3,}ed)( |$)/;
const NAMES_AN_AMOUNT =
  /(^| )(id|no|number|count|total|sum|amount|price|size|bytes|duration|elapsed|population|revenue|budget|hash|views|by)$|phone|^(total|num)( |$)/;

/** What is known of some numbers before they are looked at. `old dates` may well be from before 2000. */
export type DateHint = "dates" | "old dates" | "Apple dates" | "not dates" | "unknown";

/** From a column's name and declared type. */
export function dateHint(name: string, declaredType = ""): DateHint {
  const spaced = words(name).join(" ");
  const isOld = /birth|born|dob|hire|found|releas|publish/.test(spaced);
  // Apple's Core Data names every column in capitals, with Z in front.
  const dates = /^Z[A-Z\d]+$/.test(name) ? "Apple dates" : isOld ? "old dates" : "dates";
  if (/date|time/i.test(declaredType)) return dates;
  return NAMES_AN_AMOUNT.test(spaced) ? "not dates" : NAMES_A_DATE.test(spaced) ? dates : "unknown";
}

/** The form in which these numbers are plausible dates. Unless they are known to be dates, they must be recent ones. */
export function numberDateForm(numbers: number[], hint: DateHint): DateForm | undefined {
  const areDates = hint !== "unknown";
  const set = numbers.filter(isSet);
  if (hint === "not dates" || set.length < (areDates ? 1 : 10)) return undefined;
  if (areDates && nearlyAll(set, (number) => DIGITS_DATE.test(String(number))))
    return { kind: "other", example: set[0] as number, sorts: true, toIso: rearrange(1, 5, 7) };
  const now = Date.now() / 1000;
  const fits = (form: Epoch, firstYear: number, yearsAhead: number): boolean => {
    const [earliest, latest] = [startOfYear(firstYear), now + yearsAhead * YEAR];
    return nearlyAll(set, (value) => toUnixSeconds(value, form) >= earliest && toUnixSeconds(value, form) <= latest);
  };
  if (!areDates) return EPOCHS.find((form) => !isApple(form) && fits(form, 2005, 2));
  // Dates on both sides of an epoch's start, such as birthdays, include small numbers, so only the largest tells the unit.
  const largest = Math.max(...set.map(Math.abs));
  const spans = (form: Epoch, yearsAhead: number): boolean =>
    largest / form.unitsPerSecond > 5 * YEAR && fits(form, 1900, yearsAhead);
  if (hint === "Apple dates" && spans(APPLE_SECONDS, 2)) return APPLE_SECONDS;
  // An Apple date is also the Unix date of 31 years before. Hardly any file times that century to less than a second.
  if (hint !== "old dates" && fits(APPLE_NANOSECONDS, 2007, 2)) return APPLE_NANOSECONDS;
  if (hint === "dates" && fits(APPLE_SECONDS, 2007, 2))
    return set.every(Number.isInteger) ? { kind: "either", example: set[0] as number } : APPLE_SECONDS;
  // The first years of an epoch are left out, as any small number would be in them.
  const recent = EPOCHS.find((form) => fits(form, form === JULIAN_DAYS ? 1800 : isApple(form) ? 2007 : 1975, 30));
  if (recent) return recent;
  return set.some((value) => value < 0) ? EPOCHS.find((form) => form.start === 0 && spans(form, 30)) : undefined;
}
