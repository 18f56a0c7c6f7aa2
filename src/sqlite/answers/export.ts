// Writes a query's rows to a file as they come, so that memory does not grow with their number.
import { closeSync, fsyncSync, ftruncateSync, openSync, writeFileSync } from "node:fs";
import type { Scene } from "../child/scene.ts";
import { Failure } from "../messages.ts";

const CHUNK_CHARACTERS = 1 << 16;
const PROGRESS_MS = 500;
/** Without it, Excel reads UTF-8 as the local code page. */
const BOM = "\ufeff";
/** A spreadsheet runs a cell that starts like this as a formula, even in quotes. */
const FORMULA = /^(\s*[=+\-@＝＋－＠]|[\t\r\n])/;

export type Format = "csv" | "jsonl";

export interface ExportRequest {
  sql: string;
  format: Format;
  /** It exists already. */
  file: string;
  maxBytes: number;
}

type Value = null | bigint | number | string | Buffer;

/** Nearly every text has none of these, and this test takes less time than JSON.stringify(). */
const ESCAPED_IN_JSON = /["\\\p{Cc}]/u;

function toJson(value: Value): string {
  if (typeof value === "string") return ESCAPED_IN_JSON.test(value) ? JSON.stringify(value) : `"${value}"`;
  // As in a query's result, so that no reader of JSON rounds a large integer.
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? `${value}` : `"${value}"`;
  if (typeof value === "number") return Number.isFinite(value) ? `${value}` : `"${value}"`;
  return value === null ? "null" : `{"hex":"${value.toString("hex")}"}`;
}

/** An object cannot have two members of one name, so the second `id` becomes `id:2`. */
function distinctNames(columns: string[]): string[] {
  const taken = new Set<string>();
  return columns.map((column) => {
    let name = column;
    for (let number = 2; taken.has(name) || (name !== column && columns.includes(name)); number++)
      name = `${column}:${number}`;
    taken.add(name);
    return name;
  });
}

export function exportRows(scene: Scene, { sql, format, file, maxBytes }: ExportRequest) {
  const statement = scene.prepare(sql).raw().safeIntegers();
  const columns = statement.columns().map(({ name }) => name);
  let [rowCount, bytes, guarded, isLossy, reported] = [0, 0, 0, false, Date.now()];

  /** Text is always in quotes, which tells it from a number, and an empty text from NULL. */
  const toCsv = (value: Value): string => {
    if (value === null) return "";
    if (typeof value === "object") return `"${value.toString("hex")}"`;
    if (typeof value !== "string") return `${value}`;
    const isFormula = FORMULA.test(value);
    if (isFormula) guarded++;
    return `"${isFormula ? "'" : ""}${value.includes('"') ? value.replaceAll('"', '""') : value}"`;
  };
  const isCsv = format === "csv";
  const [toCell, lineEnd] = isCsv ? [toCsv, "\r\n"] : [toJson, "}\n"];
  const beforeCell = distinctNames(columns).map((name, index) =>
    isCsv ? (index > 0 ? "," : "") : `${index > 0 ? "," : "{"}${JSON.stringify(name)}:`,
  );
  const toLine = (row: Value[]): string => {
    let line = "";
    for (let index = 0; index < row.length; index++) line += beforeCell[index] + toCell(row[index] as Value);
    return line + lineEnd;
  };

  const descriptor = onDisk(() => openSync(file, "r+"));
  const write = (text: string): void => {
    const chunk = Buffer.from(text);
    bytes += chunk.length;
    if (bytes > maxBytes)
      throw new Failure(
        "too_large",
        `The file would be over ${maxBytes / 2 ** 20} MB, so none was written.`,
        "Export fewer rows or columns.",
      );
    isLossy ||= text.includes("\ufffd");
    onDisk(() => writeFileSync(descriptor, chunk));
    if (Date.now() - reported < PROGRESS_MS) return;
    reported = Date.now();
    scene.progress(rowCount, `${rowCount} rows written`);
  };
  try {
    // The task runs again from the start if the database changes under it.
    onDisk(() => ftruncateSync(descriptor));
    let pending = format === "csv" ? BOM + toLine(columns) : "";
    for (const row of statement.iterate()) {
      pending += toLine(row as Value[]);
      rowCount++;
      if (pending.length < CHUNK_CHARACTERS) continue;
      write(pending);
      pending = "";
    }
    write(pending);
    onDisk(() => fsyncSync(descriptor));
  } finally {
    closeSync(descriptor);
  }
  const notes = [
    guarded > 0 &&
      `${guarded} texts start like a formula, so each has ' in front to keep a spreadsheet from running it. jsonl keeps them exact.`,
    isLossy && "U+FFFD may stand for stored bytes that are not UTF-8. Select CAST(column AS BLOB) to keep them.",
  ];
  return {
    rowCount,
    bytes,
    notes: notes.filter((note) => typeof note === "string"),
    warnings: scene.collationWarnings(sql),
  };
}

/** A full disk is no fault of the SQL, and the system's message would name the draft. */
function onDisk<Result>(work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw new Failure(
      "unavailable",
      `The export folder cannot be written to (${(error as NodeJS.ErrnoException).code}).`,
      "Tell the user.",
    );
  }
}
