// barewire/tiny, which has tools alone.
import { createFetchHandler, createServer } from "barewire/tiny";
import { info, setup, tools } from "./tools.mjs";

const server = createServer(info);
for (const { name, description, input, run } of tools) server.tool(name, { description, input }, run);

if (setup.transport === "stdio") (await import("barewire/stdio")).serveStdio(server);
else (await import("./listen.mjs")).listenWithFetch(createFetchHandler(server));
