// Fits what a server has to say to a revision, so that no client gets a field or content type that it cannot read.
import { isObject, JSON_TEXT, toJson } from "./json.ts";
import type { Revision, Trait } from "./revisions.ts";
import type { Content, Implementation, JsonObject, PromptResult, ResourceResult, ToolResult } from "./types.ts";

const ENTRY_FIELDS: Trait[] = ["title", "icons", "_meta", "outputSchema"];

/** Leaves out those of `fields` that the revision lacks. It copies the value only if there are any. */
export function withKnown<T extends object>(value: T, fields: Trait[], revision: Revision): T {
  let known = value;
  for (const field of fields) {
    if ((value as JsonObject)[field] !== undefined && !revision.has(field)) known = { ...known, [field]: undefined };
  }
  return known;
}

/** An entry of a list, a content block, or the contents of a resource. */
export function shapeEntry<T extends object>(entry: T, revision: Revision): T {
  // The revision that brought icons was the last to add a field to any of these.
  if (revision.has("icons")) return entry;
  const shaped = { ...withKnown(entry, ENTRY_FIELDS, revision) } as JsonObject;
  const { annotations, inputSchema, arguments: promptArguments, resource } = shaped;
  if (inputSchema && !revision.has("tool annotations")) shaped.annotations = undefined;
  else if (annotations) shaped.annotations = withKnown(annotations, ["lastModified"], revision);
  if (Array.isArray(promptArguments)) shaped.arguments = promptArguments.map((each) => shapeEntry(each, revision));
  if (resource) shaped.resource = shapeEntry(resource, revision);
  return shaped as T;
}

function isWellFormed(block: Content): boolean {
  switch (block?.type) {
    case "text":
      return typeof block.text === "string";
    case "image":
    case "audio":
      return isBase64(block.data) && `${block.mimeType}`.includes("/");
    case "resource":
      return isContents(block.resource);
    case "resource_link":
      return typeof block.uri === "string" && typeof block.name === "string";
    default:
      return false;
  }
}

function isContents(value: unknown): boolean {
  return isObject(value) && typeof value.uri === "string" && (typeof value.text === "string" || isBase64(value.blob));
}

/** Checking the first characters is enough to catch a data: URL, or text that was never encoded. */
function isBase64(value: unknown): boolean {
  return typeof value === "string" && /^[a-z\d+/=]*$/i.test(value.slice(0, 40));
}

/** A type that the revision lacks becomes one that it has, so that nothing is lost. */
function shapeContent(block: Content, revision: Revision): Content {
  if (!isWellFormed(block)) throw new TypeError(`A content block of type ${block?.type} is unknown or malformed.`);
  if (block.type === "audio" && !revision.has("audio")) {
    const { mimeType, data: blob } = block;
    return { type: "resource", resource: { uri: "audio:inline", mimeType, blob } };
  }
  if (block.type === "resource_link" && !revision.has("resource_link")) {
    return { type: "text", text: `${block.name}: ${block.uri}` };
  }
  return shapeEntry(block, revision);
}

const textJson = (text: string): string => `{"type":"text","text":${toJson(text)}}`;

/** Gives the members as JSON text. Tools are called so often that it pays to write the usual parts by hand. */
export function shapeToolResult(result: ToolResult, revision: Revision): string {
  const { structuredContent: structured, isError } = result;
  let blocks = "";
  for (const given of result.content) {
    const block = shapeContent(given, revision);
    if (blocks) blocks += ",";
    blocks += block.type === "text" && Object.keys(block).length === 2 ? textJson(block.text) : toJson(block);
  }
  let others = isError === undefined ? "" : `,"isError":${!!isError}`;
  if (structured !== undefined) {
    const json = toJson(structured, (structured as { [JSON_TEXT]?: string } | null)?.[JSON_TEXT]);
    if (!json) throw new TypeError("structuredContent must be JSON.");
    // 2025-06-18 server/tools: structured content is repeated as text, for clients that read only that.
    blocks ||= textJson(json);
    // Clients check structured content against the output schema even on an error, and then hide the error.
    if (!isError && revision.has(isObject(structured) ? "structuredContent" : "any structuredContent")) {
      others += `,"structuredContent":${json}`;
    }
  }
  return `"content":[${blocks}]${others}`;
}

export function shapePromptResult(result: PromptResult, revision: Revision): PromptResult {
  const messages = result.messages.map(({ role, content: given }) => {
    if (role !== "user" && role !== "assistant") throw new TypeError(`A role is user or assistant, not ${role}.`);
    const content = shapeContent(given, revision);
    if (content.type !== "resource" || content.resource.mimeType) return { role, content };
    // server/prompts: an embedded resource always has a MIME type.
    const mimeType = "text" in content.resource ? "text/plain" : "application/octet-stream";
    return { role, content: { ...content, resource: { ...content.resource, mimeType } } };
  });
  return { ...result, messages };
}

export function shapeResourceResult(result: ResourceResult, revision: Revision): ResourceResult {
  if (!result.contents.every(isContents))
    throw new TypeError("Resource contents need a uri, and text or a base64 blob.");
  return { ...result, contents: result.contents.map((contents) => shapeEntry(contents, revision)) };
}

export function shapeServerInfo(info: Implementation, revision: Revision): Implementation {
  const { name, version, title, icons, description, websiteUrl } = info;
  const details = revision.has("server details") && { description, websiteUrl };
  return withKnown({ name, version, title, icons, ...details }, ENTRY_FIELDS, revision);
}
