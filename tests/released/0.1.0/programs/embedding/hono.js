import { serve } from "@hono/node-server";
import { createFetchHandler } from "barewire/http";
import { Hono } from "hono";
import { buildServer } from "./server.js";

const server = buildServer({ secret: process.env.MCP_SECRET });
const handle = createFetchHandler(server, { path: "/mcp", allowedHosts: ["localhost"] });
const app = new Hono();
app.on("ALL", ["/mcp", "/.well-known/oauth-protected-resource/*"], (context) => handle(context.req.raw));

serve({ fetch: app.fetch, hostname: "127.0.0.1", port: Number(process.env.PORT ?? 8000) }, ({ port }) => {
  console.log(`http://127.0.0.1:${port}/mcp`);
});
