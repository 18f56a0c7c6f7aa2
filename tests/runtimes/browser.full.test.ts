// The fixture corpus in a Web Worker in Chromium.
import { execFileSync } from "node:child_process";
import { createRequire } from "node:module";
import { connect } from "barewire/testing";
import { afterAll, beforeAll, expect, test } from "vitest";
import { root } from "../support/paths.ts";
import { testCorpus } from "./corpus.ts";
import { bundle, examples, stageExamples } from "./hosts.ts";

const { chromium } = createRequire(`${root}tests/outside/`)("playwright-core");
const { folder, remove } = stageExamples();
const scripts = {
  "/example.js": await bundle(`${examples}web-worker.js`),
  "/fixtures.js": await bundle(`${folder}web-worker.js`),
};
remove();
let browser;
let page;
let toClient;

beforeAll(async () => {
  const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  browser = await chromium.launch({ executablePath });
  page = await browser.newPage();
  // Nothing listens there: every request is answered here. It is a secure context, so it has Web Crypto.
  await page.context().route("**/*", (route) => {
    const body = scripts[new URL(route.request().url()).pathname];
    return route.fulfill(body ? { body, contentType: "text/javascript" } : { body: "", contentType: "text/html" });
  });
  await page.exposeFunction("toClient", (text) => toClient(text));
  await page.goto("http://localhost/");
});
afterAll(() => browser?.close());

const inWorker = (script) => ({
  async connect(send) {
    let drained;
    toClient = (text) => (text === null ? drained() : send(text));
    await page.evaluate((url) => {
      globalThis.worker = new Worker(url, { type: "module" });
      worker.onmessage = ({ data }) => globalThis.toClient(data);
    }, script);
    let sent = Promise.resolve();
    const inOrder = (action, argument) => {
      sent = sent.then(() => page.evaluate(action, argument));
      return sent;
    };
    return {
      receive: (text) => inOrder((data) => worker.postMessage(data), text),
      drain: () =>
        new Promise((resolve) => {
          drained = resolve;
          inOrder(() => worker.postMessage(null));
        }),
      close: () => inOrder(() => worker.terminate()),
    };
  },
});

testCorpus("memory", () => inWorker("/fixtures.js"));

test("the example adds", async () => {
  const client = await connect(inWorker("/example.js"));
  const { content } = await client.request("tools/call", { name: "add", arguments: { a: 2, b: 40 } });
  expect(content).toEqual([{ type: "text", text: "42" }]);
  await client.close();
});
