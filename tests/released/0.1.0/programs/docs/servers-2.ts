import { createServer } from "barewire";
import { jsonSchema } from "barewire/json-schema";

const City = jsonSchema<{ city: string }>({
  type: "object",
  properties: { city: { type: "string", "x-mcp-header": "City" } },
  required: ["city"],
});
createServer({ name: "demo", version: "1.0.0" }).tool("locate", { input: City }, ({ city }) => `Near ${city}.`);
