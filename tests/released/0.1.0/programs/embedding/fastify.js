import { createListener } from "barewire/node";
import Fastify from "fastify";
import { buildServer } from "./server.js";

const listener = createListener(buildServer(), { path: "/mcp" });
const app = Fastify();
app.register(async (scope) => {
  // For these routes alone, the body is left for barewire to read.
  scope.removeAllContentTypeParsers();
  scope.addContentTypeParser("*", (_request, _body, done) => done(null));
  for (const path of ["/mcp", "/.well-known/oauth-protected-resource*"]) {
    scope.all(path, (request, reply) => {
      reply.hijack();
      listener(request.raw, reply.raw);
    });
  }
});
app.server.on("upgrade", listener.upgrade);

console.log(`${await app.listen({ host: "127.0.0.1", port: process.env.PORT ?? 8000 })}/mcp`);
