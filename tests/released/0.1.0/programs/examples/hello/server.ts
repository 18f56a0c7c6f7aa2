// The smallest useful server: one tool and one resource.
import { createServer } from "barewire";
import * as z from "zod";

const server = createServer({ name: "hello", version: "1.0.0" });

server.tool(
  "add",
  {
    description: "Adds two numbers. Use it for a sum. Do not use it for any other arithmetic.",
    input: z.object({ a: z.number(), b: z.number() }),
    annotations: { readOnlyHint: true, openWorldHint: false },
  },
  ({ a, b }) => String(a + b),
);

server.resource(
  "greeting://{name}",
  { name: "greeting", description: "A greeting for anyone, by name.", mimeType: "text/plain" },
  ({ name }) => `Hello, ${name}!`,
);

export default server;
