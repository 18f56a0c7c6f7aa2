// Every guard behind the fetch handler, for a runtime other than Node.
import { createServer } from "barewire";
import { apiKeys, audit, bearerAuth, limit, oauth, staticToken } from "barewire/guards";
import { createFetchHandler } from "barewire/http";

const { token, sha256, issuer, resource } = JSON.parse(process.env.SETTINGS);
const server = createServer({ name: "guarded", version: "1.0.0" });
const lines = [];
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
let failing = false;
audit(server, {
  async sink(batch) {
    await sleep(2);
    if (failing) throw new Error("The log is down.");
    lines.push(...batch.map((line) => JSON.parse(line)));
  },
});
limit(server, { rate: { calls: 1000, tools: { once: 1 } }, maxInFlight: 100, timeoutMs: 500 });
server.tool("whoami", {}, (_, { caller }) => caller.id);
server.tool("staff", { scopes: ["staff"] }, () => "staff");
server.tool("once", {}, () => "once");
server.tool("hang", {}, () => new Promise(() => {}));
server.tool("log", {}, () => lines.map(({ caller, name, outcome }) => `${caller} ${name} ${outcome}`).join("\n"));

const auth = bearerAuth(staticToken(token), apiKeys([{ name: "ann", sha256 }]), oauth({ issuer, resource }));
const handle = createFetchHandler(server, { auth });

export default {
  fetch(request) {
    const { search } = new URL(request.url);
    if (search) failing = search === "?down";
    return handle(request);
  },
};
