import { setTimeout as sleep } from "node:timers/promises";
import { type Server, ToolError } from "barewire";
import { jsonSchema } from "barewire/json-schema";
import * as z from "zod";
import { audio, embedded, image, text } from "./media.ts";

// Written as JSON text, because an object literal with a `then` key passes for a promise.
const Contact = JSON.parse(`{
  "$schema": "https://json-schema.org/draft/2020-12/schema",
  "type": "object",
  "$defs": {
    "address": {
      "$anchor": "addressDef",
      "type": "object",
      "properties": { "street": { "type": "string" }, "city": { "type": "string" } }
    }
  },
  "properties": {
    "name": { "type": "string" },
    "address": { "$ref": "#/$defs/address" },
    "contactMethod": { "type": "string", "enum": ["phone", "email"] },
    "phone": { "type": "string" },
    "email": { "type": "string" }
  },
  "allOf": [{ "anyOf": [{ "required": ["phone"] }, { "required": ["email"] }] }],
  "if": { "properties": { "contactMethod": { "const": "phone" } }, "required": ["contactMethod"] },
  "then": { "required": ["phone"] },
  "else": { "required": ["email"] },
  "additionalProperties": false
}`);

export function addTools(server: Server): void {
  server.tool(
    "test_simple_text",
    { description: "Returns text." },
    () => "This is a simple text response for testing.",
  );
  server.tool("test_image_content", { description: "Returns an image." }, () => ({ content: [image] }));
  server.tool("test_audio_content", { description: "Returns a sound." }, () => ({ content: [audio] }));
  server.tool("test_embedded_resource", { description: "Returns a resource." }, () => ({
    content: [embedded("test://embedded-resource", "This is an embedded resource content.")],
  }));
  server.tool("test_multiple_content_types", { description: "Returns text, an image and a resource." }, () => ({
    content: [
      text("Multiple content types test:"),
      image,
      embedded("test://mixed-content-resource", JSON.stringify({ test: "data", value: 123 }), "application/json"),
    ],
  }));
  server.tool("test_error_handling", { description: "Always fails." }, () => {
    throw new ToolError("This tool intentionally returns an error for testing");
  });

  for (const name of ["test_tool_with_logging", "test_logging_tool"]) {
    server.tool(name, { description: "Logs three times as it works." }, async (_, { log }) => {
      log("info", "Tool execution started");
      await sleep(50);
      log("info", "Tool processing data");
      await sleep(50);
      log("info", "Tool execution completed");
      return "Logged three messages.";
    });
  }
  server.tool("test_tool_with_progress", { description: "Reports its progress." }, async (_, { progress }) => {
    for (const percent of [0, 50, 100]) {
      if (percent) await sleep(50);
      progress(percent, 100);
    }
    return "Done.";
  });
  server.tool("test_reconnection", { description: "Drops its connection mid-call." }, async (_, { disconnect }) => {
    disconnect();
    await sleep(100);
    return "Finished after the connection was dropped.";
  });

  server.tool(
    "json_schema_2020_12_tool",
    { description: "Tool with JSON Schema 2020-12 features", input: jsonSchema(Contact, { verbatim: true }) },
    (contact) => JSON.stringify(contact),
  );
  server.tool(
    "test_header_param",
    {
      description: "Repeats its region in an HTTP header, for a gateway to route by.",
      input: z.object({ region: z.string().meta({ "x-mcp-header": "Region" }) }),
    },
    ({ region }) => `Routed to ${region}.`,
  );
}
