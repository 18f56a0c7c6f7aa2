// Turns live messages into transcript lines: values that vary become captures, and credentials go.

import { arrayAt, at, idKey, isObject, messagesIn } from "../../client/message.ts";
import type { HttpHeaders, Side, WireMessage } from "../../client/wire.ts";
import { Recent } from "../../conformance/rules/values.ts";
import type { JsonObject } from "../../protocol/types.ts";
import { isSecretName } from "../../support/credentials.ts";
import { markedNames } from "../../support/marked-names.ts";
import { mapSecrets } from "../../support/secret-members.ts";
import { nameEnding } from "../../support/secret-names.ts";
import type { Secrets } from "../../support/secrets.ts";
import { escapeText, mapLeaves } from "../pattern.ts";
import { CaptureNames } from "../substitute.ts";
import { type Body, type Line, lossOf } from "../transcript.ts";
import { formOf, isPresent, mayHoldTimeOrUuid, replaceTimesAndUuids, textInBlob } from "../varying.ts";
import { isListOfDefinitions } from "./echoes.ts";
import { type Kind, markClientValues, markServerValues, type Rewrite } from "./protocol-values.ts";

/** The kinds of value that come round again, so that later uses are checked against the first. */
const recurring = new Set<Kind>(["task", "elicitation", "session", "secret", "uuid"]);

const needsCare = new RegExp(`\\\\|\\{\\{|${nameEnding}`, "i");

export class LineMaker {
  /** The variables that a replay needs, because the client sent a credential in a message. */
  readonly variables = new Set<string>();
  readonly #secrets: Secrets;
  readonly #names: CaptureNames;
  readonly #placeholders = new Recent<string, string>();
  /** The times and UUIDs that the client thought of. A replay sends the same, so the server must repeat them exactly. */
  readonly #clientsOwn = new Recent<string, true>();
  readonly #variableOf = new Map<string, string>();
  #variablesMade = 0;
  /** The credentials that were first hidden in the line being made, by their placeholders. */
  readonly #unsettled = new Map<string, unknown>();
  /** For each listed tool, which arguments its schema marks secret. */
  readonly #marks = new Map<unknown, (name: string) => boolean>();

  constructor(secrets: Secrets, names = new CaptureNames()) {
    this.#secrets = secrets;
    this.#names = names;
  }

  message({ from, text, message, sse, flaw }: WireMessage): Line {
    const seen: JsonObject = {};
    const isKept = typeof message === "object" && message !== null && !lossOf(message);
    const body = this.#withoutSecrets(isKept ? message : text, text, from) as Body;
    if (isKept && from === "server") this.#learnMarks(message);
    // A cursor or a state may have a credential in it. It is known by its true value, and written without.
    const originals: unknown[] = [];
    const collect: Rewrite = (_, value) => originals.push(value) && value;
    const capture: Rewrite = (kind, value) => this.#capture(kind, originals.shift(), seen, value);
    const recall: Rewrite = (kind, value) => this.#recall(kind, originals.shift()) ?? value;
    const mark = (member: JsonObject, onCapture: Rewrite, onRecall: Rewrite): void =>
      from === "server" ? markServerValues(member, onCapture, onRecall) : markClientValues(member, onRecall);
    for (const member of isKept ? messagesIn(message) : []) mark(member, collect, collect);
    for (const member of messagesIn(body)) {
      mark(member, capture, recall);
      if (mayHoldTimeOrUuid(text) || text.includes('"blob"')) this.#markTimesAndUuids(member, from, seen);
    }
    this.#settleSecrets(body);
    const id = sse?.id && this.#capture("event", sse.id, seen, this.#secrets.hide(sse.id));
    return { [from]: body, sse: id ? { id } : undefined, flaw, seen: Object.keys(seen).length > 0 ? seen : undefined };
  }

  headers(headers: HttpHeaders, from: Side): HttpHeaders {
    const kinds: Record<string, Kind> = { "mcp-session-id": "session", "last-event-id": "event", "mcp-name": "task" };
    const entries = Object.entries(headers).map(([name, value]) => {
      const kind = kinds[name];
      const text = this.#hide(value, from, isSecretName(name) ? name.replace(/^mcp-param-/, "") : undefined) as string;
      // A challenge names the server's address, which a replay need not share.
      if (name === "www-authenticate") return [name, "{{string}}"];
      // A session id lets its holder act as the client, so it is not kept under `seen`.
      if (kind === "session" && from === "server") return [name, this.#capture(kind, value, {})];
      const recalled = (kind && this.#recall(kind, value)) ?? text;
      const isMirror = /^mcp-(name|param-)/.test(name);
      return [name, isMirror ? replaceTimesAndUuids(recalled, (found) => this.#echoOf(found) ?? found) : recalled];
    });
    this.#settleSecrets(entries);
    return Object.fromEntries(entries);
  }

  /** Takes note of what a client line sends, where that line is not made here. */
  keepAsWritten(body: Body): void {
    for (const member of messagesIn(body)) this.#markTimesAndUuids({ ...member }, "client", {});
  }

  /** Writes this capture, which exists already, wherever its UUID turns up. */
  adopt(name: string, uuid: unknown): void {
    this.#placeholders.set(`uuid ${idKey(uuid)}`, `{{${name}}}`);
  }

  /** The capture that a time or a UUID repeats. Anyone knows today's date, so that is no echo. */
  #echoOf(value: unknown): string | undefined {
    const form = formOf(value);
    const kinds = form === "uuid" ? ["uuid", "task", "session", "elicitation"] : form === "date" ? [] : ["now"];
    return kinds.map((kind) => this.#placeholders.get(`${kind} ${idKey(value)}`)).find(Boolean);
  }

  #markTimesAndUuids(message: JsonObject, from: Side, seen: JsonObject): void {
    const isDefinitions = isListOfDefinitions(message);
    const mark = <Value>(value: Value): Value | string => {
      if (from === "client") {
        const echo = this.#echoOf(value);
        if (!echo) this.#clientsOwn.set(String(value), true);
        return echo ?? value;
      }
      if (this.#clientsOwn.has(String(value))) return value;
      if (formOf(value) !== "uuid") return isPresent(value) ? this.#capture("now", value, seen) : value;
      return this.#echoOf(value) ?? (isDefinitions ? value : this.#capture("uuid", value, seen));
    };
    const markLeaf = (leaf: unknown, key?: string): unknown => {
      if (typeof leaf === "number") return leaf >= 1e9 && formOf(leaf) ? mark(leaf) : leaf;
      if (typeof leaf !== "string") return leaf;
      if (key !== "blob" || from === "client") return replaceTimesAndUuids(leaf, mark);
      const inner = textInBlob(leaf) ?? "";
      const hasPresent = replaceTimesAndUuids(inner, (found) => (isPresent(found) ? "" : found)) !== inner;
      return hasPresent ? this.#capture("blob", leaf, seen) : leaf;
    };
    for (const part of ["params", "result", "error"])
      if (message[part] !== undefined) message[part] = mapLeaves(message[part], markLeaf);
  }

  #learnMarks(message: unknown): void {
    for (const tool of arrayAt(message, "result", "tools")) {
      try {
        const schema = at(tool, "inputSchema");
        if (/writeOnly|secret|password/.test(JSON.stringify(schema)))
          this.#marks.set(at(tool, "name"), markedNames(Object(schema)));
      } catch {
        // A broken schema marks nothing, and is recorded all the same.
      }
    }
  }

  #withoutSecrets(message: unknown, text: string, from: Side): unknown {
    const isMarked = at(message, "method") === "tools/call" && this.#marks.get(at(message, "params", "name"));
    // Most messages have nothing to hide or escape. Where JSON has escaped nothing, their text shows that quickly.
    if (!isMarked && message !== text && !needsCare.test(text) && this.#secrets.hide(text) === text)
      return JSON.parse(text);
    const args = at(message, "params", "arguments");
    const learn = (leaf: unknown, name: string | undefined): void => {
      if (name !== undefined) this.#secrets.add(name, String(leaf));
      else if (typeof leaf === "string") this.#secrets.notice(leaf);
    };
    const hide = (leaf: unknown, name: string | undefined): unknown => this.#hide(leaf, from, name);
    // All are learnt first, as one may be repeated ahead of its name.
    if (isMarked) mapSecrets(args, learn, isMarked);
    mapSecrets(message, learn);
    const body = mapSecrets(message, hide);
    if (isMarked && isObject(args))
      Object.assign(at(body, "params") as JsonObject, { arguments: mapSecrets(args, hide, isMarked) });
    return body;
  }

  /** `name` is given if the whole of the value is a credential. */
  #hide(value: unknown, from: Side, name: string | undefined): unknown {
    const placeholder = (label: string, secret: unknown): string => {
      if (from === "client") return this.#recall("secret", secret) ?? this.#variable(label, String(secret));
      // One that the server hands out is captured without its value, so that the client can hand it back.
      if (this.#variableOf.has(String(secret))) return typeof secret === "string" ? "{{string}}" : "{{any}}";
      if (!this.#recall("secret", secret)) this.#unsettled.set(this.#capture("secret", secret, {}), secret);
      return this.#recall("secret", secret) as string;
    };
    if (name !== undefined && value !== "") return placeholder(name, value);
    return typeof value === "string" ? this.#secrets.replace(value, placeholder, escapeText) : value;
  }

  #variable(name: string, secret: string): string {
    let variable = this.#variableOf.get(secret);
    if (variable === undefined) {
      const words = name.replace(/([a-z])([A-Z])/g, "$1_$2").replace(/\W/g, "_");
      const stem = `BAREWIRE_${words.toUpperCase().replace(/^BAREWIRE_/, "")}`;
      variable = this.variables.has(stem) ? `${stem}_${this.#variablesMade + 1}` : stem;
      this.#variablesMade++;
      this.variables.add(variable);
      this.#unsettled.set(`{{env:${variable}}}`, secret);
      this.#variableOf.set(secret, variable);
    }
    return `{{env:${variable}}}`;
  }

  /** Forgets each new placeholder that has gone again, because a capture took the whole of the value that it was in. */
  #settleSecrets(written: unknown): void {
    if (this.#unsettled.size === 0) return;
    const kept = new Set(JSON.stringify(written).match(/\{\{[$\w:]+\}\}/g));
    for (const [placeholder, secret] of this.#unsettled) {
      if (kept.has(placeholder)) continue;
      this.#placeholders.delete(`secret ${idKey(secret)}`);
      this.#variableOf.delete(String(secret));
      this.variables.delete(placeholder.slice("{{env:".length, -2));
    }
    this.#unsettled.clear();
  }

  #recall(kind: Kind, value: unknown): string | undefined {
    return this.#placeholders.get(`${kind} ${idKey(value)}`);
  }

  #capture(kind: Kind, value: unknown, seen: JsonObject, shown: unknown = value): string {
    const key = `${kind} ${idKey(value)}`;
    const known = recurring.has(kind) ? this.#placeholders.get(key) : undefined;
    if (known) return known;
    const name = this.#names.next(kind);
    seen[name] = shown;
    this.#placeholders.set(key, `{{$${name}}}`);
    return `{{$${name}}}`;
  }
}
