import { z } from "zod";

export const text = (value) => ({ content: [{ type: "text", text: value }] });

export const question = {
  message: "What is your name?",
  requestedSchema: { type: "object", properties: { name: { type: "string" } }, required: ["name"] },
};

/** What both lines of the official SDK register in the same way. */
export function register(server, { ResourceTemplate, completable }) {
  server.registerTool(
    "add",
    {
      description: "Add two numbers.",
      inputSchema: z.object({ a: z.number(), b: z.number() }),
      outputSchema: z.object({ sum: z.number() }),
    },
    ({ a, b }) => ({ ...text(JSON.stringify({ sum: a + b })), structuredContent: { sum: a + b } }),
  );
  server.registerResource("readme", "note://readme", { mimeType: "text/plain" }, (uri) => ({
    contents: [{ uri: uri.href, mimeType: "text/plain", text: "Read me." }],
  }));
  server.registerResource(
    "greeting",
    new ResourceTemplate("greeting://{name}", { list: undefined }),
    {},
    (uri, { name }) => ({
      contents: [{ uri: uri.href, text: `Hello, ${name}!` }],
    }),
  );
  const month = completable(z.string(), (typed) => ["March", "May"].filter((name) => name.startsWith(typed)));
  return {
    month,
    report: ({ month }) => ({ messages: [{ role: "user", content: { type: "text", text: `Analyse ${month}.` } }] }),
  };
}

/** Reports three steps of progress, if the caller asked for them. */
export async function count(progressToken, notify) {
  for (const progress of progressToken === undefined ? [] : [1, 2, 3]) {
    await notify({ method: "notifications/progress", params: { progressToken, progress, total: 3 } });
  }
  return text("Counted to 3.");
}
