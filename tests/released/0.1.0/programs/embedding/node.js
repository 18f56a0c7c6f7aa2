import { serveHttp } from "barewire/node";
import { buildServer } from "./server.js";

const { url } = await serveHttp(buildServer(), { port: Number(process.env.PORT ?? 8000), websocket: true });
console.log(url);
