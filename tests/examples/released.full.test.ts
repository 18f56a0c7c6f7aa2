// The programs and commands of 0.1.0's manual, against today's build. Only their addresses are changed: each listens on
// a free port of this machine, and none reaches another.
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { connect, httpTarget, replay, stdioTarget } from "barewire/testing";
import { transformSync } from "esbuild";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { barewire, execute } from "../cli/support.ts";
import { startRedis } from "../guards/cluster.ts";
import { cli, root } from "../support/paths.ts";
import { startServing } from "../support/serving.ts";
import { startOpenMeteo, uses } from "./support.ts";

const stored = `${root}tests/released/0.1.0/programs`;
// Within this package, so that "barewire" is today's build.
mkdirSync(`${root}.cache`, { recursive: true });
const cwd = mkdtempSync(`${root}.cache/released-`);
cpSync(stored, cwd, { recursive: true });
const read = (name) => readFileSync(join(cwd, name), "utf8");
const write = (name, text) => writeFileSync(join(cwd, name), text, { mode: 0o755 });

const upstream = await startOpenMeteo();
const home = { HOME: cwd, XDG_CONFIG_HOME: cwd, XDG_STATE_HOME: cwd };
const env = {
  ...process.env,
  ...home,
  PATH: `${cwd}:${process.env.PATH}`,
  OPEN_METEO_URL: upstream.url,
  HSCODE_DB: "",
};
const shell = (line, options) => execute("sh", ["-c", line], { cwd, env, ...options });
let key;

/** Writes a block as JavaScript, with what its page leaves to the reader after it. */
function program(name, ending = "") {
  const source = read(`docs/${name}.ts`).replace(/host: "0\.0\.0\.0"|port: 8000/, "port: 0");
  write(`${name}.js`, transformSync(source, { loader: "ts" }).code + ending);
  return [process.execPath, `${name}.js`];
}

beforeAll(async () => {
  write("barewire", `#!/bin/sh\nexec "${process.execPath}" "${cli}" "$@"\n`);
  write("server.js", read(program("readme-1")[1]));
  write("shop.yaml", read("docs/sqlite-config-1.yaml"));
  const orders = `CREATE TABLE orders (id INTEGER PRIMARY KEY, customer TEXT, amount REAL, status TEXT);
    INSERT INTO orders VALUES (1, 'ann', 12.5, 'paid'), (2, 'bob', 30, 'paid');`;
  expect(await execute("sqlite3", ["shop.db", orders], { cwd })).toMatchObject({ status: 0 });
  key = (await shell("barewire key ann --keys keys.json --scope orders:read")).stdout.trim();
});
afterAll(() => {
  upstream.close();
  rmSync(cwd, { recursive: true });
});

const FORM = { confirm: true, city: "Lyon", nights: 3 };
const elicit = ({ requestedSchema }) => ({
  action: "accept",
  content: Object.fromEntries(Object.keys(requestedSchema.properties).map((name) => [name, FORM[name]])),
});

/** Makes each request in both eras, and looks for its text in the result. */
async function expectAnswers(target, ...requests) {
  for (const revision of ["modern", "legacy"]) {
    const client = await connect(target, { revision, elicit, timeoutMs: 30_000 });
    onTestFinished(() => client.close());
    for (const [method, params, text] of requests) {
      const result = await client.request(method, params);
      expect(result).not.toMatchObject({ isError: true });
      expect(JSON.stringify(result)).toContain(text);
    }
  }
}
const tool = (name, args, text) => ["tools/call", { name, arguments: args }, text];
const prompt = (name, args, text) => ["prompts/get", { name, arguments: args }, text];
const resource = (uri, text) => ["resources/read", { uri }, text];
const onStdio = (command, variables) => stdioTarget(command, { cwd, env: { ...env, ...variables } });

async function onHttp([command, ...args], variables) {
  const serving = await startServing(command, args, { cwd, env: { ...env, ...variables } });
  onTestFinished(() => serving.stop());
  return httpTarget(serving.url, { headers: { authorization: `Bearer ${key}` } });
}

test("every program type-checks", async () => {
  const tsc = await execute(process.execPath, [`${root}node_modules/typescript/bin/tsc`, "-p", stored]);
  expect(tsc).toMatchObject({ stdout: "", status: 0 });
});

describe("the manual's code", () => {
  const SERVE = '(await import("barewire/stdio")).serveStdio(server);';
  const HELLO = 'server.tool("hello", {}, () => "Hello!");';
  const demo = [
    tool("add", { a: 2, b: 3 }, '"5"'),
    resource("greeting://Ada", "Hello, Ada!"),
    prompt("report", { month: "May" }, "Analyse May."),
  ];
  const hello = tool("hello", {}, "Hello!");

  const ON_STDIO = [
    ["readme-1", "", demo],
    ["servers-1", "", demo],
    [
      "servers-2",
      `const server = createServer({ name: "a", version: "1" });
      server.tool("locate", { input: City }, ({ city }) => "Near " + city); ${SERVE}`,
      [tool("locate", { city: "Lyon" }, "Near Lyon")],
    ],
    ["servers-3", HELLO + SERVE, [hello]],
    [
      "servers-4",
      `${SERVE} process.stdin.on("end", process.exit);`,
      [tool("discount", {}, "10% off"), resource("clock://now", "Z")],
    ],
    ["servers-5", SERVE, [["visits/count", {}, '"count":1']]],
    ["asking-1", SERVE, [tool("delete_project", { name: "apollo" }, "Deleted.")]],
    ["asking-2", SERVE, [tool("book", {}, "Booked 3 nights in Lyon.")]],
    [
      "deployment-2",
      `globalThis.fetch = async () => new Response("12 euros"); ${SERVE}`,
      [tool("balance", {}, "12 euros")],
    ],
    [
      "deployment-3",
      `const server = (await import("barewire")).createServer({ name: "a", version: "1" });
      server.use(spans); ${HELLO + SERVE}`,
      [hello],
    ],
    ["sqlite-1", "", [tool("refunds", {}, "refunded")]],
    ["sqlite-2", SERVE, [tool("count_orders", {}, "2 orders")]],
  ];
  test.each(ON_STDIO)("%s", (name, ending, requests) => expectAnswers(onStdio(program(name, ending)), ...requests));

  const OTHERS = {
    async "asking-3"(name) {
      const capabilities = { extensions: { "io.modelcontextprotocol/tasks": {} } };
      const client = await connect(onStdio(program(name, SERVE)), { capabilities, timeoutMs: 30_000 });
      onTestFinished(() => client.close());
      const { result } = (await client.send("tools/call", { name: "yearly_report", arguments: {} })).message;
      expect(await client.request("tasks/get", { taskId: result.taskId })).toMatchObject({ status: "working" });
      await client.request("tasks/cancel", { taskId: result.taskId });
    },
    async "deployment-1"(name) {
      const target = await onHttp(program(name, 'console.error("Serving it at", serving.url);'));
      await expectAnswers(target, tool("my_orders", {}, "No orders for key:ann."));
      expect(read("audit.jsonl")).toContain('"name":"my_orders"');
    },
    async "deployment-4"(name) {
      const variables = { REDIS_URL: (await startRedis()).url, SECRET: "a secret of thirty-two characters" };
      const ending = `server.tool("hello", {}, () => store.set("a", "Hello!", 9000).then(() => store.get("a"))); ${SERVE}`;
      await expectAnswers(onStdio(program(name, ending), variables), hello);
    },
    "transports-1": async (name) =>
      expectAnswers(await onHttp(program(name, 'console.error("Serving it at", url);')), hello),
    async "transports-2"(name) {
      const [node, file] = program(name);
      expect(JSON.parse((await execute(node, [file], { cwd })).stdout)).toEqual({ jsonrpc: "2.0", id: 1, result: {} });
    },
    async "testing-1"(name) {
      mkdirSync(join(cwd, "vitest"));
      write("vitest/vitest.config.js", "export default { test: { testTimeout: 60_000 } };");
      write("vitest/demo.test.ts", read(`docs/${name}.ts`));
      write(
        "vitest/session.jsonl",
        `{"transcript":1}\n{"client":{"jsonrpc":"2.0","id":1,"method":"ping"}}\n{"server":{"jsonrpc":"2.0","id":1,"result":{}}}\n`,
      );
      const { stdout, status } = await shell(`cd vitest && "${root}node_modules/.bin/vitest" run --no-color`);
      expect([stdout, status]).toEqual([expect.stringContaining("3 passed"), 0]);
    },
  };
  test.each(Object.keys(OTHERS))("%s", (name) => OTHERS[name](name));

  test("no block is left out", () => {
    const run = [...ON_STDIO.map(([name]) => name), ...Object.keys(OTHERS)].map((name) => `${name}.ts`);
    expect(run.sort()).toEqual(readdirSync(`${stored}/docs`).filter((name) => name.endsWith(".ts")));
  });

  test("sqlite-config-1.yaml", () =>
    expectAnswers(
      onStdio([process.execPath, cli, "sqlite", "--config", "shop.yaml"]),
      tool("top_customers", { n: 1 }, '[["bob",30]]'),
      resource("orders://1", "12.5"),
      prompt("best_customers", {}, "a brief report"),
    ));

  test.each([
    ["sqlite-config-2.yaml", tool("list_tables", {}, "One row for each order.")],
    ["sqlite-config-3.yaml", tool("my_orders", {}, '[[1,12.5,"paid"]]')],
    ["deployment-1.yaml", tool("my_orders", {}, "[[1,12.5]]")],
  ])("%s, behind a key", async (name, request) => {
    write(name, `version: 1\ndatabase: ./shop.db\n${read(`docs/${name}`)}`);
    const flags = `--config ${name} --http --port 0 --keys keys.json --audit ${name}.jsonl`.split(" ");
    await expectAnswers(await onHttp([process.execPath, cli, "sqlite", ...flags]), request);
  });

  test("deployment-1.jsonc is a key file", async () => {
    const { sha256 } = JSON.parse(read("keys.json")).keys[0];
    write("keys.jsonc", read("docs/deployment-1.jsonc").replace("…", sha256).replace("2030", "2130"));
    const variables = { BAREWIRE_SECRET_FILE: "secret", BAREWIRE_REDIS_URL: (await startRedis()).url };
    write("secret", `${"ab".repeat(32)}\n`);
    const line = "run examples/hello/server.ts --http --port 0 --allow-host mcp.example.com --keys keys.jsonc";
    await expectAnswers(
      await onHttp([process.execPath, cli, ...line.split(" ")], variables),
      tool("add", { a: 1, b: 2 }, '"3"'),
    );
  });

  test("transcripts-1.jsonl and transcripts-2.jsonl replay", async () => {
    const ending = 'server.prompt("a", {}, () => "A"); server.prompt("report", {}, () => "B");';
    write(
      "paged.js",
      `import { createServer } from "barewire";
      const server = createServer({ name: "a", version: "1", pageSize: 1 }); ${ending} export default server;`,
    );
    const target = await onHttp([process.execPath, cli, "run", "paged.js", "--http", "--port", "0"]);
    await replay(join(cwd, "docs/transcripts-1.jsonl"), onStdio([process.execPath, cli, "run", "paged.js"]));
    await replay(join(cwd, "docs/transcripts-2.jsonl"), target);
  });
});

describe("the manual's commands", () => {
  const PING = `echo '{"jsonrpc":"2.0","id":1,"method":"ping"}' |`;
  test.each([
    ["barewire install claude-desktop -- barewire sqlite shop.db && cat Claude/*.json", "shop.db"],
    ["barewire check -- node server.js", "passed"],
    [`barewire check --call 'add={"a":1,"b":2}' --junit check.xml -- node server.js && cat check.xml`, "<testsuite"],
    [`${PING} barewire record session.jsonl -- node server.js`, '"result":{}'],
    ["barewire replay session.jsonl -- node server.js", "PASS"],
    [`${PING} barewire mock session.jsonl`, '"result":{}'],
    ["barewire explain session.jsonl --html page.html && cat page.html", "ping"],
    ["barewire explain 2026-07-28/tutorial-asking", "result: input_required"],
    ["barewire explain", "tutorial-first-line"],
    ["barewire call run_query sql='SELECT sum(amount) FROM orders' -- barewire sqlite shop.db", "42.5"],
    ["cd template && barewire call -- barewire run src/server.ts", "convert"],
    [
      "cd template && barewire call convert value=5 from=km to=mi -- barewire run src/server.ts",
      "value: 3.10685596119\nunit: mi",
    ],
    ["cd template && barewire check -- barewire run src/server.ts", "passed"],
    ["cd template && barewire install claude-desktop --print -- barewire run src/server.ts", "src/server.ts"],
    ["cd template && node --import jiti/register --test test/server.ts", "pass 3"],
    [`cd "${root}" && node dist/cli.js call add a=1 b=2 -- npm run -s example hello`, "3"],
  ])("%s", async (line, text) => {
    const { status, stdout, stderr } = await shell(line);
    expect({ status, stdout }, stderr).toEqual({ status: 0, stdout: expect.stringContaining(text) });
  });

  test("check, on a URL and with a header", async () => {
    const args = [cli, ..."sqlite --demo --ws --port 0 --keys keys.json".split(" ")];
    const { url, stop } = await startServing(process.execPath, args, { cwd, env });
    onTestFinished(() => stop());
    for (const each of [url, url.replace("http", "ws")]) {
      const line = `TOKEN=${key} barewire check --url ${each} --header 'Authorization: Bearer $TOKEN'`;
      expect(await shell(line)).toMatchObject({ status: 0, stdout: expect.stringContaining("passed") });
    }
  });
});

describe("the examples", () => {
  const command = (name) => [process.execPath, cli, "run", `examples/${name}/server.ts`];

  test.each(Object.keys(uses))("%s keeps to its recorded session", async (name) => {
    const file = `examples/${name}/session.jsonl`;
    // The database server has gained `show_chart`, and so it advertises Apps.
    const upgraded = read(file).replace('"completions":{}', '$&,"extensions":{"io.modelcontextprotocol/ui":{}}');
    if (name === "shop") write(file, upgraded);
    await replay(join(cwd, file), onStdio(command(name)), { timeoutMs: 30_000 });
  });

  test("everything passes check", async () => {
    const calls = ["test_simple_text", "test_tool_with_progress", "test_image_content"].flatMap((name) => [
      "--call",
      name,
    ]);
    const { status, stdout } = await barewire(["check", ...calls, "--", ...command("everything")], { cwd, env });
    expect(status, stdout).toBe(0);
  });
});
