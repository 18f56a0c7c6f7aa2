// The part of describe_table's answer that takes a bounded time: the structure, and the facts of each column.

import type { Scene } from "../child/scene.ts";
import { Failure } from "../messages.ts";
import { scan } from "../sql.ts";
import type { Table } from "../table.ts";
import { sayFacts } from "./facts.ts";
import { Knowledge } from "./knowledge.ts";
import type { Size } from "./sample.ts";
import type { Column, Structure } from "./structure.ts";

export type Details = Omit<Structure, "columns" | "problem"> & {
  columns: (Column & { facts?: string; description?: string })[];
  /** The facts come from so many of the rows. */
  sampled?: number;
  clauses?: string[];
  definition?: string;
};

const SAYS_MORE = /\b(CHECK|COLLATE|AS|WITHOUT|STRICT)\b|--|\/\*/i;

/** The parts of a CREATE TABLE that the other members leave out: checks, collations, formulas, comments and options. */
function clausesOf(definition: string): string[] {
  const parts: string[] = [];
  let [depth, start] = [0, 0];
  for (const { text, start: at } of scan(definition)) {
    if (text === ")") depth--;
    if ((depth === 0 && (text === "(" || text === ")")) || (depth === 1 && text === ",")) {
      // A comment on the rest of the line is about the column before the comma.
      const comment = /^[ \t]*--.*/.exec(definition.slice(at + 1))?.[0] ?? "";
      parts.push(definition.slice(start, at) + comment);
      start = at + 1 + comment.length;
    }
    if (text === "(") depth++;
  }
  const tidy = (part: string): string => part.replace(/('[^']*'|--.*\n)|\s+/g, (_, kept = " ") => kept).trim();
  return [...parts, definition.slice(start)].filter((part) => SAYS_MORE.test(part)).map(tidy);
}

export function details(
  scene: Scene,
  { schema, name }: Pick<Table, "schema" | "name">,
): { details: Details; withheld: string[]; size?: Size; problem?: string } {
  const knowledge = Knowledge.of(scene);
  const table = knowledge.find(name, schema);
  if (!table) throw new Failure("unknown_name", `no such table: ${name}.`, "It has just been dropped or renamed.");
  const { problem, ...structure } = knowledge.structure(table);
  const known = knowledge.knownFacts(table);
  let sampled: number | undefined;
  const columns = structure.columns.map((column) => {
    const facts = known.get(column.name);
    if (!facts) return column;
    if (!facts.whole && table.type === "table") sampled = facts.rows;
    return {
      ...column,
      facts: sayFacts(facts, { ...knowledge.role(table, column.name), brief: false }).join("; ") || undefined,
    };
  });
  const definition = knowledge.definition(table);
  const clauses = table.type === "table" && !problem ? clausesOf(definition) : undefined;
  return {
    details: { ...structure, columns, sampled, ...(clauses ? clauses.length > 0 && { clauses } : { definition }) },
    withheld: knowledge.withheld(table),
    size: knowledge.size(table),
    problem,
  };
}
