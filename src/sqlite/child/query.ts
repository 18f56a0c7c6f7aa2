import type Sqlite from "better-sqlite3";
import type { Binding, QueryJob } from "../messages.ts";
import { type Encoded, encodeRows } from "./rows.ts";

function decode(binding: Binding): unknown {
  if (binding === null || typeof binding === "string") return binding;
  if ("integer" in binding) return BigInt(binding.integer);
  return "real" in binding ? Number(binding.real) : Buffer.from(binding.hex, "hex");
}

/** The values as the driver binds them. */
export function decodeBindings(bindings: Record<string, Binding> = {}): Record<string, unknown> {
  return Object.fromEntries(Object.entries(bindings).map(([name, binding]) => [name, decode(binding)]));
}

/** The rows as JSON, within the job's caps. */
export function runQuery(statement: Sqlite.Statement, { bindings, caps }: QueryJob): Encoded {
  statement.raw().safeIntegers();
  const rows = bindings ? statement.iterate(decodeBindings(bindings)) : statement.iterate();
  return encodeRows(rows, () => statement.columns().map(({ name }) => name), caps);
}
