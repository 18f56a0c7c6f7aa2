import { invalidParams } from "../protocol/errors.ts";
import { shapePromptResult } from "../protocol/shape.ts";
import type { JsonObject } from "../protocol/types.ts";
import type { PromptDefinition } from "./api.ts";
import { completersFor } from "./completion.ts";
import type { Method } from "./engine.ts";
import { fromText } from "./from-text.ts";
import { argumentsOf, baseEntry, invoke } from "./invoke.ts";
import { listMethod } from "./lists.ts";
import type { Entry } from "./registry.ts";

export function promptEntry(
  name: string,
  definition: PromptDefinition<unknown, unknown>,
  handler: Entry["handler"],
): Entry {
  const entry = baseEntry(name, definition, handler, "complete");
  const required = (entry.input?.json.required ?? []) as string[];
  const promptArguments = Object.entries(entry.input?.properties ?? {}).map(([argument, { title, description }]) => ({
    name: argument,
    title,
    description,
    required: required.includes(argument),
  }));
  const listing = { ...entry.listing, arguments: entry.input && promptArguments };
  const names = promptArguments.map((argument) => argument.name);
  return { ...entry, listing, completers: completersFor(entry, names, definition.complete) };
}

function toPromptResult(value: unknown): JsonObject {
  if (typeof value === "string") return { messages: [{ role: "user", content: { type: "text", text: value } }] };
  return Array.isArray(value) ? { messages: value } : (value as JsonObject);
}

export const promptMethods: Record<string, Method> = {
  "prompts/list": listMethod("prompts", "prompts"),
  "prompts/get": {
    capability: "prompts",
    nameParam: "name",
    handle(call) {
      const prompt = call.engine.prompts.find("prompt", call.params.name, call.caller);
      const given = argumentsOf(call);
      if (!prompt.input && Object.values(given).some((value) => typeof value !== "string")) {
        throw invalidParams("A prompt's arguments must be strings.");
      }
      return invoke(call, prompt, fromText(given, prompt.input), toPromptResult);
    },
    shape: shapePromptResult,
  },
};
