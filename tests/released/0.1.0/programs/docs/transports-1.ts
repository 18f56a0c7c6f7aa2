import { createServer } from "barewire";
import { serveHttp } from "barewire/node";

const server = createServer({ name: "demo", version: "1.0.0" });
server.tool("hello", {}, () => "Hello!");
const { url, close } = await serveHttp(server, { port: 8000 });
console.log(url);
process.once("SIGTERM", close);
