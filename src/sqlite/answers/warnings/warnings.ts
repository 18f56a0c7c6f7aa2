// Looks for signs in the data that a query, which has already run, does not mean what it says.
//
// The query is parsed, and each expression is traced to the table that it comes from (scopes.ts, operands.ts). A check
// then looks at a sample of the values, and confirms what it suspects with a bounded probe (evidence.ts). Whatever cannot
// be followed gets no warning.
import { type AstNode, parse } from "sqlite3-parser";
import type { Scene } from "../../child/scene.ts";
import { Knowledge, workLimit } from "../knowledge.ts";
import { isLabel } from "../names.ts";
import { ifReadable } from "../reading.ts";
import { uniqueKeys } from "../structure.ts";
import { type Case, type Comparison, comparisonsIn, isEquality } from "./comparisons.ts";
import { dateComparison, dateFunction, datePattern, dateSubtraction, unquotedDate } from "./date-slips.ts";
import { wholeDivision } from "./division.ts";
import { missingValue } from "./missing-values.ts";
import { comparedWithNull, notInOverNull } from "./nulls.ts";
import { repeatedRows } from "./repeated-rows.ts";
import { allScopes, resolveTerm, type Scope } from "./scopes.ts";
import { calledName, findAll, oneLine, spansRows } from "./syntax.ts";
import { arithmeticOnText, misordered, numbersComparedAsText, textAgainstNumber } from "./text-and-numbers.ts";

const MOST_WARNINGS = 5;
/** No further check starts after this much work. */
const CHECKING_MS = 400;
/** A probe that repeats a slow part of the query is stopped after this long, which takes a new process. */
const LONGEST_MS = 2000;

export interface WarningsRequest {
  sql: string;
  /** The result has no rows, or one with only NULLs and zeros. */
  isBlank: boolean;
}

type Check = () => string | undefined;

function nodesOf({ select, core }: Scope): AstNode[] {
  const nodes: AstNode[] = [];
  const roots = [core, ...(select.compounds ? [] : (select.orderBy ?? []))];
  // The test never passes, so that every node is visited.
  for (const root of roots) findAll(root, (node) => nodes.push(node) < 0);
  return nodes;
}

/** A lookup by key, or a join of integers that gave rows, is taken on trust and costs no reading. */
function isByKey({ left, operator, right, siblings, scope, isBlank }: Case): boolean {
  const { table, columns: [column = ""] = [], isBare, affinity } = left.stored ?? {};
  if (!table || !isBare) return false;
  if (right.stored)
    return isEquality(operator) && affinity === "integer" && right.stored.affinity === "integer" && !isBlank;
  if (affinity === "integer" && typeof right.value === "number" && isLabel(column)) return true;
  const isKey = uniqueKeys(scope.knowledge.structure(table)).some((key) => key.length === 1 && key[0] === column);
  return isKey && operator === "=" && siblings.length === 0 && !isBlank;
}

function comparisonChecks(scope: Scope, nodes: AstNode[], isBlank: boolean): Check[] {
  const all = nodes.flatMap((node) => comparisonsIn(node, scope));
  const subject = ({ left }: Comparison): string => left.stored?.sql ?? left.written;
  const mismatched = new Set<string>();
  return all.map((comparison) => () => {
    if (!comparison.left.operand || !comparison.right.operand) return undefined;
    const siblings = all.filter((other) => other !== comparison && subject(other) === subject(comparison));
    const found: Case = { ...comparison, siblings, isBlank, scope };
    if (isByKey(found)) return undefined;
    const mismatch = unquotedDate(found) ?? textAgainstNumber(found);
    if (!mismatch) return dateComparison(found) ?? numbersComparedAsText(found) ?? missingValue(found);
    // Both ends of a BETWEEN, and all the items of a list, have the one cause and the one fix.
    const isNew = !mismatched.has(subject(comparison));
    mismatched.add(subject(comparison));
    return isNew ? mismatch : undefined;
  });
}

function extreme(node: AstNode, scope: Scope): string | undefined {
  const name = calledName(node);
  const [argument] = (node.type === "FunctionCallExpr" && spansRows(node) && node.args) || [];
  return argument && (name === "min" || name === "max") ? misordered(argument, scope, name) : undefined;
}

function orderCheck(scope: Scope): string | undefined {
  const { orderBy: [first] = [], compounds, limit } = scope.select;
  const expr = first && !compounds && resolveTerm(first.expr, scope, "order");
  if (!expr) return undefined;
  const onlyOne = limit?.expr.type === "NumericLiteral" && limit.expr.value === "1" && !limit.offset;
  return misordered(expr, scope, onlyOne ? (first.order === "Desc" ? "max" : "min") : undefined);
}

/** The checks that read only a sample come first, and those that repeat a part of the query last. */
function checksOf(scopes: Scope[], isBlank: boolean): Check[] {
  const parts = scopes.map((scope) => ({ scope, nodes: nodesOf(scope) }));
  const ofNodes = (...checks: ((node: AstNode, scope: Scope) => string | undefined)[]): Check[] =>
    parts.flatMap(({ scope, nodes }) =>
      nodes.flatMap((node) => (/Expr$/.test(node.type) ? checks.map((check) => () => check(node, scope)) : [])),
    );
  return [
    ...ofNodes(comparedWithNull, dateFunction, datePattern, arithmeticOnText, dateSubtraction, extreme),
    ...parts.flatMap(({ scope, nodes }) => comparisonChecks(scope, nodes, isBlank)),
    ...scopes.map((scope) => () => orderCheck(scope)),
    ...ofNodes(wholeDivision, notInOverNull, repeatedRows),
  ];
}

export function warnings(scene: Scene, { sql, isBlank }: WarningsRequest): string[] {
  scene.fallback([], LONGEST_MS);
  const deadline = performance.now() + LONGEST_MS;
  // If the query needed a repaired copy of the file, this throws, and the task runs again on that copy.
  scene.prepare(sql);
  // SQLite skips a byte order mark, and the parser does not.
  const text = sql.trimStart();
  const parsed = parse(text);
  const [statement] = parsed.status === "ok" ? parsed.root.cmds : [];
  if (statement?.type !== "SelectStmt") return [];
  const isLate = workLimit(CHECKING_MS);
  const place = { knowledge: Knowledge.of(scene), text, withs: [] };
  const found = new Set<string>();
  for (const check of ifReadable(() => checksOf(allScopes(statement.body, place), isBlank)) ?? []) {
    if (found.size === MOST_WARNINGS || isLate()) break;
    const warning = ifReadable(check);
    if (!warning) continue;
    found.add(oneLine(warning));
    scene.fallback([...found], Math.max(1, deadline - performance.now()));
  }
  return [...found];
}
