import { createServer } from "barewire";

const server = createServer({ name: "demo", version: "1.0.0", listChanged: ["tools"] });
const sale = server.tool("discount", { description: "Today only." }, () => "10% off");
setTimeout(() => sale.remove(), 3_600_000);

server.resource("clock://now", { subscribe: true }, () => new Date().toISOString());
setInterval(() => server.resourceUpdated("clock://now"), 60_000);
