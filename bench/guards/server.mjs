// One tool over HTTP, bare or behind a credential, a scope, a rate limit, an in-flight cap and an audit file.
import { createServer } from "barewire";
import { apiKeys, audit, bearerAuth, limit, oauth } from "barewire/guards";
import { serveHttp } from "barewire/node";
import { z } from "zod";

const { keys, issuer, resource, introspection, auditFile } = JSON.parse(process.argv[2]);
const server = createServer({ name: "bench", version: "1.0.0" });
const verifier = keys ? apiKeys(keys) : issuer && oauth({ issuer, resource, introspection });
const input = z.object({ a: z.number(), b: z.number() });
server.tool("add", { input, scopes: verifier && ["sums"] }, ({ a, b }) => String(a + b));
if (verifier) {
  limit(server, { rate: { calls: 1e9 }, maxInFlight: 1000 });
  audit(server, { file: auditFile });
}
console.log((await serveHttp(server, { port: 0, auth: verifier && bearerAuth(verifier) })).port);
