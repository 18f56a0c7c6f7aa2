// Tool definitions, and calls against them.
import { at, isObject } from "../../../client/message.ts";
import { invalidKeyword, pointerTo, type Subschema, subschemas, violation } from "../json-schema.ts";
import { finalResult, type Inspector, isAbsent, type Reply } from "../model.ts";
import { danglingReferences } from "../references.ts";
import type { Check, Problem } from "../tally.ts";
import { type Fields, fields, items, quote, subjectOf } from "../values.ts";

function annotationProblem({ schema, isStatic, parent }: Subschema, taken: Set<string>): Problem {
  const { "x-mcp-header": name, type } = fields(schema);
  if (typeof name !== "string" || !/^[\w!#$%&'*+.^`|~-]+$/.test(name)) return `${quote(name)} is not a header name`;
  if (taken.has(name.toLowerCase())) return `${quote(name)} is used twice`;
  taken.add(name.toLowerCase());
  if (!isStatic || !parent) return "it is not reached through properties alone";
  const wrong = [type].flat().find((one) => one === "number" || one === "object" || one === "array");
  return wrong !== undefined && `it is on the type ${wrong}`;
}

export function isToolName(name: string): boolean {
  return /^[\w.-]{1,128}$/.test(name);
}

function checkAnnotations(places: Subschema[], subject: string | undefined, check: Check): void {
  const taken = new Set<string>();
  for (const place of places) {
    if (at(place.schema, "x-mcp-header") === undefined) continue;
    const problem = annotationProblem(place, taken);
    check("header-annotation", problem && `${pointerTo(place)} has an invalid x-mcp-header: ${problem}.`, subject);
  }
}

function checkDefinition(definition: Fields, check: Check): void {
  const { name } = definition;
  const subject = subjectOf("tool", definition);
  if (typeof name === "string") check("tool-name", !isToolName(name) && "the name is unusual.", subject);
  for (const member of ["inputSchema", "outputSchema"]) {
    const schema = definition[member];
    if (!isObject(schema)) continue;
    const places = subschemas(schema);
    const invalid = invalidKeyword(places);
    for (const rule of invalid === undefined ? [] : (["tool-schema-valid", "tool-schema-valid-early"] as const))
      check(rule, invalid && `in its ${member}, ${invalid}.`, subject);
    check("tool-schema-resolves", false);
    for (const { schema } of danglingReferences(places))
      check("tool-schema-resolves", `in its ${member}, ${quote(at(schema, "$ref"))} leads nowhere.`, subject);
    if (member === "inputSchema") checkAnnotations(places, subject, check);
  }
}

function checkCall(reply: Reply): void {
  const { call, error, sound, check } = reply;
  const { name } = call.params;
  const result = finalResult(reply);
  const definition = call.scope.tools.get(name);
  const tool = `The tool ${quote(name)}`;
  if (sound && (result || error) && isAbsent(call, "tools"))
    check("unknown-tool", result && "An unknown tool got a result.");
  const succeeded = result !== undefined && result.isError !== true;

  // A server may fill in a default, or take any value where the schema names no type.
  const lacking = items(at(definition, "inputSchema", "required")).find((key) => {
    if (typeof key !== "string") return false;
    const property = fields(at(definition, "inputSchema", "properties", key));
    return property.type && !("default" in property) && at(call.params.arguments, key) === undefined;
  });
  if (lacking && sound && (result || error))
    check("tool-input-validated", succeeded && `${tool} succeeded without ${quote(lacking)}.`);
  if (!succeeded) return;

  const { structuredContent, content } = result;
  if (structuredContent !== undefined)
    check(
      "structured-text",
      !items(content).some((block) => at(block, "type") === "text") && `${tool} returned no text block.`,
    );
  if (!isObject(definition?.outputSchema)) return;
  if (structuredContent === undefined)
    check("structured-output", `${tool} has an output schema, but returned no structuredContent.`);
  else {
    const problem = violation(definition.outputSchema, structuredContent);
    if (problem !== undefined) check("structured-output", problem && `${tool} broke its output schema at ${problem}`);
  }
}

export function inspectTools(): Inspector {
  let firstPage: unknown[] = [];

  function checkOrder(tools: Fields[], check: Check): void {
    const names = tools.map(({ name }) => name);
    const before = new Set(firstPage);
    if (names.length > 1 && names.length === firstPage.length && names.every((name) => before.has(name)))
      check(
        "tool-order",
        names.some((name, index) => name !== firstPage[index]) && "The same tools came in another order.",
      );
    firstPage = names;
  }

  return {
    reply(reply) {
      const { call, check } = reply;
      if (call.method === "tools/call") checkCall(reply);
      if (call.method !== "tools/list" || !reply.result) return;
      const tools = items(reply.result.tools).map(fields);
      for (const tool of tools) checkDefinition(tool, check);
      if (call.isModern && call.params.cursor === undefined) checkOrder(tools, check);
    },
  };
}
