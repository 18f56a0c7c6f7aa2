// The protocol layer: what a client sees. The work is done in units.ts.
import { createServer } from "barewire";
import * as z from "zod";
import { convert, METRES, type Unit } from "./units.ts";

const server = createServer({ name: "my-server", version: "0.1.0" });
const unit = z.enum(Object.keys(METRES) as Unit[]);

server.tool(
  "convert",
  {
    description: "Converts a length to another unit. Use it for exact lengths. Do not use it for areas or weights.",
    input: z.object({ value: z.number(), from: unit, to: unit }),
    output: z.object({ value: z.number(), unit }),
    annotations: { readOnlyHint: true, openWorldHint: false },
  },
  ({ value, from, to }) => ({ value: convert(value, from, to), unit: to }),
);

server.resource(
  "units://length",
  { name: "units", description: "Each unit, and its length in metres.", mimeType: "application/json" },
  () => JSON.stringify(METRES),
);

server.prompt(
  "to_metric",
  { description: "Rewrites a text with metric lengths.", input: z.object({ text: z.string() }) },
  ({ text }) => `Rewrite this with metric lengths. Use the convert tool for each figure.\n\n${text}`,
);

export default server;
