import { createServer } from "barewire";

const server = createServer({ name: "demo", version: "1.0.0" });
server.use(async ({ method }, next) => {
  const started = performance.now();
  try {
    return await next();
  } finally {
    console.error(method, performance.now() - started);
  }
});
