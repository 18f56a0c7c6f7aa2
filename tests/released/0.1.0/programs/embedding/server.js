import { createServer } from "barewire";
import * as z from "zod";

export function buildServer(options) {
  const server = createServer({ name: "demo", version: "1.0.0", ...options });
  server.tool("add", { input: z.object({ a: z.number(), b: z.number() }) }, ({ a, b }) => String(a + b));
  return server;
}
