// What the data says about an operand. Each question reads a bounded number of rows.
import type { Expr } from "sqlite3-parser";
import { clip } from "../../../support/clip.ts";
import { isApple } from "../dates.ts";
import { type Facts, findFacts } from "../facts.ts";
import type { Knowledge } from "../knowledge.ts";
import { ifReadable, type Value } from "../reading.ts";
import { takeSample } from "../sample.ts";
import { type Operand, operandOf, type Stored } from "./operands.ts";
import type { Scope } from "./scopes.ts";
import { oneLine, slice } from "./syntax.ts";

/** How much of a table a probe reads when no index helps it: about 20 ms. */
export const PROBED_ROWS = 200_000;

/** One side of a comparison, or one argument. Its facts are read when they are first used. */
export class Term {
  readonly operand: Operand | undefined;
  /** As the query has it, on one line. */
  readonly written: string;
  readonly #knowledge: Knowledge;
  #facts: [Facts | undefined] | undefined;
  #value: [Value | undefined] | undefined;

  constructor(expr: Expr, scope: Scope, operand = operandOf(expr, scope)) {
    this.operand = operand;
    this.written = clip(oneLine(slice(scope.text, expr)), 100);
    this.#knowledge = scope.knowledge;
  }

  get stored(): Stored | undefined {
    return this.operand?.is === "stored" ? this.operand : undefined;
  }

  /** A constant's value. */
  get value(): Value | undefined {
    const { operand } = this;
    if (operand?.is !== "constant") return undefined;
    this.#value ??= [
      ifReadable(() => this.#knowledge.connection.prepare(`SELECT ${operand.sql}`).pluck().get() as Value),
    ];
    return this.#value[0];
  }

  /** Nothing is known of an operand that reads a credential, so no warning can show one. */
  get facts(): Facts | undefined {
    this.#facts ??= [this.#findFacts()];
    return this.#facts[0];
  }

  get holds(): Facts["holds"] {
    return this.operand?.is === "opaque" ? this.operand.gives : this.facts?.holds;
  }

  /** The facts of the column that it is worked out from, if there is only one. */
  get columnFacts(): Facts | undefined {
    const { table, columns = [] } = this.stored ?? {};
    const facts = table && columns.length === 1 ? this.#knowledge.facts(table)?.get(columns[0] as string) : undefined;
    return facts === "withheld" ? undefined : facts;
  }

  #findFacts(): Facts | undefined {
    const { value, stored } = this;
    if (value !== undefined) return findFacts([value], true);
    const ofTable = stored && this.#knowledge.facts(stored.table);
    if (!ofTable || stored.columns.some((column) => ofTable.get(column) === "withheld")) return undefined;
    if (stored.isBare) return this.columnFacts;
    const [values, whole] = this.sample([stored.sql]);
    const origin = this.columnFacts?.date;
    // Only an Apple date gives Apple dates, however much others look like them.
    const hint = !origin || origin.kind === "either" ? "not dates" : isApple(origin) ? "Apple dates" : "old dates";
    return values[0] && findFacts(values[0], whole, hint);
  }

  /** The values of some expressions on a sample of its table, and whether that is every row. */
  sample(expressions: string[]): [columns: Value[][], whole: boolean] {
    const { table } = this.stored as Stored;
    const size = this.#knowledge.size(table);
    const sample = size && ifReadable(() => takeSample(this.#knowledge.connection, table.from, size, expressions));
    return [sample?.columns ?? [], sample?.whole ?? false];
  }

  /** Its values as the column `v`, in at most PROBED_ROWS rows. */
  get rows(): string {
    const { sql, table } = this.stored as Stored;
    return `(SELECT ${sql} AS v FROM ${table.from} LIMIT ${PROBED_ROWS})`;
  }

  /**
   * Whether some row meets a condition on `v`, which must be one that an index could answer. Nothing, if the table is
   * too large to tell.
   */
  someRow(condition: string): boolean | undefined {
    const { sql, table, columns, isBare } = this.stored as Stored;
    const { connection } = this.#knowledge;
    const everyRow = `SELECT 1 FROM (SELECT ${sql} AS v FROM ${table.from}) WHERE ${condition} LIMIT 1`;
    const { rows = 0, accuracy } = this.#knowledge.size(table) ?? {};
    const { primaryKey, indexes } = this.#knowledge.structure(table);
    const isIndexed =
      isBare &&
      [primaryKey, ...indexes.flatMap((index) => (index.definition ? [] : [index.columns]))].some(
        ([first]) => first === columns[0],
      );
    if (isIndexed || (accuracy !== "atLeast" && rows <= PROBED_ROWS))
      return connection.prepare(everyRow).get() !== undefined;
    return connection.prepare(`SELECT 1 FROM ${this.rows} WHERE ${condition} LIMIT 1`).get() ? true : undefined;
  }

  /** The first column of a query's rows. */
  read(sql: string): Value[] {
    return this.#knowledge.connection.prepare(sql).pluck().all() as Value[];
  }
}
