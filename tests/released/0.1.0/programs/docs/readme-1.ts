import { createServer } from "barewire";
import { serveStdio } from "barewire/stdio";
import * as z from "zod";

const server = createServer({ name: "demo", version: "1.0.0" });
server.tool("add", { description: "Add two numbers.", input: z.object({ a: z.number(), b: z.number() }) },
  ({ a, b }) => String(a + b));
server.resource("greeting://{name}", { description: "A greeting." }, ({ name }) => `Hello, ${name}!`);
server.prompt("report", { input: z.object({ month: z.string() }) }, ({ month }) => `Analyse ${month}.`);
serveStdio(server);
