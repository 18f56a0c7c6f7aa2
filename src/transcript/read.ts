import { isObject } from "../client/message.ts";
import type { JsonObject } from "../protocol/types.ts";
import { didYouMean } from "../support/nearest.ts";
import { safeLine } from "../support/terminal.ts";
import { mapStrings, parseTemplate } from "./pattern.ts";
import { formatVersion, type Header, type Line, lossOf, type Step, type Transcript } from "./transcript.ts";

/** Each field has a test and the words for what it should be, or fields of its own. */
type Field = [test: (value: unknown) => boolean, wanted: string];
type Fields = { [name: string]: Field | Fields };

const oneOf = (...words: string[]): Field => [(value) => words.includes(value as string), `one of ${words.join(", ")}`];
const listOf = ([test, wanted]: Field): Field => [
  (value) => Array.isArray(value) && value.every(test),
  `a list, each entry ${wanted}`,
];
const text: Field = [(value) => typeof value === "string", "a string"];
const integer: Field = [Number.isInteger, "a whole number"];
const body: Field = [(value) => typeof value === "object" || typeof value === "string", "a message, raw text or null"];
const transport = oneOf("stdio", "http", "ws", "memory");
const headers: Field = [
  (value) => isObject(value) && Object.values(value).every((header) => header === null || typeof header === "string"),
  "an object of strings",
];

const headerFields: Fields = { transcript: integer, title: text, note: text, transport, only: listOf(transport) };
const notes: Fields = { note: text, rules: listOf(text), ms: [(value) => typeof value === "number", "a number"] };
const messageFields: Fields = {
  ...notes,
  exchange: integer,
  flaw: oneOf("not-utf8", "no-newline", "too-long", "binary-frame"),
};
const fieldsByKind: Record<string, Fields> = {
  client: { client: body, http: { method: text, path: text, headers }, ...messageFields },
  server: {
    server: body,
    http: { status: integer, headers },
    sse: { id: text, event: text },
    optional: [(value) => typeof value === "boolean", "true or false"],
    seen: [isObject, "an object"],
    ...messageFields,
  },
  end: { end: oneOf("client", "server"), exchange: integer, code: integer, ...notes },
};
const kinds = Object.keys(fieldsByKind);

function checkFields(value: JsonObject, fields: Fields, prefix = ""): void {
  for (const name in value) {
    const member = value[name];
    const field = Object.hasOwn(fields, name) ? fields[name] : undefined;
    if (!field) {
      const known = fields === notes ? [...kinds, ...Object.keys(notes)] : Object.keys(fields);
      throw new Error(`"${prefix}${name}" is not a field of this line.${didYouMean(name, known)}`);
    }
    if (Array.isArray(field) ? !field[0](member) : !isObject(member))
      throw new Error(`"${prefix}${name}" must be ${Array.isArray(field) ? field[1] : "an object"}.`);
    if (!Array.isArray(field)) checkFields(member as JsonObject, field, `${name}.`);
  }
}

function parseObject(source: string): JsonObject {
  let value: unknown;
  try {
    value = JSON.parse(source);
  } catch (error) {
    throw new Error(`This line is not JSON: ${(error as Error).message}. Each line holds one whole object.`);
  }
  if (!isObject(value)) throw new Error("Each line must be a JSON object.");
  return value;
}

function lowerHeaderNames(line: Line): Line {
  if (line.http?.headers) {
    const entries = Object.entries(line.http.headers);
    line.http.headers = Object.fromEntries(entries.map(([name, header]) => [name.toLowerCase(), header]));
  }
  return line;
}

/** Parses a line that a `TranscriptReader` has already accepted. */
export function parseLine(source: string): Line {
  return lowerHeaderNames(JSON.parse(source));
}

function readHeader(value: JsonObject): Header {
  if (value.transcript === undefined) throw new Error(`A transcript starts with {"transcript":${formatVersion}}.`);
  if (typeof value.transcript === "number" && value.transcript !== formatVersion)
    throw new Error(`This is format version ${value.transcript}, and this release reads version ${formatVersion}.`);
  checkFields(value, headerFields);
  return value as unknown as Header;
}

/**
 * Takes a transcript one line at a time, from a file or as it is being recorded. It also checks what one line cannot
 * show alone: that its exchange and its captures exist.
 */
export class TranscriptReader {
  header: Header | undefined;
  readonly #name: string;
  #number = 0;
  /** Every exchange from 1 to this has been started, so only those beyond it need listing. */
  #startedUpTo = 0;
  readonly #startedBeyond = new Set<number>();
  readonly #captures = new Set<string>();
  #latest: number | undefined;

  constructor(name: string) {
    this.#name = name;
  }

  /** Gives nothing for the first line and for a blank one. Throws `name:line: cause` for a broken one. */
  read(text: string): Step | undefined {
    this.#number++;
    // This also drops a byte order mark.
    const source = text.trim();
    if (source === "") return undefined;
    try {
      const value = parseObject(source);
      if (this.header) return this.#readStep(value, source, this.#number);
      this.header = readHeader(value);
      return undefined;
    } catch (error) {
      throw new Error(`${this.#name}:${this.#number}: ${safeLine((error as Error).message)}`);
    }
  }

  /** For when there are no more lines. */
  requireHeader(): Header {
    if (!this.header) throw new Error(`${this.#name}:1: The file is empty.`);
    return this.header;
  }

  #readStep(value: JsonObject, source: string, number: number): Step {
    if (value.jsonrpc !== undefined) throw new Error('Say who sent this message: {"client":{…}} or {"server":{…}}.');
    const [kind, second] = kinds.filter((name) => Object.hasOwn(value, name));
    if (second) throw new Error(`A line has "${kind}" or "${second}", not both.`);
    checkFields(value, fieldsByKind[kind ?? ""] ?? notes);
    const line = value as Line;
    if (!kind) return { number, line };
    const loss = lossOf(line);
    if (loss) throw new Error(`This line has ${loss}. Write the message as raw text, in a string.`);
    lowerHeaderNames(line);
    const from = line.end ?? (kind === "client" ? "client" : "server");
    if (source.includes("{{")) this.#checkPlaceholders(line);
    return { number, line, from, body: line[from], exchange: this.#exchangeOf(line), status: line.http?.status };
  }

  #wasStarted(exchange: number): boolean {
    return (exchange > 0 && exchange <= this.#startedUpTo) || this.#startedBeyond.has(exchange);
  }

  #exchangeOf(line: Line): number | undefined {
    if (this.header?.transport !== "http") {
      if (line.http || line.sse || line.exchange !== undefined || line.client === null || line.server === null)
        throw new Error('This line describes HTTP, so the first line needs "transport":"http".');
      return undefined;
    }
    if (line.client !== undefined) {
      this.#latest = line.exchange ?? this.#startedUpTo + this.#startedBeyond.size + 1;
      if (this.#wasStarted(this.#latest)) throw new Error(`Exchange ${this.#latest} has been started already.`);
      this.#startedBeyond.add(this.#latest);
      while (this.#startedBeyond.delete(this.#startedUpTo + 1)) this.#startedUpTo++;
    }
    const exchange = line.exchange ?? this.#latest;
    if (exchange === undefined || !this.#wasStarted(exchange))
      throw new Error(
        `No earlier client line starts ${exchange === undefined ? "an exchange" : `exchange ${exchange}`}.`,
      );
    if (line.server !== undefined && (line.http || line.server === null) && line.http?.status === undefined)
      throw new Error('A response needs "http":{"status":…}.');
    return exchange;
  }

  #checkPlaceholders({ client, server, http, sse }: Line): void {
    mapStrings([client, server, http, sse], (text) => {
      for (const name of parseTemplate(text).names) {
        if (name.startsWith("env:")) {
          // A transcript from someone else must not be able to send out any variable it likes.
          if (!name.startsWith("env:BAREWIRE_")) throw new Error(`{{${name}}}: the name must start with BAREWIRE_.`);
        } else if (client === undefined) this.#captures.add(name);
        else if (!name.startsWith("$")) throw new Error(`{{${name}}} matches a server's value, and cannot be sent.`);
        else if (!this.#captures.has(name))
          throw new Error(`No earlier server line captures {{${name}}}.${didYouMean(name, this.#captures)}`);
      }
    });
  }
}

/** Throws `name:line: cause` for a broken transcript. */
export function parseTranscript(content: string, name = "transcript"): Transcript {
  const reader = new TranscriptReader(name);
  const steps = content.split(/\r\n?|\n/).flatMap((text) => reader.read(text) ?? []);
  return { name, header: reader.requireHeader(), steps };
}
