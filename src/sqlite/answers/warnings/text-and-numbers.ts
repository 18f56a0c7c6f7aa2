// Warnings about text where a number is meant, and the reverse. See https://sqlite.org/datatype3.html#comparisons.
import type { AstNode, Expr } from "sqlite3-parser";
import { toDatetime } from "../dates.ts";
import { type Facts, FORMATTED_NUMBER, isNumberText, isShowable, sayDateForm } from "../facts.ts";
import { isLabel, literal } from "../names.ts";
import { type Case, holdsBetween, isEquality } from "./comparisons.ts";
import { Term } from "./evidence.ts";
import type { Scope } from "./scopes.ts";
import { calledName, unwrap } from "./syntax.ts";

const isNumeric = ({ operand }: Term): boolean => operand?.affinity === "integer" || operand?.affinity === "numeric";

/** What a term is once SQLite has applied the affinities of both sides. */
export function comparedAs(term: Term, other: Term): Facts["holds"] {
  if (term.holds === "numbers")
    return other.operand?.affinity === "text" && !term.operand?.affinity ? "text" : "numbers";
  if (term.holds !== "text" || !(isNumeric(term) || isNumeric(other))) return term.holds;
  // Text that looks like a number becomes one. Of text that is not known, that cannot be told.
  if (term.facts?.numbersAsText === "plain") return "numbers";
  return term.facts && !term.facts.texts.some(isNumberText) ? "text" : undefined;
}

/** Such as ` like '2005'`. */
function like({ facts }: Term): string {
  const example = [...(facts?.texts ?? []), ...(facts?.numbers ?? [])].find(
    (value) => value !== "" && isShowable(value),
  );
  return example === undefined ? "" : ` like ${literal(example)}`;
}

/** As in 12,50 and 1.234,50. A comma before three digits separates thousands. */
const hasDecimalComma = ({ facts }: Term): boolean => facts?.texts.some((text) => /,\d\d?$/.test(text)) ?? false;

/** How to make numbers of a term's text. */
function convert(term: Term): string {
  if (term.facts?.numbersAsText !== "formatted") return `Use CAST(${term.written} AS NUMERIC).`;
  return hasDecimalComma(term)
    ? "Its comma is a decimal point: with replace(), take the other signs out and make ',' into '.'. Then CAST it AS REAL."
    : "Take the signs out with replace(), and CAST it AS REAL.";
}

function fixMismatch({ left, right }: Case): string {
  const [date, other] = [left.facts?.date, right.facts?.date];
  if (date?.kind === "epoch" && other?.kind === "iso")
    return `It is ${date.name}: compare ${toDatetime(left.written, date)}.`;
  if (date?.kind === "either" && other?.kind === "iso") return `It is ${sayDateForm(left.written, date)}.`;
  if (other?.kind === "epoch" && date?.kind === "iso") return `Compare with ${toDatetime(right.written, other)}.`;
  if (date?.kind === "iso" && right.operand?.is !== "constant")
    return "Make both sides dates, with datetime() or julianday().";
  if (date?.kind === "iso") {
    const year = /^\d{4}$/.test(String(right.value)) ? right.value : date.example.slice(0, 4);
    return `Compare with a whole date in quotes, such as '${year}-01-01'.`;
  }
  if (left.holds === "numbers" && right.operand?.is === "constant") return "Compare with a number, without quotes.";
  const text = left.holds === "text" ? left : right;
  return !text.facts || text.facts.numbersAsText ? convert(text) : `Compare ${text.written} with text.`;
}

/** SQLite sorts all text after all numbers, so such a comparison comes out the same for every row. */
export function textAgainstNumber(found: Case): string | undefined {
  const { left, operator, right, siblings } = found;
  const [ours, theirs] = [comparedAs(left, right), comparedAs(right, left)];
  if (!ours || !theirs || ours === theirs) return undefined;
  if (isEquality(operator)) {
    // As in `flag IN (1, 'true')`, the query may allow for both, and a column may hold a few of the other kind.
    if (siblings.some((other) => isEquality(other.operator) && comparedAs(other.right, left) === ours))
      return undefined;
    if (left.stored && right.operand?.is === "constant" && left.someRow(`v = (${right.operand.sql})`)) return undefined;
  }
  const kind = (holds: Facts["holds"]): string => (holds === "text" ? "text" : "a number");
  const second =
    right.holds === theirs
      ? `${right.written} is ${kind(theirs)}${right.stored ? like(right) : ""}`
      : `its declared type turns ${right.written} into ${kind(theirs)}`;
  const effect = isEquality(operator) ? "so they are never equal" : "and SQLite sorts all text after all numbers";
  return `${left.written} is ${kind(ours)}${like(left)} but ${second}, ${effect}. ${fixMismatch(found)}`;
}

/** Each of a term's texts with the amount that it stands for, if it holds amounts as text. */
function amountsOf(term: Term): [text: string, amount: number][] {
  const { facts, stored } = term;
  if (!facts?.numbersAsText || stored?.columns.some(isLabel)) return [];
  const isCommaPoint = hasDecimalComma(term);
  const withPoint = (text: string): string => (isCommaPoint ? text.replaceAll(".", "").replace(",", ".") : text);
  return facts.texts
    .filter((text) => /\d/.test(text))
    .map((text) => [text, Number(withPoint(text).replace(/[^\d.e+-]/gi, ""))]);
}

const sortsAsText = (term: Term): string =>
  `${term.written} holds numbers as text, which sort by their characters, so '9' comes after '10'. ${convert(term)}`;

/** Text in a column of numbers, such as '' for a missing value, unless the query allows for it. */
function strayText(term: Term, { text }: Scope): string | undefined {
  const stray = term.holds === "numbers" && term.stored?.isBare ? term.facts?.texts.find(isShowable) : undefined;
  return stray === undefined || text.includes(literal(stray)) || /typeof/i.test(text) ? undefined : literal(stray);
}

const sayStray = ({ written }: Term, stray: string, effect: string): string =>
  `${written} has the text ${stray} among its numbers, which ${effect}. Add typeof(${written}) <> 'text'.`;

export function numbersComparedAsText({ left, operator, right, siblings, scope }: Case): string | undefined {
  if (isEquality(operator)) return undefined;
  const stray = operator[0] === ">" && !siblings.some((other) => other.operator[0] === "<") && strayText(left, scope);
  if (stray) return sayStray(left, stray, "SQLite finds greater than any number");
  if (comparedAs(left, right) !== "text" || comparedAs(right, left) !== "text") return undefined;
  // The left side's affinity may have made text of a number on the right.
  const bounds =
    typeof right.value === "number" ? [[`${right.value}`, right.value] as const] : amountsOf(right).slice(0, 20);
  const differs = ([text, amount]: [string, number]): boolean =>
    bounds.some((bound) => holdsBetween(text, operator, bound[0]) !== holdsBetween(amount, operator, bound[1]));
  return amountsOf(left).some(differs) ? sortsAsText(left) : undefined;
}

/** For ORDER BY, min() and max(). With `end`, only that end of the order matters. */
export function misordered(expr: Expr, scope: Scope, end?: "min" | "max"): string | undefined {
  const term = new Term(expr, scope);
  // An application's own collation may well sort numbers rightly.
  if (!term.stored || unwrap(expr).type === "CollateExpr") return undefined;
  if (term.stored.affinity === "integer" && term.stored.columns.some(isLabel)) return undefined;
  const date = term.facts?.date;
  if (date?.kind === "other" && !date.sorts)
    return `${term.written} holds dates${like(term)}, which do not sort by time. Use ${date.toIso?.(term.written) ?? "substr() to make YYYY-MM-DD"}.`;
  const stray = end === "max" && strayText(term, scope);
  if (stray) return sayStray(term, stray, "SQLite finds greater than any number");
  const inTextOrder = amountsOf(term)
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([, amount]) => amount);
  const inOrder = inTextOrder.toSorted((a, b) => a - b);
  const places = end ? [end === "min" ? 0 : -1] : inOrder.keys();
  return [...places].some((at) => !Object.is(inOrder.at(at), inTextOrder.at(at))) ? sortsAsText(term) : undefined;
}

/** The expressions that a node reads as numbers. */
function numericArguments(node: AstNode): readonly Expr[] {
  if (node.type === "BinaryExpr")
    return /^(Add|Subtract|Multiply|Divide)$/.test(node.op) ? [node.left, node.right] : [];
  return node.type === "FunctionCallExpr" && /^(sum|total|avg)$/.test(calledName(node)) ? (node.args ?? []) : [];
}

/** SQLite reads text as the number that it starts with, so '2005-07-31' is 2005 and '1,200' is 1. */
export function arithmeticOnText(node: AstNode, scope: Scope): string | undefined {
  const isCast = node.type === "CastExpr" && !/CHAR|TEXT|CLOB|BLOB/i.test(node.typeName?.name ?? "");
  for (const expr of isCast ? [node.expr] : numericArguments(node)) {
    const term = new Term(expr, scope);
    const { date, texts = [], numbersAsText, holds } = term.facts ?? {};
    // CAST(day AS INTEGER) is a way to get the year, but CAST(day AS DATE) gives the year too.
    if (holds === "text" && date && !numbersAsText) {
      if (isCast && /DATE|TIME/i.test(node.typeName?.name ?? ""))
        return `SQLite has no date type, so this CAST keeps only the leading digits of ${term.written}. Use date() or datetime().`;
      if (!isCast)
        return `${term.written} is date text${like(term)}, and arithmetic reads only its leading digits. Subtract julianday() values to get days, or shift a date with date(x, '+7 days').`;
    }
    const formatted =
      numbersAsText === "formatted" && texts.find((text) => FORMATTED_NUMBER.test(text) && isShowable(text));
    if (formatted)
      return `${term.written} is text like ${literal(formatted)}, which SQLite reads as ${Number.parseFloat(formatted) || 0}. ${convert(term)}`;
    const stray = calledName(node) === "avg" && strayText(term, scope);
    if (stray) return sayStray(term, stray, "avg() counts as 0");
  }
  return undefined;
}
