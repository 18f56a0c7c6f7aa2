// Restates an expression in terms of one stored table, so that SQLite can work out its values on that table's rows.
// In `SELECT * FROM (SELECT date(p.paid) AS day FROM payment p) WHERE day > 5`, `day` becomes `date("paid")` on payment.
import type { Expr, FunctionCallExpr, Select } from "sqlite3-parser";
import { quoteName } from "../../sql.ts";
import type { Table } from "../../table.ts";
import { type Affinity, affinityOf } from "../structure.ts";
import { type Output, outputsOf, type Referent, resolve, type Scope, scopeOf } from "./scopes.ts";
import { calledName, findAll, isColumn, replaceIn, spansRows, unwrap } from "./syntax.ts";

const LONGEST_SQL = 2000;
const GIVES_TEXT =
  /^(strftime|date|datetime|time|printf|format|lower|upper|group_concat|string_agg|concat(_ws)?|substr(ing)?)$/;
const GIVES_NUMBER = /^(count|sum|total|avg|round|length|julianday|unixepoch|row_number|(dense_|percent_)?rank|ntile)$/;
/** They give one of their first argument's values. */
const PICKS = /^(min|max|lag|lead|(first|last|nth)_value)$/;

/** Only the kind of value is known, as of `count(*)`. */
type Opaque = { is: "opaque"; gives: "text" | "numbers"; affinity?: undefined };
type Constant = { is: "constant"; sql: string; affinity?: Affinity };
export interface Stored {
  is: "stored";
  sql: string;
  /** A column has one, and so has a CAST. Any other expression has none. */
  affinity?: Affinity;
  table: Table;
  columns: string[];
  /** It is that one column, unchanged. */
  isBare: boolean;
  /** Every value that it has in the query is among those that it has on the table. A UNION adds others. */
  isWhole: boolean;
  /** The way from the query to the table. Operands with the same way are about the same row. */
  way: unknown[];
}
export type Operand = Opaque | Constant | Stored;

function ofOutput(output: Output): Operand | undefined {
  return output.expr ? operandOf(output.expr, output.scope) : ofReferent(output.referent, output.scope);
}

/** An operand of an inner query, as the query around it sees it. */
function fromInside(inner: Operand | undefined, step: unknown, select: Select | undefined): Operand | undefined {
  const isCompound = select?.compounds !== undefined;
  if (inner?.is !== "stored") return isCompound && inner?.is === "constant" ? undefined : inner;
  return { ...inner, way: [step, ...inner.way], isWhole: inner.isWhole && !isCompound };
}

function ofReferent(referent: Referent | undefined, { knowledge }: Scope): Operand | undefined {
  if (!referent?.source) return referent && ofOutput(referent.output);
  const { source, column, output } = referent;
  if (output) return fromInside(ofOutput(output), source, source.inner?.scope.select);
  const { table } = source;
  if (table?.type !== "table") return undefined;
  const affinity = affinityOf(knowledge.structure(table).columns.find(({ name }) => name === column)?.type);
  return {
    is: "stored",
    sql: quoteName(column),
    affinity,
    table,
    columns: [column],
    isBare: true,
    isWhole: true,
    way: [source],
  };
}

/** The first column of a subquery. */
export function operandOfSubquery(select: Select, scope: Scope): Operand | undefined {
  if (select.select.type !== "SelectFrom") return undefined;
  const [first] = outputsOf(scopeOf(select, select.select, { ...scope, outer: scope })) ?? [];
  return fromInside(first && ofOutput(first), select, select);
}

function opaque(expr: Expr): Opaque | undefined {
  const operator = expr.type === "BinaryExpr" ? expr.op : "";
  if (operator === "Concat" || GIVES_TEXT.test(calledName(expr))) return { is: "opaque", gives: "text" };
  const isNumber = /^(Add|Subtract|Multiply|Divide|Modulus)$/.test(operator) || GIVES_NUMBER.test(calledName(expr));
  return isNumber ? { is: "opaque", gives: "numbers" } : undefined;
}

function restate(expr: Expr, scope: Scope): Operand | undefined {
  // Brackets that are left make a row value, such as (a, b), which no column of a probe can hold.
  if (expr.type === "ParenthesizedExpr") return undefined;
  if (isColumn(expr)) return ofReferent(resolve(expr, scope), scope);
  if (expr.type === "SubqueryExpr") return operandOfSubquery(expr.select, scope);
  if (spansRows(expr)) {
    const [argument] = (PICKS.test(calledName(expr)) && (expr as FunctionCallExpr).args) || [];
    const picked = argument && operandOf(argument, scope);
    if (picked?.is !== "stored") return picked?.is === "opaque" ? picked : undefined;
    // The plus sign takes away a column's affinity, as the function does.
    return { ...picked, sql: `+(${picked.sql})`, affinity: undefined, isBare: false, way: [expr] };
  }
  const nodes = findAll(
    expr,
    (node) => isColumn(node) || spansRows(node) || /^(SubqueryExpr|Select|VariableExpr)$/.test(node.type),
  );
  const edits: Parameters<typeof replaceIn>[2] = [];
  const stored: Stored[] = [];
  for (const node of nodes) {
    const part = node.type === "Select" || node.type === "VariableExpr" ? undefined : operandOf(node as Expr, scope);
    if (!part || part.is === "opaque") return undefined;
    edits.push([node, `(${part.sql})`]);
    if (part.is === "stored") stored.push(part);
  }
  const sql = replaceIn(scope.text, expr, edits);
  if (sql.length > LONGEST_SQL) return undefined;
  const collated = expr.type === "CollateExpr" ? operandOf(expr.expr, scope) : undefined;
  const affinity = expr.type === "CastExpr" ? affinityOf(expr.typeName?.name) : collated?.affinity;
  const [first] = stored;
  if (!first) return { is: "constant", sql, affinity };
  const isSameRow = ({ way }: Stored): boolean =>
    way.length === first.way.length && way.every((step, at) => step === first.way[at]);
  if (!stored.every(isSameRow)) return undefined;
  const columns = [...new Set(stored.flatMap((part) => part.columns))];
  return { ...first, sql, affinity, columns, isBare: false, isWhole: stored.every((part) => part.isWhole) };
}

const known = new WeakMap<Expr, Operand | undefined>();

/** Nothing, if the expression cannot be followed. */
export function operandOf(written: Expr, scope: Scope): Operand | undefined {
  const expr = unwrap(written);
  if (!known.has(expr)) {
    // Set first, so that an alias that is defined by itself leads nowhere.
    known.set(expr, undefined);
    known.set(expr, restate(expr, scope) ?? opaque(expr));
  }
  return known.get(expr);
}
