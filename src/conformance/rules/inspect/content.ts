// Resources, prompts, and the formats inside content.
import { kindByMethod } from "../../../client/lists.ts";
import { at, metaKeys, stringAt } from "../../../client/message.ts";
import { modern } from "../../shapes/revisions.ts";
import { finalResult, type Inspector, isAbsent, type Reply, unlessRefused } from "../model.ts";
import type { Check } from "../tally.ts";
import { type Fields, fields, items, namesNothing, quote } from "../values.ts";

// The three tests below search for what is forbidden. A pattern for what is allowed overflows the stack on megabytes.
function isUri(text: string): boolean {
  return /^[a-z][a-z\d+.-]*:/i.test(text) && !/[^\w.~:/?#[\]@!$&'()*+,;=%-]|%(?![\da-f]{2})/i.test(text);
}

function isBase64(text: string): boolean {
  const digits = text.replace(/[\r\n]/g, "").replace(/==?$/, "");
  return !/[^A-Za-z\d+/]/.test(digits) && digits.length % 4 !== 1;
}

function isTemplate(text: string): boolean {
  const variable = /^[\w%][\w%.]*(?:\*|:[1-9]\d{0,3})?$/;
  const literal = text.replace(/\{[+#./;?&]?([^{}]*)\}/g, (whole, list: string) =>
    list.split(",").every((one) => variable.test(one)) ? "" : whole,
  );
  return !/[\p{Cc} "<>\\^`{|}]|%(?![\da-f]{2})/iu.test(literal);
}

export function checkUri(uri: unknown, check: Check): void {
  if (typeof uri === "string") check("uri", !isUri(uri) && `${quote(uri)} is not a URI.`);
}

function checkIcons(holder: unknown, check: Check): void {
  for (const icon of items(at(holder, "icons"))) {
    const source = stringAt(icon, "src");
    checkUri(source, check);
    if (source) check("icon-scheme", !/^(https|data):/i.test(source) && `An icon is at ${quote(source)}.`);
  }
}

/** A content block, or the contents of a resource. `echoed` is a URI that the client chose. */
function checkBlock(block: unknown, check: Check, echoed?: unknown): void {
  const { type, uri, data, blob } = fields(at(block, "type") === "resource" ? at(block, "resource") : block);
  if (uri !== echoed) checkUri(uri, check);
  const encoded = type === "image" || type === "audio" ? data : blob;
  if (typeof encoded === "string") check("base64", !isBase64(encoded) && `${quote(encoded)} is not base64.`);
}

function checkPrompt(reply: Reply, result: Fields | undefined): void {
  const { call, error, sound, check } = reply;
  const lacking = items(call.scope.prompts.get(call.params.name)?.arguments).find(
    (argument) =>
      at(argument, "required") === true && at(call.params.arguments, stringAt(argument, "name") ?? "") === undefined,
  );
  if (sound && (result || (error && error.code !== -32601)) && (lacking || isAbsent(call, "prompts")))
    check(
      "prompt-errors",
      unlessRefused(reply, lacking ? "A prompt without a required argument" : "An unknown prompt", -32602),
    );
  for (const message of items(result?.messages)) {
    const block = fields(at(message, "content"));
    checkBlock(block, check);
    if (block.type !== "image" && block.type !== "audio" && block.type !== "resource") continue;
    const mimeType = stringAt(block.resource ?? block, "mimeType");
    check(
      "prompt-mime-type",
      !/^[\w.+-]+\/[\w.+-]+\s*(;|$)/.test(mimeType ?? "") &&
        `The MIME type of a prompt's ${block.type} is ${quote(mimeType)}.`,
    );
  }
}

function checkRead(reply: Reply, result: Fields | undefined): void {
  const { call, revision, error, sound, check } = reply;
  const { uri } = call.params;
  const contents = items(result?.contents);
  for (const part of contents) checkBlock(part, check, uri);
  // Contents show that the server does have something there, as a template may match any URI.
  if (!sound || contents.length > 0 || !(result || error) || error?.code === -32601) return;
  const code = revision === modern ? -32602 : -32002;
  if (namesNothing(uri) || error?.code === code)
    check(
      revision === modern ? "resource-not-found" : "resource-not-found-legacy",
      unlessRefused(reply, "A missing resource", code),
    );
}

export const inspectContent: Inspector = {
  reply(reply) {
    const { call, check } = reply;
    const result = finalResult(reply);
    checkIcons(call.method === "initialize" ? result?.serverInfo : at(result, "_meta", metaKeys.serverInfo), check);
    if (call.method === "prompts/get") checkPrompt(reply, result);
    else if (call.method === "resources/read") checkRead(reply, result);
    else if (call.method === "tools/call") for (const block of items(result?.content)) checkBlock(block, check);
    for (const item of items(at(result, kindByMethod.get(call.method) ?? ""))) {
      checkIcons(item, check);
      if (call.method === "resources/list") checkUri(at(item, "uri"), check);
      const template = stringAt(item, "uriTemplate");
      if (template !== undefined)
        check("uri-template", !isTemplate(template) && `${quote(template)} is not a URI template.`);
    }
  },
};
