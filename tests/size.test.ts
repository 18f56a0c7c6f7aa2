import { gzipSync } from "node:zlib";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { root } from "./support/paths.ts";

test.each([
  ["barewire/tiny", "barewire/tiny", 13_000],
  // The aim is 25,000 (docs/performance.md has the gap). This holds the bundle where it is: lower it as it shrinks.
  ["barewire", "barewire/http", 27_850],
])("a one-tool fetch handler from %s imports nothing, serves a call, and stays small", async (core, http, budget) => {
  const contents = `
    import { createServer } from "${core}";
    import { createFetchHandler } from "${http}";
    const server = createServer({ name: "demo", version: "1.0.0" });
    server.tool("hello", {}, () => "Hello!");
    export default { fetch: createFetchHandler(server) };`;
  // For the browser platform, an import of Node's fails the build.
  const options = { bundle: true, minify: true, format: "esm", platform: "browser", write: false, logLevel: "error" };
  const [bundle] = (await build({ stdin: { contents, resolveDir: root }, ...options })).outputFiles;
  expect(gzipSync(bundle.contents, { level: 9 }).length).toBeLessThanOrEqual(budget);

  const worker = (await import(`data:text/javascript;base64,${Buffer.from(bundle.contents).toString("base64")}`))
    .default;
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "hello" } });
  const headers = { "content-type": "application/json" };
  const response = await worker.fetch(new Request("http://localhost/mcp", { method: "POST", headers, body }));
  expect((await response.json()).result.content).toEqual([{ type: "text", text: "Hello!" }]);
});
