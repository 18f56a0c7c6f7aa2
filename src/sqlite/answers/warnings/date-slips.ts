// Warnings about dates: a day that is left out, another form than the stored one, a wrong epoch or unit.
import type { AstNode } from "sqlite3-parser";
import { spell } from "../../child/advise.ts";
import { quoteName } from "../../sql.ts";
import {
  DAY,
  dateHint,
  dayOf,
  EPOCHS,
  type Epoch,
  ISO_DATE,
  isApple,
  nearlyAll,
  OTHER_DATE,
  toDatetime,
  toUnixSeconds,
  YEAR,
} from "../dates.ts";
import { type Facts, findFacts, momentsOf, sayDateForm } from "../facts.ts";
import { literal } from "../names.ts";
import { type Case, isEquality } from "./comparisons.ts";
import { Term } from "./evidence.ts";
import { operandOf } from "./operands.ts";
import type { Scope } from "./scopes.ts";
import { calledName } from "./syntax.ts";
import { comparedAs } from "./text-and-numbers.ts";

/** Two epochs are at least 31 years apart, so a date that is off by less than this was meant to be. */
const FAR = 15 * YEAR;

/** The start of the period after this one: '2005-08-01' for '2005-07-31', '2005-07' and nothing finer. */
function startOfNext(period: string): string | undefined {
  const [year = 0, month, day] = period.split("-").map(Number);
  const next = day ? Date.UTC(year, (month ?? 1) - 1, day + 1) : month ? Date.UTC(year, month) : Date.UTC(year + 1, 0);
  return /^\d{4}(-\d\d){0,2}$/.test(period) ? dayOf(next / 1000) : undefined;
}

/** `BETWEEN '2005-07-01' AND '2005-08-01'` means to stop where August starts. */
function endsAtAStart(day: string, { siblings }: Case, dayOfTerm: (term: Term) => string | undefined): boolean {
  const lower = siblings.filter(({ operator }) => operator[0] === ">").map(({ right }) => dayOfTerm(right));
  return day.length === 10 && day.endsWith("-01") && lower.some((start) => start?.endsWith("-01") && start < day);
}

function againstIsoText(found: Case, example: string, separator: string | undefined): string | undefined {
  const { left, operator, right } = found;
  const bound = String(right.value);
  const stored = `${left.written} is like ${literal(example)}`;
  const mayHave = (condition: string): boolean => left.someRow(condition) !== false;
  if (!ISO_DATE.test(bound) && (OTHER_DATE.test(bound) || /^\d{5,}$/.test(bound)))
    return `${stored} and is compared as text, so ${right.written} is not read as a date. Write it in the same form.`;
  if (!/^\d{4}(-|$)/.test(bound)) return undefined;
  const day = bound.slice(0, 10);
  if (bound.length > 10 && bound[10] !== separator) {
    const [quoted, moment] = [literal(bound), `julianday(${literal(bound)})`];
    const differs = `(v ${operator} ${quoted}) <> (julianday(v) ${operator} ${moment})`;
    if (!mayHave(`v >= ${literal(day)} AND v < ${literal(`${day}~`)} AND ${differs}`)) return undefined;
    return `${stored} and is compared as text, so ${quoted} puts the rows of ${day} on the wrong side. Compare datetime(${left.written}) with datetime(${right.written}).`;
  }
  if (operator !== "<=" && operator !== "=") return undefined;
  if (example.length <= bound.length || endsAtAStart(bound, found, ({ value }) => String(value))) return undefined;
  if (!mayHave(`v > ${literal(bound)} AND v < ${literal(`${bound}~`)}`)) return undefined;
  const next = startOfNext(bound);
  const range = `${operator === "=" ? `>= '${`${bound}-01-01`.slice(0, 10)}' AND ${left.written} ` : ""}< '${next}'`;
  const fix = next
    ? `Use ${left.written} ${range}.`
    : `Compare datetime(${left.written}) with datetime(${right.written}).`;
  return `${stored}, so the rows within ${bound} are ${operator === "=" ? "not equal to" : "greater than"} ${right.written} and are left out. ${fix}`;
}

/** The first and the last of a term's dates, in Unix seconds. */
function spanOf({ facts }: Term, form: Epoch): [number, number] {
  const moments = momentsOf(facts as Facts, form);
  return [Math.min(...moments), Math.max(...moments)];
}

/** For two numbers that are compared or subtracted, of which the first is a stored date. */
function otherEpoch(left: Term, right: Term): string | undefined {
  const form = left.facts?.date;
  if (form?.kind !== "epoch") return undefined;
  const ours = `${left.written} is in ${form.name}`;
  const converted = toDatetime(left.written, form);
  const theirs = right.stored && right.facts?.date;
  if (theirs?.kind === "epoch" && theirs !== form)
    return `${ours} but ${right.written} is in ${theirs.name}. Convert both: ${converted} and ${toDatetime(right.written, theirs)}.`;
  const number = Number(right.value);
  if (!number) return undefined;
  const [first, last] = spanOf(left, form);
  const isNear = (seconds: number, margin: number): boolean => seconds > first - margin && seconds < last + margin;
  if (isNear(toUnixSeconds(number, form), FAR)) return undefined;
  const now = Date.now() / 1000;
  const isRecent = (seconds: number): boolean =>
    seconds > Math.min(first - FAR / 3, now - FAR) && seconds < now + FAR / 3;
  const meant = EPOCHS.find(
    (other) =>
      Math.abs(toUnixSeconds(number, other) - other.start) > 5 * YEAR && isRecent(toUnixSeconds(number, other)),
  );
  // Against a Unix date, what looks like an Apple date is more likely one in the 1990s.
  if (meant && meant !== form && (isApple(form) || !isApple(meant)))
    return `${ours} but ${right.written} looks like ${meant.name}. Convert both: ${converted} and ${toDatetime(right.written, meant)}.`;
  return undefined;
}

function againstEpoch(found: Case, form: Epoch): string | undefined {
  const { left, operator, right } = found;
  const mismatch = otherEpoch(left, right);
  if (mismatch || right.operand?.is !== "constant") return mismatch;
  const converted = toDatetime(left.written, form);
  if (/^(19|20)\d\d((0\d|1[0-2])[0-3]\d)?$/.test(String(right.value)) && spanOf(left, form)[0] - form.start > YEAR)
    return `${left.written} is in ${form.name}, so ${right.written} is not read as a date. Compare ${converted} with a date in quotes.`;
  const dayIn = ({ operand }: Term): string | undefined =>
    operand?.is === "constant" ? /'(\d{4}-\d\d-\d\d)'/.exec(operand.sql)?.[1] : undefined;
  const day = dayIn(right);
  const midnight = Number(right.value);
  if (operator !== "<=" || !day || toUnixSeconds(midnight, form) !== Date.parse(day) / 1000) return undefined;
  if (
    endsAtAStart(day, found, dayIn) ||
    left.someRow(`v > ${midnight} AND v < ${midnight + DAY * form.unitsPerSecond}`) === false
  )
    return undefined;
  return `${right.written} is the start of ${day}, so the rest of that day is left out. Use < and the next day, '${startOfNext(day)}'.`;
}

export function unquotedDate({ left, right }: Case): string | undefined {
  const isDate = /^\d{4}-\d\d?-\d\d?$/.test(right.written) && left.facts?.date;
  return isDate ? `${right.written} is a subtraction, which gives ${right.value}. Put the date in quotes.` : undefined;
}

export function dateComparison(found: Case): string | undefined {
  const { left, operator, right } = found;
  const date = left.stored && left.facts?.date;
  const kind = date && comparedAs(left, right);
  if (!date || kind !== comparedAs(right, left)) return undefined;
  if (date.kind === "epoch" && (kind === "numbers" || !ISO_DATE.test(String(right.value))))
    return againstEpoch(found, date);
  if (date.kind === "iso") {
    const other = right.stored && right.facts?.date;
    const timed = other?.kind === "iso" && !date.separator !== !other.separator && (date.separator ? left : right);
    if (timed && operator === "=")
      return `${timed.written} has a time of day and the other side has none, so they are never equal. Use date(${timed.written}).`;
    return right.value === undefined ? undefined : againstIsoText(found, date.example, date.separator);
  }
  const isAgainstIso = right.facts?.date?.kind === "iso";
  const isOutOfOrder = date.kind === "other" && !date.sorts && !isEquality(operator) && right.facts?.date;
  if (!isAgainstIso && !isOutOfOrder) return undefined;
  return `${left.written} is compared as text, not by time. It is ${sayDateForm(left.written, date)}. Compare YYYY-MM-DD dates on both sides.`;
}

export function dateSubtraction(node: AstNode, scope: Scope): string | undefined {
  if (node.type !== "BinaryExpr" || node.op !== "Subtract") return undefined;
  const [left, right] = [new Term(node.left, scope), new Term(node.right, scope)];
  // A plain number that is taken from a date is a length of time, and the start of an epoch converts it.
  const isMoment = ({ operand }: Term): boolean =>
    operand?.is === "stored" ||
    (operand?.is === "constant" && operand.sql.includes("'") && !/'(1601|1970|2001)-01-01/.test(operand.sql));
  if (!isMoment(left) || !isMoment(right)) return undefined;
  return (left.stored && otherEpoch(left, right)) || (right.stored && otherEpoch(right, left));
}

/** `LIKE '2025-01%'` finds a month only in ISO text. */
export function datePattern(node: AstNode, scope: Scope): string | undefined {
  if (node.type !== "LikeExpr" || node.rhs.type !== "StringLiteral" || !/^(19|20)\d\d(-|[%*]$)/.test(node.rhs.value))
    return undefined;
  const term = new Term(node.lhs, scope);
  const date = term.stored && term.facts?.date;
  if (!date || date.kind === "iso") return undefined;
  if (
    date.kind === "other" &&
    term.read(`SELECT 1 FROM ${term.rows} WHERE v ${node.op} ${literal(node.rhs.value)} LIMIT 1`).length > 0
  )
    return undefined;
  // Text that starts with its year can be matched by the year alone.
  if (date.kind === "other" && /^\d{4}/.test(String(date.example)) && !node.rhs.value.includes("-")) return undefined;
  return `${literal(node.rhs.value)} matches dates that are written YYYY-MM-DD, but ${term.written} is ${sayDateForm(term.written, date)}.`;
}

/** The modifiers that say how to read a number, and do not move the date. */
const READS_A_NUMBER = /^'(unixepoch|julianday|auto)'$/i;

/** A date function that gets a form it does not expect gives NULL, or a date that is decades off. */
export function dateFunction(node: AstNode, scope: Scope): string | undefined {
  const name = calledName(node);
  if (node.type !== "FunctionCallExpr" || !/^(date|datetime|julianday|unixepoch|strftime|time)$/.test(name))
    return undefined;
  const [argument, ...rest] = node.args?.slice(name === "strftime" ? 1 : 0) ?? [];
  const term = argument && new Term(argument, scope);
  if (!term) return undefined;
  const call = new Term(node, scope);
  if (call.value === null && term.value !== null)
    return `${call.written} is NULL, as SQLite cannot read an argument. Dates are like '2025-01-31', and shifts like '-7 days' or 'start of month'.`;
  const { stored, columnFacts } = term;
  const modifiers = rest
    .map((expr) => operandOf(expr, scope))
    .map((operand) => (operand?.is === "constant" ? operand.sql : undefined));
  if (!stored || !columnFacts || modifiers.includes(undefined)) return undefined;
  const column = stored.columns[0] as string;
  const { numbers, texts } = columnFacts;
  // That the query reads it as a date settles what its name left open.
  const date =
    columnFacts.date ??
    (dateHint(column) === "unknown" ? findFacts([...numbers, ...texts], false, "dates").date : undefined);
  if (!date) return undefined;

  const seconds = (...parts: unknown[]): string => `unixepoch(${[stored.sql, ...parts].join(", ")})`;
  const plainly = modifiers.filter((modifier) => READS_A_NUMBER.test(modifier as string));
  const [[raw = [], given = [], shifted = [], unshifted = []]] = term.sample([
    quoteName(column),
    stored.sql,
    seconds(...modifiers),
    seconds(...plainly),
  ]);
  const rows = [...raw.keys()].filter((row) => raw[row] && given[row] !== null);
  const isWrong = (result: unknown, row: number): boolean =>
    typeof result !== "number" ||
    (date.kind === "epoch" && name !== "time" && Math.abs(result - toUnixSeconds(Number(raw[row]), date)) > FAR);
  const isUnread = nearlyAll(rows, (row) => shifted[row] === null);
  if (!isUnread && !nearlyAll(rows, (row) => isWrong(shifted[row], row) && isWrong(unshifted[row], row)))
    return undefined;
  const gives = `${call.written} gives ${isUnread ? "NULL" : "the wrong dates"}`;
  if (isUnread && rows.some((row) => !isWrong(unshifted[row], row)))
    return `${gives}, as SQLite does not know a modifier. They are like '-7 days', '+1 month' and 'start of month'.`;
  const spelt = stored.isBare ? term.written : spell(scope.knowledge.connection, column);
  if (date.kind === "iso")
    return `${gives}: ${spelt} is ${sayDateForm(spelt, date)}, which date functions read as it is.`;
  return `${gives}: ${spelt} is ${date.kind === "other" ? "" : "in "}${sayDateForm(spelt, date)}.`;
}
