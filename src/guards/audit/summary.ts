// What a request was about, in few words and without its secrets.
import type { Engine } from "../../handlers/engine.ts";
import type { Entry } from "../../handlers/registry.ts";
import { isObject } from "../../protocol/json.ts";
import type { JsonObject } from "../../protocol/types.ts";
import { clip } from "../../support/clip.ts";
import { isSecretName } from "../../support/secret-name.ts";
import { type Subject, subjectOf } from "../subject.ts";

export const MAX_TEXT = 200;
const MAX_KEY = 64;
const MAX_VALUES = 20;
const MAX_DEPTH = 3;
const HIDDEN = "[secret]";
const OMITTED = "…";
/** Credentials that give themselves away: a header's value, a JWT, one of our keys, a password or token in a URL. */
const CREDENTIAL =
  /\b(?:bearer|basic) +[\w.~+/=-]{8,}|\beyJ[\w-]{8,}\.[\w.-]*|\bbw_[\w-]{20,}|(?<=\/\/)[^\s/]+(?=@)|(?<=(?:token|secret|password|key|signature)=)[^\s&]+/gi;

export function safeText(text: string, length: number = MAX_TEXT): string {
  // A little more than is kept is searched, so that a credential is not cut down to something unrecognisable.
  return clip(text.length < 8 ? text : text.slice(0, 5 * MAX_TEXT).replace(CREDENTIAL, HIDDEN), length);
}

/** The names of the properties that a schema marks secret, at whatever depth. */
function markedNames(root: JsonObject): Set<string> {
  const names = new Set<string>();
  // Through whatever describes the same value or its items, but not into its properties, which have names of their own.
  function isMarked(schema: unknown, seen: Set<unknown>): boolean {
    if (typeof schema !== "object" || schema === null || seen.has(schema)) return false;
    seen.add(schema);
    const { secret, writeOnly, format, $ref, properties, ...rest } = schema as JsonObject;
    if (secret === true || writeOnly === true || format === "password") return true;
    const parts = Object.values(rest);
    if (typeof $ref === "string") parts.push(resolveReference(root, $ref));
    return parts.some((part) => isMarked(part, seen));
  }
  function visit(schema: unknown): void {
    if (typeof schema !== "object" || schema === null) return;
    const { properties } = schema as JsonObject;
    for (const [name, property] of Object.entries(isObject(properties) ? properties : {})) {
      if (isMarked(property, new Set())) names.add(name);
    }
    Object.values(schema).forEach(visit);
  }
  visit(root);
  const { $defs, definitions, ...body } = root;
  if (isMarked(body, new Set())) names.add(EVERY_NAME);
  return names;
}

/** Stands for all names, when the input as a whole is marked. */
const EVERY_NAME = "*";

function resolveReference(root: JsonObject, reference: string): unknown {
  const steps = reference.split("/").slice(1);
  return steps.reduce<unknown>((parent, key) => (parent as JsonObject | undefined)?.[decodeURIComponent(key)], root);
}

type IsSecret = (name: string) => boolean;
const judges = new WeakMap<Entry, IsSecret>();

function judgeFor(entry: Entry): IsSecret {
  let judge = judges.get(entry);
  if (!judge) {
    const marked = markedNames(entry.input?.json ?? {});
    const decide: IsSecret = (name) => marked.has(name) || marked.has(EVERY_NAME) || isSecretName(name.slice(-MAX_KEY));
    const declared = new Map(Object.keys(entry.input?.properties ?? {}).map((name) => [name, decide(name)]));
    judge = (name) => declared.get(name) ?? decide(name);
    judges.set(entry, judge);
  }
  return judge;
}

function summarise(args: JsonObject, isSecret: IsSecret): unknown {
  let room = MAX_VALUES;
  function shorten(value: unknown, depth: number): unknown {
    if (typeof value === "string") return safeText(value);
    if (typeof value !== "object" || value === null) return value;
    if (depth === MAX_DEPTH) return OMITTED;
    if (Array.isArray(value)) {
      const items: unknown[] = [];
      while (items.length < value.length && room-- > 0) items.push(shorten(value[items.length], depth + 1));
      return items.length < value.length ? [...items, OMITTED] : items;
    }
    const members: JsonObject = {};
    for (const name in value) {
      if (room-- <= 0) return { ...members, [OMITTED]: OMITTED };
      const key = name === "__proto__" ? "[__proto__]" : clip(name, MAX_KEY);
      members[key] = isSecret(name) ? HIDDEN : shorten((value as JsonObject)[name], depth + 1);
    }
    return members;
  }
  return shorten(args, 0);
}

function nameOf({ entry, name }: Subject): string | undefined {
  // A template's variables may be secret, so they go with the arguments, and the name is the template.
  if (entry) return clip(entry.key, MAX_TEXT);
  if (typeof name !== "string") return undefined;
  // Nothing says which parts of an unknown URI are secret, so only its scheme is kept.
  const colon = name.indexOf(":");
  return safeText(colon === -1 ? name : `${name.slice(0, colon)}:${OMITTED}`);
}

export function describe(engine: Engine, method: string, params: JsonObject): { name?: string; arguments?: unknown } {
  const subject = subjectOf(engine, method, params);
  const { entry, args } = subject;
  // Without an entry there is no schema to say which arguments are secret.
  return { name: nameOf(subject), arguments: entry && isObject(args) ? summarise(args, judgeFor(entry)) : undefined };
}
