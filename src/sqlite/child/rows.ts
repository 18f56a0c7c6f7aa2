// Turns SQLite's values into JSON without changing any, and within the caps.
import { type Caps, type Cell, Failure, type Loss } from "../messages.ts";
import { quoteName } from "../sql.ts";

type Value = null | bigint | number | string | Buffer;

export type Encoded = { json: string; rowCount: number; losses: Loss[] };

const MIN_CELL_BYTES = 16;
/** A BLOB up to this long may be a key or a hash. Of a longer one, the first bytes are enough to tell its format. */
const BRIEF_BLOB = { whole: 64, prefix: 16 };
const REPLACEMENT_CHARACTER = "\ufffd";

/** As SQLite's length() counts them. */
function countCharacters(text: string): number {
  let count = text.length;
  for (const lowSurrogate = /[\udc00-\udfff]/g; lowSurrogate.test(text); ) count--;
  return count;
}

function cutText(value: string, bytes: number, name: string): Cell {
  const column = quoteName(name);
  const { read, written } = new TextEncoder().encodeInto(value, new Uint8Array(bytes));
  const text = value.slice(0, read);
  // substr() of text stops at a NUL.
  const rest = value.includes("\0")
    ? `substr(CAST(${column} AS BLOB), ${written + 1})`
    : `substr(${column}, ${countCharacters(text) + 1})`;
  return { text, length: countCharacters(value), rest };
}

function encodeCell(value: Value, bytes: number, column: string, brief: boolean): Cell {
  if (typeof value === "string")
    return value.length * 3 <= bytes || Buffer.byteLength(value) <= bytes ? value : cutText(value, bytes, column);
  if (typeof value === "bigint") {
    const number = Number(value);
    return Number.isSafeInteger(number) ? number : String(value);
  }
  if (typeof value === "number") return Object.is(value, -0) ? "-0.0" : Number.isFinite(value) ? value : String(value);
  if (value === null) return null;
  const kept = brief && value.length > BRIEF_BLOB.whole ? Math.min(BRIEF_BLOB.prefix, bytes >> 1) : bytes >> 1;
  if (value.length <= kept) return { hex: value.toString("hex") };
  const rest = `substr(${quoteName(column)}, ${kept + 1})`;
  return { hex: value.toString("hex", 0, kept), length: value.length, rest };
}

const isBrief = (caps: Caps, row: unknown[]): boolean => caps.briefBlobs === true && row.length > 1;
const sizeOf = (data: unknown): number => Buffer.byteLength(JSON.stringify(data));

function hasCut(rows: Cell[][]): boolean {
  for (const row of rows) for (const cell of row) if (typeof cell === "object" && cell?.rest !== undefined) return true;
  return false;
}

/** A quick lower bound on a cell's bytes as JSON. */
function leastSize(cell: Cell): number {
  if (typeof cell === "string") return cell.length + 3;
  return typeof cell === "number" || cell === null ? 2 : ("hex" in cell ? cell.hex : cell.text).length + 3;
}

/** The rows that fit. The first always does, with its values cut shorter if need be, or nobody could page past it. */
function keepWithin(caps: Caps, columns: string[], rows: Cell[][], first: Value[] = []): Cell[][] {
  let room = caps.resultBytes - sizeOf({ columns, rows: [], truncated: false });
  for (let bytes = caps.cellBytes >> 1; sizeOf(rows[0] ?? []) >= room; bytes >>= 1) {
    if (bytes < MIN_CELL_BYTES)
      throw new Failure(
        "too_large",
        `The column names and one row do not fit in ${caps.resultBytes} bytes.`,
        "Select fewer columns, and give long expressions a short name with AS.",
      );
    rows[0] = first.map((value, index) => encodeCell(value, bytes, columns[index] as string, isBrief(caps, first)));
  }
  return rows.filter((row) => {
    room -= sizeOf(row) + 1;
    return room >= 0;
  });
}

/**
 * Reads one row more than it keeps, to know whether there are more. `readColumns` is called after the first step, as
 * SQLite prepares a statement again if the schema has changed.
 */
export function encodeRows(source: Iterable<unknown>, readColumns: () => string[], caps: Caps): Encoded {
  let columns: string[] | undefined;
  let first: Value[] | undefined;
  const rows: Cell[][] = [];
  let least = 0;
  let stopped: Loss | undefined;
  for (const values of source as Iterable<Value[]>) {
    if (rows.length === caps.rows || least > caps.resultBytes) {
      stopped = least > caps.resultBytes ? "bytes" : "rows";
      break;
    }
    columns ??= readColumns();
    first ??= values;
    // JSON.stringify is slow on the driver's arrays, as V8 takes them to have holes.
    const cells: Cell[] = [];
    const brief = isBrief(caps, values);
    for (let index = 0; index < values.length; index++) {
      const cell = encodeCell(values[index] as Value, caps.cellBytes, columns[index] as string, brief);
      least += leastSize(cell);
      cells.push(cell);
    }
    rows.push(cells);
  }
  columns ??= readColumns();

  const write = (kept: Cell[][]): Encoded => {
    const shortfall = kept.length < rows.length ? "bytes" : stopped;
    const losses: Loss[] = shortfall ? [shortfall] : [];
    if (hasCut(kept)) losses.push("cells");
    const json = JSON.stringify({ columns, rows: kept, truncated: losses.length > 0 });
    // The driver puts this in place of bytes that are not UTF-8, and says nothing.
    if (json.includes(REPLACEMENT_CHARACTER)) losses.push("encoding");
    return { json, rowCount: kept.length, losses };
  };
  const whole = write(rows);
  const fits = whole.json.length * 3 <= caps.resultBytes || Buffer.byteLength(whole.json) <= caps.resultBytes;
  return fits ? whole : write(keepWithin(caps, columns, rows, first));
}
