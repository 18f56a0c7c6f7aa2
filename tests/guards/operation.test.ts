import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer as createHttpServer } from "node:http";
import { connect } from "node:net";
import { pathToFileURL } from "node:url";
import { trace } from "@opentelemetry/api";
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-node";
import { createListener, serveHttp } from "barewire/node";
import { enableTasks } from "barewire/tasks";
import { buildSync } from "esbuild";
import { expect, onTestFinished, test } from "vitest";
import { scratch } from "../support/files.ts";
import { endpointOf, eventsOf } from "../support/http.ts";
import { root } from "../support/paths.ts";
import { deferred, peerOf, request, testServer, textOf, turn, until } from "../support/peer.ts";
import { auditOf, callTool, openSocket } from "./support.ts";

test("an address beyond loopback is refused without authentication", async () => {
  for (const host of ["0.0.0.0", "::"]) {
    await expect(serveHttp(testServer(), { host, port: 0 })).rejects.toThrow("or behindGateway");
  }
});

test("with behindGateway it is not", async () => {
  const { serving } = await endpointOf(testServer(), "node", { host: "0.0.0.0", behindGateway: true });
  expect(serving.httpServer.address().address).toBe("0.0.0.0");
});

async function rawTo({ port }, text) {
  const socket = connect(port, "127.0.0.1").setEncoding("utf8");
  const link = { socket, received: "", closed: once(socket, "close") };
  socket.on("data", (chunk) => {
    link.received += chunk;
  });
  await once(socket, "connect");
  socket.write(text);
  return link;
}

const HEAD = "POST /mcp HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\n";

test.each([
  ["sends nothing", ""],
  ["stalls in its headers", HEAD],
  ["stalls in its body", `${HEAD}content-length: 100\r\n\r\n{`],
])("a sender that %s gets 408", async (_, text) => {
  const { serving } = await endpointOf(testServer(), "node", { requestTimeoutMs: 50 });
  const link = await rawTo(serving, text);
  await link.closed;
  expect(link.received).toMatch(/^HTTP\/1.1 408/);
});

test("closing waits for calls and tasks, and meanwhile serves a connection that was open, once", async () => {
  const server = testServer();
  const lines = auditOf(server);
  const tasks = enableTasks(server);
  const [call, task] = [deferred(), deferred()];
  let began = false;
  server.tool("slow", {}, async (_, { log }) => {
    began = true;
    log("info", "began");
    return call.promise;
  });
  server.tool("job", {}, (_, context) => tasks.start(context).then(() => task.promise));
  const { serving, url } = await endpointOf(server, "node", { shutdownTimeoutMs: 600_000 });
  await callTool(url, undefined, "job");
  const slow = callTool(url, undefined, "slow");
  await until(() => began);
  const open = await rawTo(serving, "GET /health HTTP/1.1\r\n");
  let closed = false;
  const closing = serving.close().then(() => {
    closed = true;
  });
  await until(() => !serving.httpServer.listening);
  open.socket.write("host: localhost\r\n\r\n");
  await open.closed;
  expect(open.received).toMatch(/^HTTP\/1.1 503.*Connection: close.*stopping/s);
  call.resolve("finished");
  expect(textOf(await slow)).toBe("finished");
  await until(() => new Promise((resolve) => serving.httpServer.getConnections((_, count) => resolve(count === 0))));
  await turn();
  expect(closed).toBe(false);
  task.resolve("finished");
  await closing;
  expect(lines.map(({ name, outcome }) => `${name} ${outcome}`)).toEqual(["slow ok", "job ok"]);
});

test("a call's stream is resumed through another replica, by its own session alone", async () => {
  const { store } = testServer();
  const finish = deferred();
  const [owner, other] = await Promise.all(
    [1, 2].map(() => {
      const server = testServer({ store });
      server.tool("long", {}, (_, { disconnect, log }) => {
        disconnect();
        log("info", "missed");
        return finish.promise;
      });
      return endpointOf(server);
    }),
  );
  const session = await owner.session();
  const [{ id }] = await eventsOf(await owner.post(request(1, "tools/call", { name: "long" }), session)).rest();
  expect((await other.send("GET", { ...(await other.session()), "last-event-id": id })).status).toBe(400);
  const events = eventsOf(await other.send("GET", { ...session, "last-event-id": id }));
  expect((await events.next()).message.params.data).toBe("missed");
  finish.resolve("finished");
  const [last] = await events.rest();
  expect(textOf(last.message)).toBe("finished");
  expect((await other.send("GET", { ...session, "last-event-id": last.id })).status).toBe(204);
});

test("the manual's OpenTelemetry middleware makes a span that continues the client's trace", async () => {
  const manual = readFileSync(`${root}docs/reference/deployment.md`, "utf8");
  const contents = /### OpenTelemetry\s+```ts\n(.*?)```/s.exec(manual)[1];
  const file = scratch("spans.mjs");
  const stdin = { contents, loader: "ts", resolveDir: root };
  writeFileSync(file, buildSync({ stdin, bundle: true, format: "esm", write: false }).outputFiles[0].text);
  const exporter = new InMemorySpanExporter();
  new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register();
  const server = testServer();
  server.use((await import(pathToFileURL(file).href)).spans);
  server.tool("inside", {}, () => trace.getActiveSpan().spanContext().spanId);
  const peer = peerOf(server);
  const [traceId, spanId] = ["4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"];
  const inside = textOf(await peer.call("inside", {}, { _meta: { traceparent: `00-${traceId}-${spanId}-01` } }));
  await peer.call("none");
  const [good, bad] = exporter.getFinishedSpans();
  expect(good).toMatchObject({ name: "tools/call inside", parentSpanContext: { spanId }, status: { code: 0 } });
  expect(good.spanContext()).toMatchObject({ traceId, spanId: inside });
  expect(bad.status.code).toBe(2);
});

test("closing a mounted listener cancels the calls of its WebSockets and its HTTP+SSE streams", async () => {
  const server = testServer();
  const signals = [];
  server.tool("hold", {}, (_, { signal }) => new Promise(() => signals.push(signal)));
  const listener = createListener(server, { ssePath: "/sse" });
  const host = createHttpServer(listener).on("upgrade", listener.upgrade).listen(0, "127.0.0.1");
  await once(host, "listening");
  onTestFinished(() => void host.close().closeAllConnections());
  const url = `http://127.0.0.1:${host.address().port}/mcp`;
  const call = request(1, "tools/call", { name: "hold" });
  (await openSocket(url)).send(call);
  const stream = (await fetch(new URL("/sse", url))).body.getReader();
  const path = /data: (\S+)/.exec(new TextDecoder().decode((await stream.read()).value))[1];
  const headers = { "content-type": "application/json" };
  await fetch(new URL(path, url), { method: "POST", headers, body: JSON.stringify(call) });
  await until(() => signals.length === 2);
  listener.close();
  await until(() => signals.every(({ aborted }) => aborted));
  expect(new TextDecoder().decode((await stream.read()).value)).toContain("The server shut down");
  expect((await stream.read()).done).toBe(true);
});
