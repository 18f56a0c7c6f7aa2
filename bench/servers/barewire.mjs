// barewire, with default settings.
import { createServer } from "barewire";
import { info, setup, tools } from "./tools.mjs";

const server = createServer(info);
for (const { name, description, input, run } of tools) server.tool(name, { description, input }, run);

if (setup.features) {
  const f = await import("./features.mjs");
  server.tool("add_later", { input: f.Numbers }, f.addLater);
  server.tool("orders", { input: f.Size, output: f.Orders }, f.orders);
  server.tool("count", { input: f.Size }, ({ size }, { progress }) => {
    for (let step = 1; step <= size; step++) progress(step, size);
    return "Counted.";
  });
  server.tool("touch", {}, () => {
    server.resourceUpdated(f.WATCHED);
    return "Touched.";
  });
  server.prompt("report", { input: f.Month }, f.report);
  server.resource(f.WATCHED, { subscribe: true }, () => "Watched.");
  for (const template of f.templates) server.resource(template, { mimeType: "text/plain" }, ({ item }) => item);
  if (setup.features === "questions") {
    const ask = (_, client) => client.form("name", f.QUESTION, f.Name);
    server.tool("ask", { ask }, (_, { answer }) => answer.name);
  }
  if (setup.features === "tasks") {
    const tasks = (await import("barewire/tasks")).enableTasks(server);
    server.tool("job", { input: f.Numbers }, (args, context) => tasks.start(context).then(() => f.addLater(args)));
  }
}

if (setup.skills) await (await import("./extras.mjs")).addExtras(server);

if (setup.transport === "stdio") (await import("barewire/stdio")).serveStdio(server);
else if (setup.transport === "fetch") {
  const { createFetchHandler } = await import("barewire/http");
  (await import("./listen.mjs")).listenWithFetch(createFetchHandler(server));
} else {
  const { serveHttp } = await import("barewire/node");
  console.log((await serveHttp(server, { port: 0, websocket: setup.transport === "ws" })).port);
}
