// Small questions about the parser's tree.
import { type AstNode, type Expr, type FunctionCallExpr, type Span, traverse } from "sqlite3-parser";

const AGGREGATE =
  /^(count|sum|total|avg|group_concat|string_agg|jsonb?_group_\w+|median|percentile\w*|stddev\w*|variance|var_\w+)$/;

export const slice = (text: string, { span }: { span: Span }): string =>
  text.slice(span.offset, span.offset + span.length);

export const oneLine = (text: string): string => text.replace(/\s+/g, (space) => (/[\r\n]/.test(space) ? " " : space));

/** The text of a node, with that of some nodes inside it replaced. */
export function replaceIn(text: string, { span }: { span: Span }, edits: [node: { span: Span }, by: string][]): string {
  let [result, done] = ["", span.offset];
  for (const [node, by] of edits.toSorted(([a], [b]) => a.span.offset - b.span.offset)) {
    result += text.slice(done, node.span.offset) + by;
    done = node.span.offset + node.span.length;
  }
  return result + text.slice(done, span.offset + span.length);
}

/** Without the brackets around it. */
export function unwrap(expr: Expr): Expr {
  return expr.type === "ParenthesizedExpr" && expr.exprs.length === 1 ? unwrap(expr.exprs[0] as Expr) : expr;
}

/** The lower-case name of the function that a node calls, or "". */
export function calledName(node: AstNode): string {
  return node.type === "FunctionCallExpr" || node.type === "FunctionCallStarExpr" ? node.name.name.toLowerCase() : "";
}

/** Whether a node calls a function whose value comes from several rows: an aggregate or a window function. */
export function spansRows(node: AstNode): boolean {
  const name = calledName(node);
  if (!name) return false;
  const { args, filterOver } = node as FunctionCallExpr;
  return AGGREGATE.test(name) || filterOver !== undefined || (/^(min|max)$/.test(name) && args?.length === 1);
}

/** The outermost nodes that pass the test. It does not look into subqueries, nor at the names of functions. */
export function findAll(root: AstNode, test: (node: AstNode) => boolean): AstNode[] {
  const found: AstNode[] = [];
  traverse(root, {
    enter(node, parent) {
      if (node.type === "Id" && parent && "name" in parent && parent.name === node) return "skip";
      const isFound = test(node);
      if (isFound) found.push(node);
      return isFound || node.type === "Select" ? "skip" : "continue";
    },
  });
  return found;
}

export const isColumn = (node: AstNode): boolean =>
  node.type === "QualifiedExpr" || (node.type === "Id" && !/^(true|false)$/i.test(node.name));

/** The conditions that AND joins. */
export function conjuncts(condition: Expr | undefined): Expr[] {
  const expr = condition && unwrap(condition);
  if (expr?.type === "BinaryExpr" && expr.op === "And") return [...conjuncts(expr.left), ...conjuncts(expr.right)];
  return expr ? [expr] : [];
}
