// Reports its heap to the test that forked it.
import { createServer } from "barewire";
import { serveHttp } from "barewire/node";

const server = createServer({ name: "abandoned", version: "1.0.0", listChanged: true });
server.tool("risky", { confirm: "Sure?" }, () => "ran");
// A legacy stream is kept for its client to resume, so the heap is read after that time.
const resumeMs = 300;
const { port, httpServer } = await serveHttp(server, { port: 0, websocket: true, ssePath: "/sse", resumeMs });

process.on("message", async () => {
  while (await new Promise((resolve) => httpServer.getConnections((_, count) => resolve(count)))) {
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
  await new Promise((resolve) => setTimeout(resolve, 2 * resumeMs));
  gc();
  gc();
  process.send(process.memoryUsage().heapUsed);
});
process.on("disconnect", () => process.exit());
process.send(port);
