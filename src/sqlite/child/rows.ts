// Turns SQLite's values into JSON without changing any, and within the caps.
import { type Caps, type Cell, Failure, type Loss } from "../messages.ts";
import { quoteName } from "../sql.ts";

type Value = null | bigint | number | string | Buffer;

const MIN_CELL_BYTES = 16;
const REPLACEMENT_CHARACTER = "\ufffd";

/** As SQLite's length() counts them. */
function countCharacters(text: string): number {
  let count = text.length;
  for (const lowSurrogate = /[\udc00-\udfff]/g; lowSurrogate.test(text); ) count--;
  return count;
}

function cutText(value: string, bytes: number, column: string): Cell {
  const { read, written } = new TextEncoder().encodeInto(value, new Uint8Array(bytes));
  const text = value.slice(0, read);
  // substr() of text stops at a NUL.
  const rest = value.includes("\0")
    ? `substr(CAST(${column} AS BLOB), ${written + 1})`
    : `substr(${column}, ${countCharacters(text) + 1})`;
  return { text, length: countCharacters(value), rest };
}

function encodeCell(value: Value, bytes: number, column: () => string): Cell {
  if (typeof value === "bigint") {
    const number = Number(value);
    return Number.isSafeInteger(number) ? number : String(value);
  }
  if (typeof value === "number") return Object.is(value, -0) ? "-0.0" : Number.isFinite(value) ? value : String(value);
  if (typeof value === "string")
    return value.length * 3 <= bytes || Buffer.byteLength(value) <= bytes ? value : cutText(value, bytes, column());
  if (value === null) return null;
  const kept = bytes >> 1;
  if (value.length <= kept) return { hex: value.toString("hex") };
  return { hex: value.toString("hex", 0, kept), length: value.length, rest: `substr(${column()}, ${kept + 1})` };
}

/**
 * Reads one row more than it keeps, to know whether there are more. `readColumns` is called after the first step, as
 * SQLite prepares a statement again if the schema has changed.
 */
export function encodeRows(
  source: Iterable<unknown>,
  readColumns: () => string[],
  caps: Caps,
): { json: string; losses: Loss[] } {
  const losses = new Set<Loss>();
  let columns: string[] | undefined;
  let rows = "";
  let count = 0;
  let room = 0;
  let cut = false;
  let position = 0;
  const cutColumn = (): string => {
    cut = true;
    return quoteName(columns?.[position] ?? "");
  };
  const encodeRow = (values: Value[], cellBytes: number): string => {
    cut = false;
    const cells: Cell[] = [];
    for (position = 0; position < values.length; position++)
      cells.push(encodeCell(values[position] as Value, cellBytes, cutColumn));
    return JSON.stringify(cells);
  };
  const frame = (truncated: boolean): string =>
    `{"columns":${JSON.stringify(columns)},"rows":[${rows}],"truncated":${truncated}}`;
  const tooWide = (): Failure =>
    new Failure(
      "too_large",
      `The column names and one row do not fit in ${caps.resultBytes} bytes.`,
      "Select fewer columns, and give long expressions a short name with AS.",
    );
  const start = (): void => {
    columns = readColumns();
    room = caps.resultBytes - Buffer.byteLength(frame(false));
    if (room < 0) throw tooWide();
  };

  for (const values of source as Iterable<Value[]>) {
    if (count === caps.rows) {
      losses.add("rows");
      break;
    }
    if (count === 0) start();
    let row = encodeRow(values, caps.cellBytes);
    // A result always has its first row, or nobody could page past it.
    for (let bytes = caps.cellBytes >> 1; count === 0 && Buffer.byteLength(row) >= room; bytes >>= 1) {
      if (bytes < MIN_CELL_BYTES) throw tooWide();
      row = encodeRow(values, bytes);
    }
    room -= Buffer.byteLength(row) + 1;
    if (room < 0) {
      losses.add("bytes");
      break;
    }
    if (cut) losses.add("cells");
    rows += count++ === 0 ? row : `,${row}`;
  }
  if (!columns) start();
  const json = frame(losses.size > 0);
  // The driver puts this in place of bytes that are not UTF-8, and says nothing.
  if (json.includes(REPLACEMENT_CHARACTER)) losses.add("encoding");
  return { json, losses: [...losses] };
}
