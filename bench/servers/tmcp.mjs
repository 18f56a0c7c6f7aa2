// tmcp, which speaks both eras.
import { ZodJsonSchemaAdapter } from "@tmcp/adapter-zod";
import { McpServer } from "tmcp";
import { info, setup, structured, text, tools } from "./tools.mjs";

const server = new McpServer(info, {
  adapter: new ZodJsonSchemaAdapter(),
  capabilities: { tools: {}, ...(setup.features && { prompts: {}, resources: { subscribe: true } }) },
});
for (const { name, description, input, run } of tools) {
  server.tool({ name, description, schema: input }, (args) => text(run(args)));
}

if (setup.features) {
  const f = await import("./features.mjs");
  server.tool({ name: "add_later", schema: f.Numbers }, async (args) => text(await f.addLater(args)));
  server.tool({ name: "orders", schema: f.Size, outputSchema: f.Orders }, (args) => structured(f.orders(args)));
  server.tool({ name: "count", schema: f.Size }, ({ size }) => {
    for (let step = 1; step <= size; step++) server.progress(step, size);
    return text("Counted.");
  });
  server.tool({ name: "ask", replayable: true }, async () =>
    text((await server.elicitation(f.QUESTION, f.Name, { key: "name" })).content.name),
  );
  server.tool({ name: "touch" }, () => {
    server.changed("resource", f.WATCHED);
    return text("Touched.");
  });
  server.prompt({ name: "report", schema: f.Month }, f.report);
  server.resource({ name: "watched", uri: f.WATCHED }, (uri) => f.contents(uri, "Watched."));
  for (const uri of f.templates) server.template({ name: uri, uri }, (read, { item }) => f.contents(read, item));
}

if (setup.transport === "stdio") new (await import("@tmcp/transport-stdio")).StdioTransport(server).listen();
else {
  const transport = new (await import("@tmcp/transport-http")).HttpTransport(server, { path: "/mcp" });
  (await import("./listen.mjs")).listenWithFetch((request) => transport.respond(request));
}
