// What the server offers, as a list to choose from and as the page of each item.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { parseTemplate } from "url-template";
import { type ListKind, lists } from "../../../client/lists.ts";
import { arrayAt, at, stringAt } from "../../../client/message.ts";
import { textsSchema } from "../../../client/schemas.ts";
import type { JsonObject } from "../../../protocol/types.ts";
import { safeLine, safeText } from "../../../support/terminal.ts";
import type { Action, Catalog } from "../../live/messages.ts";
import { Badge } from "../shell.tsx";
import { Json } from "./content.tsx";
import { SchemaForm } from "./form.tsx";
import { templateVariables } from "./schema.ts";

export interface Item {
  /** Stays the same when the list is read again. */
  key: string;
  kind: ListKind;
  name: string;
  definition: JsonObject;
}

export const kinds = {
  tools: { heading: "Tools", method: "tools/call", verb: "Call" },
  resources: { heading: "Resources", method: "resources/read", verb: "Read" },
  resourceTemplates: { heading: "Templates", method: "resources/read", verb: "Read" },
  prompts: { heading: "Prompts", method: "prompts/get", verb: "Get" },
} as const;
const kindNames = Object.keys(kinds) as ListKind[];
const hints = { readOnlyHint: "read-only", destructiveHint: "destructive", idempotentHint: "idempotent" };
/** A server may list many thousands. The search reaches the rest. */
const mostListed = 300;

export function itemsOf(catalog: Catalog): Item[] {
  return kindNames.flatMap((kind) =>
    (catalog[kind]?.items ?? []).map((definition) => {
      const name = stringAt(definition, lists[kind].key) ?? "";
      return { key: `${kind} ${name}`, kind, name, definition };
    }),
  );
}

interface NavigationProps {
  catalog: Catalog;
  items: Item[];
  selected: string;
  /** The keys of the items that have a call running. */
  busy: string[];
  onSelect(key: string): void;
}

/** The list is one stop for the Tab key, and the arrow keys move within it. */
function moveFocus(event: KeyboardEvent): void {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const stops = [...(event.currentTarget as HTMLElement).querySelectorAll<HTMLElement>("input, button")];
  stops[stops.indexOf(event.target as HTMLElement) + step]?.focus();
}

export function Navigation({ catalog, items, selected, busy, onSelect }: NavigationProps): JSX.Element {
  const [query, setQuery] = useState("");
  const matches = ({ name, definition }: Item): boolean =>
    `${name} ${stringAt(definition, "description") ?? ""}`.toLowerCase().includes(query.trim().toLowerCase());
  const choice = (key: string, name: string, isStop = key === selected): JSX.Element => (
    <li key={key}>
      <button type="button" aria-current={key === selected} tabIndex={isStop ? 0 : -1} onClick={() => onSelect(key)}>
        {safeLine(name) || "(no name)"}
        {busy.includes(key) && <Badge tone="busy">running</Badge>}
      </button>
    </li>
  );
  return (
    <nav class="catalog" aria-label="What the server offers" onKeyDown={moveFocus}>
      <input
        type="search"
        placeholder="Search"
        aria-label="Search the lists"
        onInput={(event) => setQuery(event.currentTarget.value)}
      />
      <ul class="plain">
        {choice("overview", "Overview", true)}
        {choice("raw", "Raw message")}
      </ul>
      {kindNames.map((kind) => {
        const found = items.filter((item) => item.kind === kind && matches(item));
        const error = catalog[kind]?.error;
        if (found.length === 0 && !error) return null;
        return (
          <div key={kind}>
            <h2>
              {kinds[kind].heading} <span>{found.length.toLocaleString("en")}</span>
            </h2>
            {error && <p class="fault failed">{error}</p>}
            <ul>{found.slice(0, mostListed).map(({ key, name }) => choice(key, name))}</ul>
            {found.length > mostListed && <p class="hint">Search to find the others.</p>}
          </div>
        );
      })}
    </nav>
  );
}

function schemaOf({ kind, name, definition }: Item): unknown {
  if (kind === "tools") return definition.inputSchema;
  return textsSchema(kind === "prompts" ? arrayAt(definition, "arguments") : templateVariables(name));
}

interface ItemProps {
  item: Item;
  draft: { value?: unknown };
  send(action: Action): Promise<void>;
}

export function ItemPage({ item, draft, send }: ItemProps): JSX.Element {
  const { key, kind, name, definition } = item;
  const { method, verb } = kinds[kind];
  const [title, description, type] = ["title", "description", "mimeType"].map((member) => stringAt(definition, member));
  const call = (values: JsonObject): Promise<void> => {
    const uri = kind === "resourceTemplates" ? parseTemplate(name).expand(values as Record<string, string>) : name;
    return send({
      type: "call",
      method,
      item: key,
      name: uri,
      arguments: method === "resources/read" ? undefined : values,
    });
  };
  return (
    <>
      <div class="about">
        <h2>
          <code>{safeLine(name)}</code>
        </h2>
        <p class="tags">
          {title && <span>{safeLine(title)}</span>}
          {type && <Badge tone="">{safeLine(type)}</Badge>}
          {Object.entries(hints).map(
            ([hint, words]) =>
              at(definition, "annotations", hint) === true && (
                <Badge tone={words === "destructive" ? "warn" : ""}>{words}</Badge>
              ),
          )}
        </p>
        {description && <p class="message">{safeText(description)}</p>}
        <details>
          <summary>Definition</summary>
          <Json value={definition} />
        </details>
      </div>
      <div class="card">
        <SchemaForm
          heading={method === "resources/read" ? "Variables" : "Arguments"}
          schema={schemaOf(item)}
          draft={draft}
          onSubmit={call}
        >
          <button type="submit" class="primary">
            {verb}
          </button>
        </SchemaForm>
      </div>
    </>
  );
}
