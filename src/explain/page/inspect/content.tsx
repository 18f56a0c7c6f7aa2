// A result, as a person wants to see it. Media come only from the result's own bytes: nothing is fetched.
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { arrayAt, at, isObject, stringAt } from "../../../client/message.ts";
import { parseJson } from "../../../client/wire.ts";
import type { JsonObject } from "../../../protocol/types.ts";
import { clip } from "../../../support/clip.ts";
import { safeLine, safeText } from "../../../support/terminal.ts";
import { asText } from "../../../transcript/pattern.ts";
import { lossOf } from "../../../transcript/transcript.ts";
import { compacted } from "../../json.ts";
import { counted } from "../../story.ts";
import { Code } from "../text.tsx";

interface Grid {
  name?: string;
  columns: string[];
  rows: unknown[][];
}

const rowsAtOnce = 100;
const mostColumns = 100;

/** A list of objects, or `columns` with `rows`, is a table. So is any member of an object that is one of those. */
function gridsIn(value: unknown, name?: string): Grid[] {
  if (Array.isArray(value)) {
    if (value.length === 0 || !value.every(isObject)) return [];
    const columns = [...new Set(value.flatMap((row) => Object.keys(row)))];
    if (columns.length === 0 || columns.length > mostColumns) return [];
    return [{ name, columns, rows: value.map((row) => columns.map((column) => at(row, column))) }];
  }
  const [columns, rows] = [arrayAt(value, "columns"), at(value, "rows")];
  if (columns.length > 0 && Array.isArray(rows) && rows.every(Array.isArray))
    return [{ name, columns: columns.map((column) => stringAt(column, "name") ?? asText(column)), rows }];
  if (name !== undefined || !isObject(value)) return [];
  return Object.entries(value).flatMap(([key, member]) => gridsIn(member, key));
}

/** A list of texts has one to a line. */
const cellText = (cell: unknown): string =>
  Array.isArray(cell) && cell.length > 0 && cell.every((item) => typeof item === "string")
    ? cell.join("\n")
    : asText(cell);

function Table({ grid: { name, columns, rows } }: { grid: Grid }): JSX.Element {
  const [limit, setLimit] = useState(rowsAtOnce);
  const caption = `${name ? `${name}: ` : ""}${counted(rows.length, "row")}`;
  const numeric = columns.map((_, index) => typeof rows.find((row) => row[index] != null)?.[index] === "number");
  const classOf = (index: number, cell?: unknown): string =>
    `${numeric[index] ? "number" : ""} ${cell === null ? "null" : ""}`;
  return (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a region that scrolls must be within reach of the keyboard */}
      <div class="table" tabIndex={0}>
        <table>
          <caption>{caption}</caption>
          <thead>
            <tr>
              {columns.map((column, index) => (
                <th class={classOf(index)}>{safeLine(column)}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.slice(0, limit).map((row) => (
              <tr>
                {row.map((cell, index) => (
                  <td class={classOf(index, cell)}>
                    <div>{cell === undefined ? "" : safeText(clip(cellText(cell), 500))}</div>
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {rows.length > limit && (
        <button type="button" class="small" onClick={() => setLimit(limit + rowsAtOnce * 5)}>
          Show more rows
        </button>
      )}
    </>
  );
}

export function Json({ value }: { value: unknown }): JSX.Element {
  return <Code json text={useMemo(() => safeLine(JSON.stringify(value)), [value])} />;
}

/** Its tables, and then whatever those leave out. */
function Data({ value }: { value: unknown }): JSX.Element {
  const [grids, rest] = useMemo(() => {
    const found = gridsIn(value);
    if (found.length === 0) return [found, value];
    const tabled = found.flatMap(({ name }) => name ?? ["columns", "rows"]);
    const others = Object.entries(isObject(value) ? value : {}).filter(([name]) => !tabled.includes(name));
    return [found, others.length > 0 ? Object.fromEntries(others) : undefined];
  }, [value]);
  return (
    <>
      {grids.map((grid) => (
        <Table grid={grid} />
      ))}
      {rest !== undefined && <Json value={rest} />}
    </>
  );
}

function Text({ text }: { text: string }): JSX.Element {
  const value = useMemo(() => (/^\s*[[{]/.test(text) ? parseJson(text) : undefined), [text]);
  if (value === undefined) return <Code class="text" text={safeText(text)} />;
  return lossOf(value) ? <Code json text={safeLine(compacted(text))} /> : <Data value={value} />;
}

function Bytes({ data, type = "" }: { data: string; type?: string }): JSX.Element {
  const [isBroken, setBroken] = useState(false);
  const [, medium] = /^(image|audio)\/[\w.+-]+$/.exec(type) ?? [];
  const source = { src: `data:${type};base64,${data}`, onError: () => setBroken(true) };
  const size = counted(Math.floor((data.replace(/=+$/, "").length * 3) / 4), "byte");
  return (
    <figure>
      {medium === "image" && !isBroken && <img {...source} alt="Sent by the server" />}
      {medium === "audio" && !isBroken && <audio {...source} controls aria-label="Sound sent by the server" />}
      <figcaption class="hint">
        {type || "Binary data"}, {size}
        {isBroken && ", which this browser cannot decode"}
      </figcaption>
    </figure>
  );
}

/** A block of content, or the contents of a resource. */
function Block({ block }: { block: unknown }): JSX.Element {
  const inner = at(block, "resource") ?? block;
  const [uri, text, type] = ["uri", "text", "mimeType"].map((name) => stringAt(inner, name));
  const data = stringAt(inner, "data") ?? stringAt(inner, "blob");
  const isLink = at(block, "type") === "resource_link";
  return (
    <div class="block">
      {uri !== undefined && (
        <p class="hint">
          {isLink ? "Link to the resource " : "Resource "}
          <code>{safeLine(uri)}</code>
        </p>
      )}
      {text !== undefined && <Text text={text} />}
      {data !== undefined && <Bytes data={data} type={type} />}
      {text === undefined && data === undefined && !isLink && <Json value={block} />}
    </div>
  );
}

export function Messages({ messages }: { messages: unknown[] }): JSX.Element {
  return (
    <>
      {messages.map((message) => (
        <div class="turn">
          <p class="role">{stringAt(message, "role")}</p>
          {[at(message, "content") ?? null].flat().map((block) => (
            <Block block={block} />
          ))}
        </div>
      ))}
    </>
  );
}

export function Content({ result }: { result: JsonObject }): JSX.Element {
  const { structuredContent } = result;
  const blocks = useMemo(() => {
    // A server should repeat its structured content as text. Once is enough here.
    const structured = JSON.stringify(structuredContent);
    const repeats = (block: unknown): boolean =>
      structured !== undefined && JSON.stringify(parseJson(stringAt(block, "text") ?? "")) === structured;
    return [...arrayAt(result, "content"), ...arrayAt(result, "contents")].filter((block) => !repeats(block));
  }, [result]);
  const messages = arrayAt(result, "messages");
  return (
    <>
      {structuredContent !== undefined && <Data value={structuredContent} />}
      {blocks.map((block) => (
        <Block block={block} />
      ))}
      <Messages messages={messages} />
      {structuredContent === undefined && blocks.length + messages.length === 0 && (
        <p class="hint">The result is empty.</p>
      )}
    </>
  );
}
