import { expect, test } from "vitest";
import { cancellation, MODERN, peerOf, testServer, turn, until } from "../support/peer.ts";

const tag = (id) => ({ "io.modelcontextprotocol/subscriptionId": id });

function changing() {
  const server = testServer({ listChanged: ["tools"] });
  server.resource("live://{id}", { subscribe: true }, () => "");
  server.resource("secret://{id}", { subscribe: true, scopes: ["admin"] }, () => "");
  server.resource("fixed://a", {}, () => "");
  return server;
}

test("only what can happen is advertised", async () => {
  expect(peerOf(changing(), "2025-11-25").opened.capabilities).toEqual({
    tools: { listChanged: true },
    resources: { subscribe: true },
    logging: {},
  });
});

test("a list that was advertised as fixed cannot change", async () => {
  const server = changing();
  const prompt = server.prompt("p", {}, () => "");
  await peerOf(server).ask("server/discover");
  expect(() => server.prompt("q", {}, () => "")).toThrow('listChanged: ["prompts"]');
  expect(() => prompt.remove()).toThrow("listChanged");
  expect(() => server.resourceUpdated("fixed://a")).toThrow("subscribe: true");
});

test("a legacy session hears of list changes once, and of the resources it subscribed to", async () => {
  const server = changing();
  const peer = peerOf(server, "2025-06-18");
  await peer.ask("resources/subscribe", { uri: "live://1" });
  await peer.ask("resources/subscribe", { uri: "live://2" });
  await peer.ask("resources/unsubscribe", { uri: "live://2" });
  const tools = ["a", "b"].map((name) => server.tool(name, {}, () => ""));
  for (const id of [1, 2, 3]) server.resourceUpdated(`live://${id}`);
  await turn();
  tools[0].remove();
  await turn();
  expect(peer.notified("tools/list_changed")).toHaveLength(2);
  expect(peer.notified("resources/updated")).toEqual([{ uri: "live://1" }]);
  expect((await peer.ask("tools/list")).result.tools.map(({ name }) => name)).toEqual(["b"]);
});

test("a modern listener gets what it asked for and may have, until it cancels", async () => {
  const server = changing();
  const peer = peerOf(server, MODERN, { caller: { id: "guest", scopes: [] } });
  const resourceSubscriptions = ["live://1", "secret://1", "fixed://a", "none://a"];
  peer.ask(
    "subscriptions/listen",
    { notifications: { toolsListChanged: true, promptsListChanged: true, resourceSubscriptions } },
    "listen:0",
  );
  server.tool("hidden", { scopes: ["admin"] }, () => "");
  for (const uri of ["live://1", "live://2", "secret://1"]) server.resourceUpdated(uri);
  await turn();
  peer.send(cancellation("listen:0"));
  server.tool("late", {}, () => "");
  await turn();
  expect(peer.received.map(({ params }) => params)).toEqual([
    { _meta: tag("listen:0"), notifications: { toolsListChanged: true, resourceSubscriptions: ["live://1"] } },
    { _meta: tag("listen:0"), uri: "live://1" },
  ]);
});

test("listening is completed when there is nothing to send, and at shutdown", async () => {
  const peer = peerOf(changing());
  const { result } = await peer.ask("subscriptions/listen", { notifications: { promptsListChanged: true } }, 7);
  expect(peer.notified("subscriptions/acknowledged")).toEqual([{ _meta: tag(7), notifications: {} }]);
  expect(result).toMatchObject({ resultType: "complete", _meta: tag(7) });
  const open = peer.ask("subscriptions/listen", { notifications: { toolsListChanged: true } }, 8);
  await peer.connection.drain();
  expect((await open).result._meta).toMatchObject(tag(8));
});

test("a slow listener hears of each resource once, when it has caught up", async () => {
  const server = changing();
  let slow = true;
  const peer = peerOf(server, MODERN, { congested: () => slow });
  peer.ask("subscriptions/listen", { notifications: { resourceSubscriptions: ["live://1", "live://2"] } });
  for (let update = 0; update < 1000; update++) {
    server.resourceUpdated(`live://${1 + (update % 2)}`);
    await Promise.resolve();
  }
  expect(peer.notified("resources/updated")).toEqual([]);
  slow = false;
  await until(() => peer.received.length > 1);
  expect(peer.notified("resources/updated").map(({ uri }) => uri)).toEqual(["live://1", "live://2"]);
});
