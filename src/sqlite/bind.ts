import { ToolError } from "../index.ts";
import type { Binding } from "./messages.ts";

/** Values for `:name` parameters. */
export type Values = Readonly<Record<string, unknown>>;

/** Makes a whole number bind as REAL, so that it divides as its fractional neighbours do. */
export class Real {
  readonly value: number;

  constructor(value: number) {
    this.value = value;
  }
}

function bind(name: string, value: unknown): Binding {
  const refuse = (problem: string): ToolError => new ToolError(`${name} ${problem}.`);
  if (value === undefined || value === null) return null;
  if (typeof value === "string") return value;
  if (value instanceof Real) return { real: String(value.value) };
  if (typeof value === "boolean") return { integer: value ? "1" : "0" };
  if (typeof value === "number") {
    if (!Number.isInteger(value)) return { real: String(value) };
    if (Number.isSafeInteger(value)) return { integer: String(value) };
    throw refuse("is an integer beyond 2^53, so it may have been rounded. Only a string can carry it exactly");
  }
  if (typeof value === "bigint") {
    if (BigInt.asIntN(64, value) === value) return { integer: String(value) };
    throw refuse("does not fit in 64 bits");
  }
  if (value instanceof Uint8Array) return { hex: Buffer.from(value).toString("hex") };
  if (value instanceof Date) return value.toISOString();
  // For json_each() and the -> operators.
  return JSON.stringify(value, (_key, member) => {
    if (typeof member === "number") bind(name, member);
    return member;
  });
}

export function bindAll(values: Values): Record<string, Binding> {
  return Object.fromEntries(Object.entries(values).map(([name, value]) => [name, bind(name, value)]));
}
