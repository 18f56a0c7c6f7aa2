import type { Engine } from "../handlers/engine.ts";
import type { Entry } from "../handlers/registry.ts";
import { matchResource } from "../handlers/resources.ts";
import type { JsonObject } from "../protocol/types.ts";

/** What a request names. Nothing here has been validated yet. */
export interface Subject {
  name: unknown;
  /** The tool, resource or prompt, if there is one of that name. */
  entry?: Entry | undefined;
  args?: unknown;
}

function resourceSubject(engine: Engine, uri: unknown): Subject {
  try {
    const match = matchResource(engine, uri);
    return { name: uri, entry: match?.entry, args: match?.variables };
  } catch {
    // The method itself says what is wrong with the URI.
    return { name: uri };
  }
}

export function subjectOf(engine: Engine, method: string, params: JsonObject): Subject {
  const { name } = params;
  switch (method) {
    case "tools/call":
      return { name, entry: engine.tools.get(name), args: params.arguments };
    case "prompts/get":
      return { name, entry: engine.prompts.get(name), args: params.arguments };
    case "resources/read":
    case "resources/subscribe":
    case "resources/unsubscribe":
      return resourceSubject(engine, params.uri);
    case "completion/complete": {
      const ref = Object(params.ref) as JsonObject;
      return { name: ref.name ?? ref.uri, entry: engine.prompts.get(ref.name) ?? engine.resources.get(ref.uri) };
    }
    default:
      return { name: params[engine.methods.get(method)?.nameParam ?? "name"] };
  }
}
