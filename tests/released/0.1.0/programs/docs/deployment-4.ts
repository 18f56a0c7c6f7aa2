import { createServer } from "barewire";
import { connectRedis } from "barewire/redis";

const store = await connectRedis({ url: process.env.REDIS_URL ?? "redis://127.0.0.1", name: "shop" });
const server = createServer({ name: "shop", version: "1.0.0", secret: process.env.SECRET, store });
server.onClose(store.close);
