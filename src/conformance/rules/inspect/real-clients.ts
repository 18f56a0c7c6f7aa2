// What real clients refuse or cut short, though the protocol allows it.
import { at, isObject, stringAt, typeOf } from "../../../client/message.ts";
import type { JsonObject } from "../../../protocol/types.ts";
import { type Refusal, refusals } from "../../../schema/refusals.ts";
import { ruleFor } from "../catalogue/real-clients.ts";
import { pointerTo, type Subschema, subschemas } from "../json-schema.ts";
import { finalResult, type Inspector, type Reply } from "../model.ts";
import type { Check, Problem } from "../tally.ts";
import { type Fields, fields, items, quote, subjectOf } from "../values.ts";
import { isToolName } from "./tools.ts";

const charactersPerToken = 4;
const shownPlaces = 5;

function someOf<Item>(all: Item[], show: (item: Item) => string): string {
  const more = all.length > shownPlaces ? ` and ${all.length - shownPlaces} more` : "";
  return all.slice(0, shownPlaces).map(show).join(", ") + more;
}

function where(member: string, places: Subschema[]): Problem {
  return (
    places.length > 0 &&
    `in its ${member}, at ${someOf(places, (place) => (place.parent ? pointerTo(place) : "the root"))}.`
  );
}

function refusedIn(member: string, places: Subschema[], { id, refuses }: Refusal): Problem {
  const refused = places.filter(({ schema, parent }) => isObject(schema) && refuses(schema, { isRoot: !parent }));
  if (id !== "property-name" || refused.length === 0) return where(member, refused);
  const names = Object.keys(fields(at(places[0]?.schema, "properties")));
  const isRefused = (name: string): boolean => refuses({ properties: { [name]: {} } }, { isRoot: true });
  return `its arguments include ${someOf(names.filter(isRefused), quote)}.`;
}

function hasType(value: unknown, type: unknown): boolean {
  const own = typeOf(value);
  const types = [type ?? own].flat();
  return types.includes(own) || (types.includes("integer") && Number.isInteger(value));
}

const bounds = [
  ["minimum", "maximum"],
  ["exclusiveMinimum", "maximum"],
  ["minimum", "exclusiveMaximum"],
  ["exclusiveMinimum", "exclusiveMaximum"],
  ["minLength", "maxLength"],
  ["minItems", "maxItems"],
  ["minProperties", "maxProperties"],
] as const;

/** Why no value fits this one schema, or why its own default does not. */
function contradiction(schema: JsonObject): Problem {
  const { type, required, properties, additionalProperties, patternProperties } = schema;
  for (const [low, high] of bounds) {
    const [least, most] = [schema[low], schema[high]];
    if (typeof least !== "number" || typeof most !== "number") continue;
    if (least > most || (least === most && `${low}${high}`.includes("exclusive")))
      return `${low} is ${least} and ${high} is ${most}`;
  }
  const choices = "const" in schema ? [schema.const] : schema.enum;
  if (Array.isArray(choices) && !choices.some((choice) => hasType(choice, type)))
    return choices.length === 0 ? "enum is empty" : "none of the allowed values has the type";
  const forbidden = items(required).find((name) => typeof name === "string" && at(properties, name) === undefined);
  if (forbidden !== undefined && additionalProperties === false && !patternProperties)
    return `${quote(forbidden)} is required and not allowed`;
  // Many generators write `null` to say that there is no default.
  const preset = schema.default ?? undefined;
  const isChoice = !Array.isArray(choices) || typeof preset === "object" || choices.includes(preset);
  return preset !== undefined && !(hasType(preset, type) && isChoice) && `the default ${quote(preset)} is not allowed`;
}

function checkSchema(tool: Fields, side: Refusal["side"], check: Check): void {
  const member = `${side}Schema`;
  if (!isObject(tool[member])) return;
  const subject = subjectOf("tool", tool);
  const places = subschemas(tool[member]);
  for (const refusal of refusals)
    if (refusal.side === side) check(ruleFor(refusal), refusedIn(member, places, refusal), subject);
  const booleans = places.filter(({ schema, keyword }) => keyword === "properties" && typeof schema === "boolean");
  check("schema-boolean-property", where(member, booleans), subject);
  const place = places.find(({ schema, keyword }) => keyword !== "not" && isObject(schema) && contradiction(schema));
  const why = place && contradiction(place.schema as JsonObject);
  check("schema-contradiction", place && `in its ${member}, at ${pointerTo(place)}, ${why}.`, subject);
}

function checkTool(tool: Fields, { revision, check }: Reply): void {
  const { name, description } = tool;
  const subject = subjectOf("tool", tool);
  // From 2025-11-25 the specification has a rule for names, and a name that breaks that one needs no second finding.
  if (typeof name === "string" && (isToolName(name) || !revision || revision < "2025-11-25"))
    check("tool-name-portable", !/^[\w-]{1,64}$/.test(name) && "the name is refused.", subject);
  if (typeof description === "string")
    check("description-length", description.length > 2048 && "the description is too long.", subject);
  checkSchema(tool, "input", check);
  checkSchema(tool, "output", check);
}

/** What a client gives to the model of a tool. */
function tokensOf({ name, description, inputSchema }: Fields): number {
  try {
    return JSON.stringify({ name, description, inputSchema }).length / charactersPerToken;
  } catch {
    // It is nested too deeply to write, and its parts are still a measure of it.
    return subschemas(inputSchema).length;
  }
}

function checkWholeList(tools: Fields[], check: Check): void {
  check("tool-count", tools.length > 128 && `The server lists ${tools.length} tools.`);
  const sized = tools.map((tool) => ({ name: tool.name, tokens: Math.round(tokensOf(tool)) }));
  const total = sized.reduce((sum, { tokens }) => sum + tokens, 0);
  const largest = sized.sort((a, b) => b.tokens - a.tokens).slice(0, 3);
  check(
    "tool-list-size",
    total > 20_000 &&
      `They take about ${total} tokens. The largest: ${someOf(largest, ({ name, tokens }) => `${quote(name)} (${tokens})`)}.`,
  );
}

function checkResultSize({ call, check }: Reply, result: Fields): void {
  const size = items(result.content).reduce<number>((sum, block) => sum + (stringAt(block, "text")?.length ?? 0), 0);
  const raised = at(call.scope.tools.get(call.params.name), "_meta", "anthropic/maxResultSizeChars");
  const limit = typeof raised === "number" ? raised : 50_000;
  check("result-size", size > limit && `The tool ${quote(call.params.name)} returned ${size} characters.`);
}

export const inspectForRealClients: Inspector = {
  reply(reply) {
    const { call, check } = reply;
    const { method, scope } = call;
    const result = finalResult(reply);
    if (!result) return;
    if (method === "tools/call") checkResultSize(reply, result);
    else if (method === "tools/list") {
      for (const tool of items(result.tools)) checkTool(fields(tool), reply);
      if (scope.listed.has(method) && result.nextCursor === undefined) checkWholeList([...scope.tools.values()], check);
    } else if ((method === "initialize" || method === "server/discover") && typeof result.instructions === "string")
      check("description-length", result.instructions.length > 2048 && "The server's instructions are too long.");
  },
};
