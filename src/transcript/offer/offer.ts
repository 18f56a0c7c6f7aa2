// What a server offers its callers, read from the server or from a recording of it, and how two offers differ.
import { Client } from "../../client/client.ts";
import { kindByMethod, type ListKind, listKinds, lists } from "../../client/lists.ts";
import {
  arrayAt,
  at,
  declaredRevision,
  idKey,
  isObject,
  isReply,
  messagesIn,
  metaKeys,
  stringAt,
} from "../../client/message.ts";
import type { Target } from "../../client/wire.ts";
import type { ClientCapabilities, JsonObject } from "../../protocol/types.ts";
import { learnSeen } from "../events.ts";
import type { TranscriptStream } from "../file.ts";
import { mapStrings, more } from "../pattern.ts";
import { messageOf } from "../threads.ts";
import { type Change, type Listing, listChanges, mostHarmfulFirst } from "./changes.ts";
import { isSame, keysOf } from "./schema-changes.ts";

export interface Offer {
  name: string;
  /** The revision that the rest was read in. */
  revision?: string;
  /** Whether it speaks each era. A recording shows only its own. */
  eras: { modern?: boolean; legacy?: boolean };
  /** The result of `initialize` or `server/discover`. */
  greeting?: JsonObject;
  /** What the client declared. A server may offer more to a client that can do more. */
  clientCapabilities?: ClientCapabilities;
  /** A list is absent if a recording does not show it. */
  lists: Partial<Record<ListKind, Listing>>;
}

/** A server that does not declare a list has nothing in it. */
function withUndeclaredLists(offer: Offer): Offer {
  const capabilities = offer.greeting?.capabilities;
  if (!isObject(capabilities) || capabilities["..."] === more) return offer;
  for (const list of listKinds)
    if (capabilities[lists[list].capability] === undefined) offer.lists[list] ??= { entries: [], isWhole: true };
  return offer;
}

/** Takes the first time that each list was read: a later one may show what the session's own calls added. */
export function recordedOffer({ name, steps }: TranscriptStream): Offer {
  const offer: Offer = { name, eras: {}, lists: {} };
  const requests = new Map<string, JsonObject>();
  const seen = new Map<string, unknown>();
  // A time in a description, or a hidden credential, stays a placeholder, and so equals any other.
  const withIds = (text: string): string =>
    text.replace(/\{\{(\$(?:id|uuid)\d[\w-]*)\}\}/g, (placeholder, name) => String(seen.get(name) ?? placeholder));
  for (const step of steps) {
    learnSeen(step.line, seen);
    for (const message of messagesIn(messageOf(step))) {
      const id = idKey(message.id);
      if (step.from === "client" && message.method !== undefined) requests.set(id, message);
      const request = step.from === "server" && isReply(message) ? requests.get(id) : undefined;
      if (request) requests.delete(id);
      if (request && message.result !== undefined) takeResult(offer, request, message.result, withIds);
    }
  }
  return withUndeclaredLists(offer);
}

function takeResult(offer: Offer, request: JsonObject, result: unknown, withIds: (text: string) => string): void {
  const modern = declaredRevision(request);
  const revision = modern ?? (request.method === "initialize" ? stringAt(result, "protocolVersion") : undefined);
  if (revision !== undefined && !revision.includes("{{") && Object.keys(offer.lists).length === 0) {
    offer.revision = revision;
    offer.eras = { [modern ? "modern" : "legacy"]: true };
    const declared = at(request, "params", ...(modern ? ["_meta", metaKeys.clientCapabilities] : ["capabilities"]));
    offer.clientCapabilities = declared as ClientCapabilities;
  }
  if (/^(initialize|server\/discover)$/.test(String(request.method)) && isObject(result)) offer.greeting = result;
  const list = kindByMethod.get(request.method);
  if (!list || !Array.isArray(at(result, list))) return;
  const [earlier, isFirstPage] = [offer.lists[list], at(request, "params", "cursor") === undefined];
  if (earlier ? earlier.isWhole : !isFirstPage) return;
  const page = mapStrings(arrayAt(result, list), withIds) as unknown[];
  const entries = [...(isFirstPage ? [] : (earlier?.entries ?? [])), ...page];
  offer.lists[list] = { entries, isWhole: at(result, "nextCursor") === undefined && entries.every(isObject) };
}

async function speaks(target: Target, revision: string, timeoutMs: number): Promise<boolean> {
  const client = await Client.connect(target, { revision, timeoutMs }).catch(() => undefined);
  await client?.close();
  return client !== undefined;
}

/** Asks as the client of `like` did, in its revision if the server speaks that. Calls no tool and reads no resource. */
export async function liveOffer(target: Target, timeoutMs: number, like?: Offer): Promise<Offer> {
  const options = { timeoutMs, capabilities: like?.clientCapabilities };
  const inKind =
    like?.revision && (await Client.connect(target, { ...options, revision: like.revision }).catch(() => {}));
  const client = inKind || (await Client.connect(target, options));
  const { revision, greeting, era } = client;
  const eras = { modern: era === "modern", legacy: true };
  const offer: Offer = { name: target.name, revision, greeting, eras, lists: {} };
  try {
    for (const list of listKinds.filter((each) => at(greeting, "capabilities", lists[each].capability) !== undefined)) {
      const entries = await client.list(list).catch((error: Error & { code?: unknown }) => {
        // Many servers that have resources lack the method that lists templates.
        if (error.code === -32601) return [];
        throw new Error(`${target.name} cannot be compared, as ${lists[list].method} failed: ${error.message}`);
      });
      offer.lists[list] = { entries, isWhole: true };
    }
  } finally {
    await client.close();
  }
  if (era === "modern") offer.eras.legacy = await speaks(target, "legacy", timeoutMs);
  else if (inKind) offer.eras.modern = undefined;
  return withUndeclaredLists(offer);
}

/** Such as `resources` and `resources.subscribe`. */
function capabilityNames(capabilities: unknown): Set<string> {
  const isOn = (value: unknown): boolean => value !== false && value !== null;
  const members = (value: unknown): string[] =>
    [...keysOf(value)].filter((key) => key !== "..." && isOn(at(value, key)));
  return new Set(
    members(capabilities).flatMap((name) => [
      ...(name === "extensions" || name === "experimental" ? [] : [name]),
      ...members(at(capabilities, name)).map((part) => `${name}.${part}`),
    ]),
  );
}

function* greetingChanges(before: Offer, after: Offer): Generator<Change> {
  for (const era of ["modern", "legacy"] as const) {
    const [old, current] = [before.eras[era], after.eras[era]];
    if (old && current === false) yield { impact: "breaks", text: `the server no longer speaks the ${era} era` };
    if (old === false && current) yield { impact: "safe", text: `the server now speaks the ${era} era` };
  }
  if (!before.greeting || !after.greeting) return;
  if (!isSame(before.greeting.instructions, after.greeting.instructions))
    yield { impact: "safe", text: "the instructions changed" };
  const declared = [before, after].map(({ greeting }) => greeting?.capabilities);
  // Each revision has capabilities of its own.
  if (before.revision !== after.revision || JSON.stringify(declared).includes("{{")) return;
  const [old, current] = [capabilityNames(declared[0]), capabilityNames(declared[1])];
  for (const name of old) {
    // The entries of a list that has gone are reported one by one, and a client can do without news of changes.
    const isMild = Object.hasOwn(lists, name) || name === "logging" || name.endsWith(".listChanged");
    if (!current.has(name))
      yield { impact: isMild ? "may break" : "breaks", text: `the capability ${name} was removed` };
  }
  for (const name of current) if (!old.has(name)) yield { impact: "safe", text: `the capability ${name} was added` };
}

/** The changes, the most harmful first, and a sentence for each thing that could not be compared. */
export function compareOffers(before: Offer, after: Offer): { changes: Change[]; notes: string[] } {
  const changes = [...greetingChanges(before, after)];
  const notes: string[] = [];
  let hasCompared = false;
  if (before.revision && after.revision && before.revision !== after.revision)
    notes.push(
      `The capabilities were not compared: one side speaks ${before.revision}, and the other ${after.revision}.`,
    );
  for (const list of listKinds) {
    const [old, current] = [before.lists[list], after.lists[list]];
    if (old && current) changes.push(...listChanges(list, old, current));
    else notes.push(`${lists[list].method} was not compared: ${(old ? after : before).name} does not show it.`);
    hasCompared ||= Boolean(old && current && old.entries.length + current.entries.length > 0);
  }
  if (!hasCompared && listKinds.some((list) => !before.lists[list] || !after.lists[list]))
    throw new Error(`Nothing could be compared. ${notes.join(" ")} Record a session in which the client lists them.`);
  return { changes: mostHarmfulFirst(changes), notes };
}
