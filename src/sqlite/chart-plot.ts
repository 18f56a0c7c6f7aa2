// Turns rows into series of points. The server uses it to check a chart, and the page to draw it.
import type { Cell, Rows } from "./messages.ts";

export const CHART_TYPES = ["line", "bar", "scatter"] as const;
export type ChartRequest = { type: (typeof CHART_TYPES)[number]; title?: string };

/** More cannot be told apart by colour. */
const MOST_SERIES = 12;
const ISO_DATE = /^\d{4}-\d\d(-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)?)?)?$/;

/** `label` is x as the query gave it. On an axis of labels, `x` is the label's place. */
export type Point = { x: number; y: number | null; label: string };

export interface Plot {
  /** Times and numbers are spaced by their values, so that a gap in the data shows as one. */
  axis: "labels" | "numbers" | "times";
  labels: string[];
  series: { name: string; points: Point[] }[];
}

export function cellText(cell: Cell | undefined): string {
  if (cell === null || cell === undefined) return "NULL";
  return typeof cell !== "object" ? String(cell) : "text" in cell ? `${cell.text}…` : "BLOB";
}

/** A large integer, and a number that printf() has formatted, arrive as text. */
function toNumber(cell: Cell | undefined): number | undefined {
  if (typeof cell === "number") return cell;
  return typeof cell === "string" && /^-?\d+(\.\d+)?$/.test(cell) ? Number(cell) : undefined;
}

/** SQLite's times are UTC unless they say otherwise. */
function toTime(cell: Cell | undefined): number | undefined {
  if (typeof cell !== "string" || !ISO_DATE.test(cell)) return undefined;
  const time = Date.parse(cell.replace(" ", "T").replace(/T[\d:.]+$/, "$&Z"));
  return Number.isNaN(time) ? undefined : time;
}

/** Or else the reason why these rows cannot be drawn. */
export function toPlot({ columns, rows }: Rows, type: ChartRequest["type"]): Plot | string {
  const isAll = (index: number, read: typeof toNumber): boolean =>
    rows.every((row) => row[index] === null || read(row[index]) !== undefined);
  // The names of series may be years, which strftime() gives as text.
  const isNamed =
    columns.length === 3 &&
    rows.some((row) => typeof row[1] === "string") &&
    (!isAll(1, toNumber) || new Set(rows.map((row) => row[0])).size < rows.length);
  const measures = [...columns.keys()].slice(isNamed ? 2 : 1);
  const wrong = measures.find((index) => !isAll(index, toNumber));
  if (measures.length === 0 || wrong !== undefined) {
    const cause = wrong === undefined ? "A chart needs two columns" : `${columns[wrong]} is not all numbers`;
    return `${cause}. Select x and then columns of numbers, or x, a series' name and a number.`;
  }
  const spaced = isAll(0, toNumber) ? "numbers" : isAll(0, toTime) ? "times" : "labels";
  if (type === "scatter" && spaced === "labels")
    return `A scatter chart needs numbers or dates for x, and ${columns[0]} has others.`;
  // A row whose x is NULL has no place on a scale, but it has one among labels.
  const axis = type === "bar" || (type === "line" && rows.some(([x]) => x === null)) ? "labels" : spaced;

  const labels: string[] = [];
  const places = new Map<string, number>();
  const drawn = new Set<string>();
  const series = new Map<string | number, Plot["series"][number]>();
  for (const row of rows) {
    const label = cellText(row[0]);
    const name = isNamed ? cellText(row[1]) : undefined;
    // Named series share the place of a label. Otherwise each row has a place of its own.
    if (axis === "labels" && !(isNamed && places.has(label))) places.set(label, labels.push(label) - 1);
    const x = axis === "labels" ? places.get(label) : (axis === "times" ? toTime : toNumber)(row[0]);
    if (x === undefined) continue;
    if (isNamed && type !== "scatter" && drawn.has(`${x} ${name}`))
      return `${name} has several rows for ${label}. Group by the first two columns.`;
    drawn.add(`${x} ${name}`);
    for (const index of measures) {
      const own = series.get(name ?? index) ?? { name: name ?? (columns[index] as string), points: [] };
      own.points.push({ x, y: toNumber(row[index]) ?? null, label });
      series.set(name ?? index, own);
    }
  }
  if (series.size > MOST_SERIES)
    return `These are ${series.size} series, and a chart shows at most ${MOST_SERIES}. Keep the largest.`;
  for (const { points } of series.values()) points.sort((a, b) => a.x - b.x);
  return { axis, labels, series: [...series.values()] };
}
