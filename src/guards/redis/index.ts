export { connectRedis, type RedisOptions, type RedisStore } from "./store.ts";
