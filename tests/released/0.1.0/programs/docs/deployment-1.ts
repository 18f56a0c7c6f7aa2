import { createServer } from "barewire";
import { audit, bearerAuth, keyFile, limit } from "barewire/guards";
import { serveHttp } from "barewire/node";

const server = createServer({ name: "shop", version: "1.0.0" });
const log = audit(server, { file: "audit.jsonl" });
limit(server, { rate: { calls: 600 }, maxInFlight: 1000, timeoutMs: 60_000 });
server.tool("my_orders", { scopes: ["orders:read"] }, (_, { caller }) => `No orders for ${caller.id}.`);

const auth = bearerAuth(await keyFile("keys.json"));
const serving = await serveHttp(server, { host: "0.0.0.0", auth, healthy: () => log.writable });
process.once("SIGTERM", () => serving.close().then(server.close));
