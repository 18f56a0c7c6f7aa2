// How small a one-tool server is: bundled for the browser platform, and running in QuickJS.
import { createRequire } from "node:module";
import { gzipSync } from "node:zlib";
import { atMost } from "../goals.mjs";
import { serversOf } from "../load/builds.mjs";
import { RUNTIMES } from "../load/hosts.mjs";
import { expect, repeated } from "../measures.mjs";

const info = `{ name: "demo", version: "1.0.0" }`;
const hello = `() => ({ content: [{ type: "text", text: "Hello!" }] })`;
const PEERS = {
  sdk1: `import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
    import { WebStandardStreamableHTTPServerTransport as Transport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
    export default { async fetch(request) {
      const server = new McpServer(${info}); server.registerTool("hello", {}, ${hello});
      const transport = new Transport(); await server.connect(transport); return transport.handleRequest(request);
    } };`,
  sdk2: `import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
    export default createMcpHandler(() => {
      const server = new McpServer(${info}); server.registerTool("hello", {}, ${hello}); return server;
    });`,
  tmcp: `import { McpServer } from "tmcp"; import { HttpTransport } from "@tmcp/transport-http";
    const server = new McpServer(${info}, { capabilities: { tools: {} } }); server.tool({ name: "hello" }, ${hello});
    const transport = new HttpTransport(server); export default { fetch: (request) => transport.respond(request) };`,
  "mcp-lite": `import { McpServer, StreamableHttpTransport } from "mcp-lite";
    const server = new McpServer(${info}); server.tool("hello", { handler: ${hello} });
    export default { fetch: new StreamableHttpTransport().bind(server) };`,
};

async function bundle(server, source, format) {
  const { outputFiles } = await (await import("esbuild")).build({
    stdin: { contents: source, resolveDir: serversOf(server) },
    bundle: true,
    minify: true,
    format,
    platform: "browser",
    // tmcp imports node:async_hooks, which is left out of its count.
    external: server === "tmcp" ? ["node:*"] : [],
    write: false,
    logLevel: "error",
  });
  return outputFiles[0].text;
}

const gzippedSize = (entry) => async (server) => {
  const http = entry === "barewire" ? "barewire/http" : entry;
  const ours = `import { createServer } from "${entry}"; import { createFetchHandler } from "${http}";
    const server = createServer(${info}); server.tool("hello", {}, ${hello});
    export default { fetch: createFetchHandler(server) };`;
  return [gzipSync(await bundle(server, PEERS[server] ?? ours, "esm"), { level: 9 }).length];
};

const SESSION = [
  {
    id: 1,
    method: "initialize",
    params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "bench", version: "1" } },
  },
  { method: "notifications/initialized" },
  { id: 2, method: "tools/call", params: { name: "hello", arguments: {} } },
].map((message) => JSON.stringify({ jsonrpc: "2.0", ...message }));

/** What the engine counts as in use, above an empty context, once the server has answered a call. */
const quickJsMemory = (entry) => async (server) => {
  const source = `import { createServer } from "${entry}";
    const server = createServer(${info}); server.tool("hello", {}, ${hello});
    globalThis.connection = server.connect((text) => { globalThis.reply = text; });`;
  const runtime = (await createRequire(`${RUNTIMES}/`)("quickjs-emscripten").getQuickJS()).newRuntime();
  const vm = runtime.newContext();
  const run = (code) => vm.unwrapResult(vm.evalCode(code)).consume(vm.dump);
  const used = () => Number(/memory used\s+\d+\s+(\d+)/.exec(runtime.dumpMemoryUsage())[1]);
  const empty = used();
  run(await bundle(server, source, "iife"));
  for (const message of SESSION) run(`connection.receive(${JSON.stringify(message)})`);
  runtime.executePendingJobs();
  expect(JSON.parse(run("reply")).result.content[0].text, "Hello!");
  const kilobytes = (used() - empty) / 1000;
  vm.dispose();
  runtime.dispose();
  return [kilobytes];
};

const BUNDLE = { title: "One-tool fetch handler, minified and gzipped", unit: "bytes", take: gzippedSize };
const QUICKJS = { title: "One-tool server in QuickJS, above the empty engine", unit: "kB", take: quickJsMemory };

const row = (name, entry, { title, unit, take }, most, peers = []) => ({
  name,
  title: `${title}, \`${entry}\``,
  servers: ["barewire", ...peers],
  ...repeated(unit, take(entry)),
  rounds: 1,
  isNew: entry !== "barewire",
  goal: most && atMost(most),
});

export const size = [
  row("bundle-tiny", "barewire/tiny", BUNDLE, 13_000, Object.keys(PEERS)),
  row("bundle", "barewire", BUNDLE, 25_000),
  row("quickjs-tiny", "barewire/tiny", QUICKJS, 105),
  row("quickjs", "barewire", QUICKJS),
];
