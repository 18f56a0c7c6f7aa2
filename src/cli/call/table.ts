import { eastAsianWidth } from "get-east-asian-width";
import { arrayAt, at, isObject } from "../../client/message.ts";
import { safeLine } from "../../support/terminal.ts";

/** One long value does not push every other row's columns aside. */
const WIDEST_PADDING = 100;

/** In terminal columns: Chinese characters take two, and combining marks none. */
export function widthOf(text: string): number {
  if (/^[ -~]*$/.test(text)) return text.length;
  let width = 0;
  for (const character of text.replace(/[\p{Mn}\p{Cf}]/gu, "")) width += eastAsianWidth(character.codePointAt(0) ?? 0);
  return width;
}

export function cellText(value: unknown): string {
  return safeLine(typeof value === "string" ? value : (JSON.stringify(value) ?? ""));
}

function table(columns: unknown[], rows: unknown[][]): string {
  const cells = [columns, ...rows].map((row) => row.map(cellText));
  const widths = columns.map((_, index) => {
    const widest = cells.reduce((most, row) => Math.max(most, widthOf(row[index] ?? "")), 1);
    return Math.min(widest, WIDEST_PADDING);
  });
  const isNumeric = columns.map((_, index) => rows.every((row) => typeof (row[index] ?? 0) === "number"));
  const rule = widths.map((width) => "-".repeat(width));
  const pad = (text: string, index: number): string => {
    const padding = " ".repeat(Math.max(0, (widths[index] ?? 0) - widthOf(text)));
    return isNumeric[index] && rows.length > 0 ? padding + text : text + padding;
  };
  const lines = cells.toSpliced(1, 0, rule).map((row) => row.map(pad).join("  ").trimEnd());
  return `${lines.join("\n")}\n(${rows.length} ${rows.length === 1 ? "row" : "rows"})`;
}

/** A table, if the value is an array of objects, or `{ columns, rows }` with rows as arrays. */
export function tableOf(value: unknown): string | undefined {
  const rows = at(value, "rows");
  if (Array.isArray(at(value, "columns")) && Array.isArray(rows) && rows.every(Array.isArray))
    return table(arrayAt(value, "columns"), rows);
  if (!Array.isArray(value) || value.length === 0 || !value.every(isObject)) return undefined;
  const columns = [...new Set(value.flatMap(Object.keys))];
  // Objects with few keys in common are not rows.
  if (columns.length > 2 * Object.keys(value[0] ?? {}).length + 8) return undefined;
  const cells = value.map((row) => columns.map((column) => at(row, column)));
  return table(columns, cells);
}
