// The warning that a share or an average has lost its fraction, because SQLite divides whole numbers as whole numbers.
import type { AstNode, Expr } from "sqlite3-parser";
import { Term } from "./evidence.ts";
import { type Output, outputsOf, resolve, type Scope, scopeOf } from "./scopes.ts";
import { calledName, findAll, unwrap } from "./syntax.ts";

const IS_TEST = /^(Like|Between|InList|InSelect|InTable|IsNull|NotNull|Exists)Expr$/;
const GIVES_TRUTH = /^(And|Or|Not|Is|IsNot|(Not)?Equals|(Greater|Less)(Equals)?)$/;

/** What is known of a whole number. A `total` comes from a count or a sum, and a `column` is a stored value. */
type Whole = "total" | "column" | "other" | undefined;

function combined(parts: readonly Expr[], scope: Scope): Whole {
  const kinds = parts.map((part) => wholeOf(part, scope));
  if (kinds.includes(undefined)) return undefined;
  return kinds.includes("column") ? "column" : kinds.includes("total") ? "total" : "other";
}

function ofOutput(output: Output | undefined): Whole {
  // The other parts of a UNION may give fractions.
  if (!output || output.scope.select.compounds) return undefined;
  return output.expr ? wholeOf(output.expr, output.scope) : ofOutput(output.referent.output);
}

function ofCall(name: string, args: readonly Expr[], scope: Scope): Whole {
  if (name === "count") return "total";
  if (name === "sum") return combined(args, scope) && "total";
  if (name === "nullif") return combined(args.slice(0, 1), scope);
  if (/^i?if$/.test(name)) return combined(args.slice(1), scope);
  return /^(coalesce|ifnull|abs|min|max)$/.test(name) ? combined(args, scope) : undefined;
}

function findWhole(expr: Expr, scope: Scope): Whole {
  if (expr.type === "NumericLiteral") return /^\d+$/.test(expr.value) ? "other" : undefined;
  if (expr.type === "NullLiteral" || IS_TEST.test(expr.type) || ("op" in expr && GIVES_TRUTH.test(expr.op)))
    return "other";
  if (expr.type === "UnaryExpr") return wholeOf(expr.expr, scope);
  if (expr.type === "BinaryExpr")
    return /^(Add|Subtract|Multiply)$/.test(expr.op) ? combined([expr.left, expr.right], scope) : undefined;
  if (expr.type === "CaseExpr")
    return combined([...expr.whenThenPairs.map(({ then }) => then), ...(expr.elseExpr ? [expr.elseExpr] : [])], scope);
  if (calledName(expr)) return ofCall(calledName(expr), ("args" in expr && expr.args) || [], scope);
  if (expr.type === "SubqueryExpr" && expr.select.select.type === "SelectFrom")
    return ofOutput(outputsOf(scopeOf(expr.select, expr.select.select, { ...scope, outer: scope }))?.[0]);
  const derived = ofOutput(resolve(expr, scope)?.output);
  if (derived) return derived;
  // A column that is declared as an integer can still hold fractions.
  const term = new Term(expr, scope);
  const isDeclared = term.stored?.isBare && term.stored.isWhole && term.stored.affinity === "integer";
  if (!isDeclared || term.holds !== "numbers") return undefined;
  return term.read(`SELECT 1 FROM ${term.rows} WHERE typeof(v) NOT IN ('integer', 'null') LIMIT 1`).length > 0
    ? undefined
    : "column";
}

const known = new WeakMap<Expr, Whole>();

/** Nothing, unless the expression gives only whole numbers. Of a column, the first PROBED_ROWS rows decide. */
function wholeOf(written: Expr, scope: Scope): Whole {
  const expr = unwrap(written);
  if (!known.has(expr)) {
    // Set first, so that an alias that is defined by itself leads nowhere.
    known.set(expr, undefined);
    known.set(expr, findWhole(expr, scope));
  }
  return known.get(expr);
}

/** Only a division by a count or a sum. One such as `year / 10`, or `id * 4 / count(*)`, is a usual way to form groups. */
export function wholeDivision(node: AstNode, scope: Scope): string | undefined {
  if (node.type !== "BinaryExpr" || node.op !== "Divide" || wholeOf(node.right, scope) !== "total") return undefined;
  const dividend = wholeOf(node.left, scope);
  if (!dividend || dividend === "column") return undefined;
  const asksForWhole = (outer: AstNode): boolean =>
    outer.type === "CastExpr" && /INT/i.test(outer.typeName?.name ?? "") && unwrap(outer.expr) === node;
  if (findAll(scope.core, asksForWhole).length > 0) return undefined;
  const [left, right] = [new Term(node.left, scope).written, new Term(node.right, scope).written];
  return `Both sides of ${left} / ${right} are whole numbers, so SQLite drops the fraction: 2 / 3 is 0. Put 1.0 * before ${left}.`;
}
