// Reads a transcript file. Parsed messages take several times the room of their text, so only the bytes are kept.
import { isUtf8 } from "node:buffer";
import { closeSync, openSync, readSync } from "node:fs";
import type { Side } from "../client/wire.ts";
import { safeLine } from "../support/terminal.ts";
import { parseLine, TranscriptReader } from "./read.ts";
import type { Body, Header, Line, Step, Transcript } from "./transcript.ts";

const causes: Record<string, string> = {
  ENOENT: "no such file or folder",
  EISDIR: "it is a folder",
  EACCES: "permission denied",
};

export function fileCause(error: unknown): string {
  const { code = "", message } = error as NodeJS.ErrnoException;
  return causes[code] ?? message;
}

type Span = [bytes: Buffer, start: number, end: number];

const blockBytes = 2 ** 20;

/** Where each line starts and ends. LF, CRLF and CR all end one. */
function* spansOf(bytes: Buffer): Generator<Span> {
  const next = (byte: number, from: number): number => {
    const index = bytes.indexOf(byte, from);
    return index < 0 ? bytes.length : index;
  };
  let [lineFeed, carriageReturn] = [-1, -1];
  for (let start = 0; start < bytes.length; ) {
    if (lineFeed < start) lineFeed = next(10, start);
    if (carriageReturn < start) carriageReturn = next(13, start);
    const end = Math.min(lineFeed, carriageReturn);
    yield [bytes, start, end];
    start = lineFeed === end + 1 ? end + 2 : end + 1;
  }
}

/** Lets go of each block as it is reached, so that one lasts only as long as somebody keeps a step from it. */
function* drain(blocks: Buffer[]): Generator<Span> {
  for (let block = blocks.shift(); block; block = blocks.shift()) yield* spansOf(block);
}

const textOf = ([bytes, start, end]: Span): string => bytes.toString("utf8", start, end);

/** Whether the text is the start of a JSON object that stops short, as against one with a mistake in it. */
function isCutOff(text: string): boolean {
  // After a power cut, some file systems fill the part that was never written with zeros.
  const start = text.replaceAll("\0", "").trimStart();
  if (!start.startsWith("{")) return text.startsWith("\0");
  try {
    JSON.parse(start);
    return text.includes("\0");
  } catch (error) {
    const [, position] = /at position (\d+)|end of JSON input/.exec((error as Error).message) ?? [0, 0];
    return position === undefined || Number(position) >= start.length;
  }
}

function requireUtf8(blocks: Buffer[], path: string): void {
  if (blocks.every((block) => isUtf8(block))) return;
  const bytes = Buffer.concat(blocks);
  const content = bytes.toString();
  // UTF-16 has NULs too, but starts with its mark or a brace.
  if (bytes.includes(0) && !/^\ufffd{0,2}[\0\s]*\{/.test(content))
    throw new Error(`${path} is not a transcript, which is text. barewire record makes one.`);
  const line = content.slice(0, content.indexOf("\ufffd")).split("\n").length;
  throw new Error(`${path}:${line}: This is not UTF-8. Save the file as UTF-8.`);
}

/** The file in blocks that each end with a line feed, and what follows the last of those. */
function readBlocks(path: string): { blocks: Buffer[]; rest: Buffer } {
  const piece = Buffer.allocUnsafe(blockBytes);
  const blocks: Buffer[] = [];
  const rest: Buffer[] = [];
  let file: number | undefined;
  try {
    file = openSync(path, "r");
    for (let length = readSync(file, piece); length > 0; length = readSync(file, piece)) {
      const end = piece.lastIndexOf(10, length - 1) + 1;
      if (end > 0) blocks.push(Buffer.concat([...rest.splice(0), piece.subarray(0, end)]));
      rest.push(Buffer.from(piece.subarray(end, length)));
    }
    return { blocks, rest: Buffer.concat(rest) };
  } catch (error) {
    throw new Error(`Cannot read ${path}: ${fileCause(error)}.`);
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

/** The file's whole lines, and apart from them any half line that a full disk or a crash left at its end. */
function readLines(path: string): { blocks: Buffer[]; torn?: string } {
  const { blocks, rest } = readBlocks(path);
  const torn = blocks.length > 0 && isCutOff(rest.toString()) ? rest.toString() : undefined;
  if (torn === undefined) blocks.push(rest);
  requireUtf8(blocks, path);
  if (torn !== undefined)
    console.error(`barewire: ${safeLine(path)} ends in half a line, which is left out. Its recording was cut short.`);
  return { blocks, torn };
}

/** A step that parses its line again when it is asked for it. */
class StoredStep implements Step {
  /** The few steps that hold their parsed line, oldest first. */
  static readonly #recent: StoredStep[] = [];
  readonly number: number;
  readonly from: Side | undefined;
  readonly exchange: number | undefined;
  readonly status: number | undefined;
  readonly #bytes: Buffer;
  readonly #start: number;
  readonly #end: number;
  #line: Line | undefined;

  constructor({ number, from, exchange, status, line }: Step, [bytes, start, end]: Span) {
    this.number = number;
    this.from = from;
    this.exchange = exchange;
    this.status = status;
    this.#bytes = bytes;
    this.#start = start;
    this.#end = end;
    this.#hold(line);
  }

  get line(): Line {
    return this.#line ?? this.#hold(parseLine(this.#bytes.toString("utf8", this.#start, this.#end).trim()));
  }

  get body(): Body | undefined {
    return this.from && this.line[this.from];
  }

  #hold(line: Line): Line {
    const oldest = StoredStep.#recent.push(this) > 8 && StoredStep.#recent.shift();
    if (oldest) oldest.#line = undefined;
    this.#line = line;
    return line;
  }
}

export interface TranscriptStream extends Omit<Transcript, "steps"> {
  /** Can be walked once. A broken line throws when it is reached. */
  readonly steps: Iterable<Step>;
}

/** For one pass over a file: each line is checked as it is reached. */
export function streamTranscript(path: string): TranscriptStream {
  const { blocks, torn } = readLines(path);
  const reader = new TranscriptReader(path);
  const spans = drain(blocks);
  let header: Header | undefined;
  while (!header) {
    const { done, value } = spans.next();
    if (!done) reader.read(textOf(value));
    header = done ? reader.requireHeader() : reader.header;
  }
  function* steps(): Generator<Step> {
    for (const span of spans) {
      const step = reader.read(textOf(span));
      if (step) yield new StoredStep(step, span);
    }
  }
  return { name: path, header, torn, steps: steps() };
}

/** Checks every line first, and throws `path:line: cause` for a broken one. */
export function readTranscript(path: string): Transcript {
  const stream = streamTranscript(path);
  return { ...stream, steps: [...stream.steps] };
}
