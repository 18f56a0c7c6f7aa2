// The probes that both eras share. They read what the server lists, and call only the tools that the user named.

import { kindByMethod } from "../../client/lists.ts";
import { arrayAt, at, stringAt } from "../../client/message.ts";
import { pageOf } from "../rules/inspect/apps.ts";
import { isWholePage } from "../rules/inspect/lists.ts";
import { isTurnedAway } from "../rules/model.ts";
import { noSuch, quote } from "../rules/values.ts";
import type { Visit } from "./visit.ts";

const maxPages = 100;

export const missingUri = `${noSuch}://resource`;

/** Every entry of a list. `isWhole` says that nothing else is in it. */
export async function walk(
  visit: Visit,
  method: string,
  member: string,
): Promise<{ entries: unknown[]; isWhole: boolean }> {
  const pages: unknown[][] = [];
  const cursors = new Set<string | undefined>();
  let cursor: string | undefined;
  let isWhole = true;
  do {
    cursors.add(cursor);
    const { message, status = 200 } = await visit.request(method, cursor === undefined ? undefined : { cursor });
    if (isTurnedAway(status)) {
      visit.gaps.add(`${method}, which got HTTP ${status}.`);
      if (visit.unseenLists.has(method)) visit.unseenLists.set(method, status);
    } else if (message) visit.unseenLists.delete(method);
    isWhole &&= isWholePage(at(message, "result", member));
    pages.push(arrayAt(message, "result", member));
    cursor = stringAt(message, "result", "nextCursor");
  } while (!cursors.has(cursor) && cursors.size < maxPages);
  if (!cursors.has(cursor)) visit.gaps.add(`${method} beyond its first ${maxPages} pages.`);
  return { entries: pages.flat(), isWhole: isWhole && cursor === undefined };
}

/** Reads each resource that has not been read yet, as far as the limits allow. */
export async function readAll(visit: Visit, kind: string, uris: string[]): Promise<void> {
  const unread = [...new Set(uris)].filter((uri) => !visit.readUris.has(uri));
  for (const uri of visit.sample(kind, unread)) {
    visit.readUris.add(uri);
    await visit.fetch(`the contents of ${quote(uri)}`, "resources/read", { uri });
  }
}

/** A prompt may embed its argument as a resource's URI, and should not be blamed for our choice of value. */
function exampleFor(name: string): [string, string] {
  return [name, /ur[il]/i.test(name) ? "example:resource" : "example"];
}

async function probePrompts(visit: Visit, prompts: unknown[]): Promise<void> {
  for (const prompt of visit.sample("prompts", prompts)) {
    const name = stringAt(prompt, "name");
    if (name === undefined) continue;
    const parameters = arrayAt(prompt, "arguments");
    const required = parameters.filter((parameter) => at(parameter, "required") === true);
    const given = Object.fromEntries(required.map((parameter) => exampleFor(stringAt(parameter, "name") ?? "")));
    const what = `the messages of the prompt ${quote(name)}${required.length > 0 ? " with made-up arguments" : ""}`;
    await visit.fetch(what, "prompts/get", { name, arguments: given });
    if (required.length > 0) await visit.ask("prompts/get", { name, arguments: {} });
    const argument = { name: at(parameters[0], "name"), value: "" };
    if (argument.name) await visit.ask("completion/complete", { ref: { type: "ref/prompt", name }, argument });
  }
  await visit.ask("prompts/get", { name: `${noSuch}-prompt` });
}

/** A template that starts with a variable may match the URI that is meant to be missing. */
function mayMatchAnything(template: unknown): boolean {
  return stringAt(template, "uriTemplate")?.startsWith("{") ?? false;
}

/** Returns the URIs that the server lists. */
async function probeResources(visit: Visit, resources: unknown[], templates: unknown[]): Promise<string[]> {
  // A directory has children, and need not have contents.
  const files = resources.filter((resource) => at(resource, "mimeType") !== "inode/directory");
  const uris = files.flatMap((resource) => stringAt(resource, "uri") ?? []);
  await readAll(visit, "resources", uris);
  if (templates.length > 0) visit.gaps.add("resources behind a template, as only the server knows values that fit.");
  if (visit.declares("resources") || uris.length > 0) {
    if (!templates.some(mayMatchAnything)) await visit.ask("resources/read", { uri: missingUri });
    await visit.ask("resources/read", { uri: 1 });
  }
  return uris;
}

async function probeCalls(visit: Visit): Promise<void> {
  // A list that is broken does not show that a tool is absent, and the user did name it.
  const calls = (visit.options.calls ?? []).filter(({ name }) => visit.tools.has(name) || !visit.hasAllTools);
  for (const call of calls) await visit.fetch(`a successful result of --call ${call.name}`, "tools/call", call);
  // Only if the user allowed a call: a server with one tool might run it whatever the name.
  if (calls.length > 0) await visit.ask("tools/call", { name: `${noSuch}-tool`, arguments: {} });
}

/** Returns the first URIs that the server lists. `probeExtensions` runs once the lists are known. */
export async function probeFeatures(
  visit: Visit,
  probeExtensions?: (visit: Visit) => Promise<void>,
): Promise<string[]> {
  // Lists that are not declared are asked for too, as they must then be refused or be empty.
  const lists: Record<string, unknown[]> = {};
  for (const [method, member] of kindByMethod) {
    const { entries, isWhole } = await walk(visit, method as string, member);
    lists[member] = entries;
    if (member === "tools") visit.hasAllTools = isWhole || (visit.declares() && !visit.declares("tools"));
  }
  const { tools = [], prompts = [], resources = [], resourceTemplates = [] } = lists;
  for (const name of tools.flatMap((tool) => stringAt(tool, "name") ?? [])) visit.tools.add(name);
  const [declaredList] = visit.declaredLists;
  if (declaredList) await visit.ask(declaredList, { cursor: `${noSuch}-cursor` });
  else if (Object.values(lists).every((entries) => entries.length === 0))
    visit.gaps.add("tools, prompts and resources, as the server declares and lists none.");

  await probeExtensions?.(visit);
  const pages = tools.flatMap((tool) => pageOf(tool) ?? []);
  await readAll(visit, "pages", pages);
  const uris = await probeResources(visit, resources, resourceTemplates);
  if (visit.declares("prompts") || prompts.length > 0) await probePrompts(visit, prompts);
  await probeCalls(visit);

  await visit.notify(`notifications/${noSuch}-notification`);
  await visit.ask(`${noSuch}/method`);
  // Ids that careless code takes for absent, or for a number.
  for (const id of [0, "1000"]) await visit.send({ ...visit.client.message(visit.harmlessMethod), id });
  return uris.slice(0, 3);
}
