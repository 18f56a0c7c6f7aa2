// Says which changes to a server's lists would break those who already call it. `replay` and `diff` share this.
import { type ListKind, listKinds, lists } from "../../client/lists.ts";
import { arrayAt, at, isObject, stringAt } from "../../client/message.ts";
import { lossOf } from "../transcript.ts";
import { type Effect, isSame, keysOf, schemaChanges, shown } from "./schema-changes.ts";

/** From the most harmful to the least. */
const impacts = { breaks: "Breaks callers", "may break": "May break callers", safe: "Safe for callers" };
export type Impact = keyof typeof impacts;

export interface Change {
  impact: Impact;
  text: string;
}

export interface Listing {
  entries: unknown[];
  /** False if it has more pages than these. */
  isWhole: boolean;
}

/** A client acts on these members, but their change need not hurt it. */
const actedOn = new Set(["annotations", "execution", "mimeType"]);

/** What the members of `annotations` and `execution` mean when they are left out. */
const defaults = {
  readOnlyHint: false,
  destructiveHint: true,
  idempotentHint: false,
  openWorldHint: true,
  taskSupport: "forbidden",
};

/** Names each value that differs. To spell out a default is no change. */
function* inActedOn(path: string, before: unknown, after: unknown): Generator<Change> {
  if (![before, after].every((value) => value === undefined || isObject(value)))
    return yield { impact: "may break", text: `${path} is now ${shown(after)}, where it was ${shown(before)}` };
  for (const key of keysOf(before, after)) {
    const [old, current] = [before, after].map((value) => at(value, key) ?? at(defaults, key));
    if (key !== "..." && !isSame(old, current)) yield* inActedOn(`${path}.${key}`, old, current);
  }
}

function* inSchema(before: unknown, after: unknown, path: string, harmful: Effect): Generator<Change> {
  for (const [effect, text] of schemaChanges(before, after, path))
    yield {
      impact: effect === "unknown" ? "may break" : effect === harmful || effect === "both" ? "breaks" : "safe",
      text,
    };
}

/** A prompt's arguments as the schema that they amount to. */
function schemaOfArguments(list: unknown): unknown {
  const entries = (Array.isArray(list) ? list : []).filter(isObject);
  return {
    properties: Object.fromEntries(entries.map(({ name, required, ...rest }) => [name, rest])),
    required: entries.filter(({ required }) => required === true).map(({ name }) => name),
  };
}

function* inEntry(name: string, before: unknown, after: unknown): Generator<Change> {
  for (const key of keysOf(before, after)) {
    const [old, current] = [at(before, key), at(after, key)];
    if (key === "..." || isSame(old, current) || (old === undefined && at(before, "...") !== undefined)) continue;
    // Callers write the input and read the output, so opposite changes hurt them.
    if (key === "inputSchema") yield* inSchema(old, current, `${name}'s input`, "narrows");
    else if (key === "arguments")
      yield* inSchema(schemaOfArguments(old), schemaOfArguments(current), `${name}'s arguments`, "narrows");
    else if (key === "execution" && at(current, "taskSupport") === "required" && at(old, "taskSupport") !== "required")
      yield { impact: "breaks", text: `${name} now runs only as a task` };
    else if (actedOn.has(key)) yield* inActedOn(`${name}'s ${key}`, old, current);
    else if (key !== "outputSchema") yield { impact: "safe", text: `${name}'s ${key} changed` };
    else if (old === undefined) yield { impact: "safe", text: `${name} now has an output schema` };
    else if (current === undefined) yield { impact: "breaks", text: `${name} no longer has an output schema` };
    else yield* inSchema(old, current, `${name}'s output`, "widens");
  }
}

export function listChanges(list: ListKind, before: Listing, after: Listing): Change[] {
  const { key, noun } = lists[list];
  const prefix = list === "tools" ? "" : `${noun} `;
  const [old = new Map(), current = new Map()] = [before, after].map(
    ({ entries }) => new Map(entries.filter((entry) => stringAt(entry, key)).map((entry) => [at(entry, key), entry])),
  );
  const changes = [...old].flatMap(([id, entry]): Change[] => {
    const name = prefix + id;
    if (lossOf(entry) || lossOf(current.get(id)))
      return [{ impact: "may break", text: `${name} cannot be compared: it has ${lossOf([entry, current.get(id)])}` }];
    if (current.has(id)) return [...inEntry(name, entry, current.get(id))];
    if (!after.isWhole) return [{ impact: "may break", text: `${name} is not on the pages that were read` }];
    return [{ impact: "breaks", text: `${name} was removed` }];
  });
  const added = before.isWhole ? "was added" : "was added, or was on a page that was not read";
  for (const id of current.keys()) if (!old.has(id)) changes.push({ impact: "safe", text: `${prefix}${id} ${added}` });
  return changes;
}

export function mostHarmfulFirst(changes: Change[]): Change[] {
  return Object.keys(impacts).flatMap((impact) => changes.filter((change) => change.impact === impact));
}

export const sentenceOf = ({ impact, text }: Change): string => `${impacts[impact]}: ${text}.`;

/** One sentence for each change between two results of a list method. */
export function pageChanges(before: unknown, after: unknown): string[] {
  const list = listKinds.find((name) => Array.isArray(at(before, name)) && Array.isArray(at(after, name)));
  if (!list) return [];
  const pageOf = (result: unknown): Listing => ({
    entries: arrayAt(result, list),
    isWhole: at(result, "nextCursor") === undefined,
  });
  return mostHarmfulFirst(listChanges(list, pageOf(before), pageOf(after))).map(sentenceOf);
}
