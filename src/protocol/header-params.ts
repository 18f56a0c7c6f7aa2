// 2026-07-28 basic/transports/streamable-http: arguments that a client repeats in Mcp-Param-* headers.
import { mapSubschemas } from "./subschemas.ts";
import type { JsonObject } from "./types.ts";

export interface HeaderParam {
  header: string;
  path: string[];
}

export function findHeaderParams(inputSchema: JsonObject): HeaderParam[] {
  const found: HeaderParam[] = [];
  /** `path` is known only while every step from the root is a property. */
  function visit(schema: JsonObject, path?: string[]): JsonObject {
    const { properties = {}, "x-mcp-header": name, ...rest } = schema;
    if (name !== undefined) {
      const header = `mcp-param-${name}`.toLowerCase();
      const isToken = typeof name === "string" && /^[\w!#$%&'*+.^`|~-]+$/.test(name);
      const isTaken = found.some((param) => param.header === header);
      if (!path?.length || !isToken || isTaken || !/^(string|integer|boolean)$/.test(`${schema.type}`)) {
        throw new Error(
          `x-mcp-header "${name}" must be a unique header name, on a string, integer or boolean property that is not nullable, nor inside an array or union.`,
        );
      }
      found.push({ header, path });
    }
    for (const [key, property] of Object.entries(properties as JsonObject)) {
      visit(property as JsonObject, path && [...path, key]);
    }
    return mapSubschemas(rest, (subschema) => visit(subschema));
  }
  // Few schemas have one, and looking costs less than walking.
  if (JSON.stringify(inputSchema).includes("x-mcp-header")) visit(inputSchema, []);
  return found;
}
