// What both lines of the official SDK do in the same way.
import { setup, structured, text, tools } from "./tools.mjs";

export const f = setup.features && (await import("./features.mjs"));

export function register(server, ResourceTemplate) {
  for (const { name, description, input, run } of tools) {
    server.registerTool(name, { description, inputSchema: input }, (args) => text(run(args)));
  }
  if (!f) return;
  server.registerTool("add_later", { inputSchema: f.Numbers }, async (args) => text(await f.addLater(args)));
  server.registerTool("orders", { inputSchema: f.Size, outputSchema: f.Orders }, (args) => structured(f.orders(args)));
  server.registerResource("watched", f.WATCHED, {}, (uri) => f.contents(uri, "Watched."));
  for (const template of f.templates) {
    server.registerResource(template, new ResourceTemplate(template, { list: undefined }), {}, (uri, { item }) =>
      f.contents(uri, item),
    );
  }
}

export async function count(total, progressToken, notify) {
  for (let progress = 1; progress <= total; progress++) {
    await notify({ method: "notifications/progress", params: { progressToken, progress, total } });
  }
  return text("Counted.");
}

/** One session that lasts, with JSON replies where nothing is streamed: faster than a new server for each request. */
export async function serveSession(server, Transport) {
  const transport = new Transport({
    sessionIdGenerator: () => crypto.randomUUID(),
    enableJsonResponse: !setup.streams,
  });
  await server.connect(transport);
  (await import("./listen.mjs")).listenWithFetch((request) => transport.handleRequest(request));
}
