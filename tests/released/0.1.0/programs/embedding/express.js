import { createListener } from "barewire/node";
import express from "express";
import { buildServer } from "./server.js";

const listener = createListener(buildServer(), { path: "/mcp" });
const app = express();
app.all(["/mcp", "/.well-known/oauth-protected-resource{/mcp}"], listener);
app.use(express.json());

const http = app.listen(process.env.PORT ?? 8000, "127.0.0.1", () => {
  console.log(`http://127.0.0.1:${http.address().port}/mcp`);
});
http.on("upgrade", listener.upgrade);
