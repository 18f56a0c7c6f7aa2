// Each transport, era and method, against each way in which a credential can fall short.
import { bearerAuth, limit, oauth } from "barewire/guards";
import { enableTasks } from "barewire/tasks";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { eventsOf } from "../support/http.ts";
import { cancellation, deferred, MODERN, request, testServer, textOf, until } from "../support/peer.ts";
import { RESOURCE, startIssuer } from "./issuer.ts";
import { auditOf, bearer, CAPABILITIES, openOldSse, TRANSPORTS, VERSIONS, wireTo } from "./support.ts";

const METADATA = 'resource_metadata="https://mcp.example.com/.well-known/oauth-protected-resource/mcp"';
const ref = { type: "ref/prompt", name: "hidden_prompt" };
const uri = "hidden://fixed";
// What a caller without the scope gets: "forbidden", a reply that "hides" the entry, or the same "open" reply.
const METHODS = [
  ["both", "tools/list", {}, "hides"],
  ["both", "tools/call", { name: "hidden_tool" }, "forbidden"],
  ["both", "resources/list", {}, "hides"],
  ["both", "resources/templates/list", {}, "hides"],
  ["both", "resources/read", { uri }, "forbidden"],
  ["both", "resources/read", { uri: "hidden://item/7" }, "forbidden"],
  ["both", "prompts/list", {}, "hides"],
  ["both", "prompts/get", { name: "hidden_prompt" }, "forbidden"],
  ["both", "completion/complete", { ref, argument: { name: "x", value: "" } }, "forbidden"],
  ["legacy", "initialize", { protocolVersion: "2025-11-25", capabilities: {} }, "open"],
  ["legacy", "ping", {}, "open"],
  ["legacy", "logging/setLevel", { level: "debug" }, "open"],
  ["legacy", "resources/subscribe", { uri }, "forbidden"],
  ["legacy", "resources/unsubscribe", { uri }, "open"],
  ["modern", "server/discover", {}, "open"],
  ["modern", "subscriptions/listen", { notifications: { resourceSubscriptions: [uri] } }, "hides"],
  ["modern", "tasks/get", {}, "task"],
  ["modern", "tasks/update", { inputResponses: {} }, "task"],
  ["modern", "tasks/cancel", {}, "task"],
];

let issuer;
let tokens;
let bad;
beforeAll(async () => {
  issuer = await startIssuer();
  const forger = await startIssuer();
  const scope = "staff";
  tokens = {
    ann: await issuer.token({ scope }),
    narrow: await issuer.token({ scope: "staf" }),
    bob: await issuer.token({ scope, sub: "bob" }),
  };
  bad = {
    "no token": undefined,
    "a wrong token": "not-a-token",
    "a wrong signature": await forger.token({ scope, iss: issuer.url }),
    "a wrong issuer": await issuer.token({ scope, iss: forger.url }),
    "an expired token": await issuer.token({ scope, exp: Math.floor(Date.now() / 1000) - 1 }),
    "a wrong audience": await issuer.token({ scope, aud: "https://other.example.com/mcp" }),
  };
  forger.close();
});
afterAll(() => issuer.close());

async function guarded(transport, version) {
  const server = testServer({ secret: "s".repeat(32) });
  onTestFinished(() => server.close());
  const lines = auditOf(server);
  const ran = [];
  const release = deferred();
  const run = (_, { caller }) => `hidden ${ran.push(caller.id)}`;
  const scopes = ["staff"];
  const tasks = enableTasks(server);
  server.tool("hidden_tool", { scopes }, run);
  server.resource(uri, { scopes, subscribe: true }, run);
  server.resource("hidden://item/{id}", { scopes, complete: { id: () => [] } }, run);
  server.prompt("hidden_prompt", { scopes }, run);
  server.tool("careful", { confirm: "Sure?" }, run);
  server.tool("job", {}, async (_, context) => {
    await tasks.start(context);
    context.log("info", "started");
    return release.promise;
  });
  const auth = bearerAuth(oauth({ issuer: issuer.url, resource: RESOURCE }));
  return { server, lines, ran, release, ...(await wireTo(server, transport, version, { auth })) };
}

describe.each(TRANSPORTS.flatMap((transport) => VERSIONS.map((version) => [transport, version])))(
  "%s, %s",
  (transport, version) => {
    const era = version === MODERN ? "modern" : "legacy";
    const isStreamable = transport === "node" || transport === "fetch";
    const methods = METHODS.filter(([eras]) => eras === "both" || eras === era).map((row) => row.slice(1));

    test("every method, with every credential", async () => {
      const { ask, ran, lines } = await guarded(transport, version);
      for (const [method, given, withoutScope] of methods) {
        const task = withoutScope === "task" && (await ask(tokens.ann, "tools/call", { name: "job" })).result;
        const params = task ? { ...given, taskId: task.taskId } : given;
        ran.length = 0;
        for (const [fault, token] of Object.entries(bad)) {
          const before = lines.filter(({ code }) => code === 401).length;
          const { status, challenge, result } = await ask(token, method, params, tokens.ann);
          expect({ status, challenge, result }, `${method} with ${fault}`).toEqual({
            status: 401,
            challenge: `Bearer ${token ? 'error="invalid_token", ' : ""}scope="staff", ${METADATA}`,
          });
          await until(() => lines.filter(({ code }) => code === 401).length === before + 1);
        }

        const lacking = await ask(task ? tokens.bob : tokens.narrow, method, params);
        expect(ran, method).toEqual([]);
        if (withoutScope === "forbidden") {
          expect(lacking.error, method).toMatchObject({ code: 403, data: { requiredScopes: ["staff"] } });
          expect(lines).toContainEqual(expect.objectContaining({ method, outcome: "refused", code: 403 }));
          const challenge = `Bearer error="insufficient_scope", scope="staff", ${METADATA}`;
          if (isStreamable) expect(lacking, method).toMatchObject({ status: 403, challenge });
        } else if (task) expect(lacking.error.message, method).toContain("no such task");
        else {
          expect(lacking.error, method).toBeUndefined();
          expect(JSON.stringify(lacking), method).not.toContain("hidden");
        }

        if (isStreamable && era === "legacy" && method !== "initialize") {
          const stolen = await ask(tokens.bob, method, params, tokens.ann);
          expect([stolen.status, stolen.result, ran], `${method} in another's session`).toEqual([404, undefined, []]);
        }

        const allowed = await ask(tokens.ann, method, params);
        expect(allowed.result ?? allowed.params, method).toBeDefined();
        if (withoutScope === "hides") expect(JSON.stringify(allowed), method).toContain("hidden");
      }
      expect(JSON.stringify(lines)).not.toMatch(/eyJ|not-a-token/);
    });

    test("the limits hold", async () => {
      const { server, ask } = await guarded(transport, version);
      limit(server, { rate: { calls: 1 }, timeoutMs: 1 });
      server.tool("hang", {}, () => new Promise(() => {}));
      expect(textOf(await ask(tokens.ann, "tools/call", { name: "hang" }))).toContain("stopped at the limit");
      expect((await ask(tokens.ann, "tools/call", { name: "hang" })).error.code).toBe(429);
    });

    test("what stays open ends when its token expires", async () => {
      const { send, endpoint } = await guarded(transport, version);
      // On a loaded machine the token may expire before it is used. Then a longer one is tried.
      for (let life = 0.15; ; life *= 2) {
        const exp = Date.now() / 1000 + life;
        const token = await issuer.token({ scope: "staff", exp });
        let link;
        if (era === "modern") {
          link = await send(token, "subscriptions/listen", { notifications: { resourceSubscriptions: [uri] } });
        } else if (isStreamable) {
          const session = await endpoint.session(version, {}, bearer(tokens.ann));
          const response = await endpoint.send("GET", { ...session, ...bearer(token) });
          link = response.ok ? eventsOf(response) : response;
        } else link = await send(token, "ping");
        if (link.status === 401) continue;
        while (await link.next());
        expect(Date.now()).toBeGreaterThan(exp * 1000 - 50);
        return;
      }
    });

    if (era === "modern")
      test("requestState belongs to its caller", async () => {
        const { ask, ran } = await guarded(transport, version);
        const { requestState } = (await ask(tokens.ann, "tools/call", { name: "careful" })).result;
        const inputResponses = { "barewire/confirm": { action: "accept", content: { confirm: true } } };
        const again = { name: "careful", requestState, inputResponses };
        expect((await ask(tokens.bob, "tools/call", again)).error.message).toContain("another request or caller");
        expect(textOf(await ask(tokens.ann, "tools/call", again))).toBe("hidden 1");
        expect(ran).toEqual([`oauth:${issuer.url}#ann`]);
      });

    if (isStreamable && era === "legacy")
      test("a session's stream, questions and end are its caller's", async () => {
        const { endpoint, ran } = await guarded(transport, version);
        const ann = await endpoint.session(version, CAPABILITIES, bearer(tokens.ann));
        const bob = await endpoint.session(version, CAPABILITIES, bearer(tokens.bob));
        const events = eventsOf(await endpoint.post(request(1, "tools/call", { name: "careful" }), ann));
        const { id } = await events.next();
        const question = (await events.next()).message;
        const answer = (confirm) => ({
          jsonrpc: "2.0",
          id: question.id,
          result: { action: "accept", content: { confirm } },
        });

        const strangers = [...Object.values(bad).map((token) => [token, 401]), [tokens.bob, 404]];
        for (const [token, status] of strangers) {
          const headers = { ...ann, authorization: undefined, ...bearer(token) };
          expect((await endpoint.send("GET", headers)).status).toBe(status);
          expect((await endpoint.send("GET", { ...headers, "last-event-id": id })).status).toBe(status);
          expect((await endpoint.send("DELETE", headers)).status).toBe(status);
          expect((await endpoint.post(answer(false), headers)).status).toBe(status);
          expect((await endpoint.post(cancellation(1), headers)).status).toBe(status);
        }
        expect((await endpoint.send("GET", { ...bob, "last-event-id": id })).status).toBe(400);
        await endpoint.post(answer(false), bob);
        await endpoint.post(cancellation(1), bob);
        await endpoint.post(answer(true), ann);
        expect(textOf((await events.next()).message)).toBe("hidden 1");
        expect(ran).toHaveLength(1);
      });

    if (transport === "sse" && era === "legacy")
      test("only its opener may post to a stream", async () => {
        const { endpoint, ran } = await guarded(transport, version);
        const link = await openOldSse(endpoint, bearer(tokens.ann));
        const call = request(1, "tools/call", { name: "hidden_tool" });
        for (const token of Object.values(bad)) expect((await link.send(call, bearer(token))).status).toBe(401);
        for (const token of [tokens.bob, tokens.narrow])
          expect((await link.send(call, bearer(token))).status).toBe(404);
        expect(ran).toEqual([]);
        await link.send(call);
        expect(textOf(await link.next())).toBe("hidden 1");
      });
  },
);
