import { spawn } from "node:child_process";
import { once } from "node:events";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { readArguments } from "../../src/cli/call/arguments.ts";
import { showResource, showToolResult } from "../../src/cli/call/results.ts";
import { Status } from "../../src/cli/call/status.ts";
import { choicesOf } from "../../src/client/schemas.ts";
import { cli, root } from "../support/paths.ts";
import { startServing } from "../support/serving.ts";
import { barewire } from "./support.ts";

const target = ["--", process.execPath, `${root}tests/cli/call-server.mjs`];
const call = (words, options) => barewire(["call", ...words.split(" ").filter(Boolean), ...target], options);

describe.concurrent("the command", () => {
  test("lists everything as it would be typed", async () => {
    const { stdout } = await call("");
    expect(stdout).toContain("Tools\n  echo code=STRING [count=INTEGER] [tags=ARRAY]\n      Gives it back.\n");
    expect(stdout).toContain("Resource templates\n  note://{id}\n\nPrompts\n  echo year=STRING\n");
  });

  test.each([
    ["echo code=007 count=2 tags=1 tags=2.5", 0, '{"code":"007","count":2,"tags":[1,2.5]}\n', ""],
    ["echo year=2025 --prompt", 0, "user: Review 2025.\n", ""],
    ["prompts", 0, "Prompts\n  echo year=STRING\n", ""],
    ["note://1 --revision 2024-11-05", 0, "First note\n", ""],
    ["note://2", 1, "", "Error -32602: Resource not found: note://2\n"],
    ["fail", 1, "", "It failed.\n"],
    ["ecoh", 2, "", "barewire: The server has no tool or prompt named ecoh. Did you mean echo?\n"],
    ["echo cod=1", 2, "", "barewire: There is no argument cod. Did you mean code?\n"],
    [
      "escape",
      0,
      "\\u001b[31mred\\u009b\n",
      "[info] \\u001b]0;title\\u0007\n[############------------] 50% \\u001b[2Jhalf\n",
    ],
  ])("%s", async (words, status, stdout, stderr) => {
    expect(await call(words)).toEqual({ status, stdout, stderr });
  });

  test("--json keeps stdout exact and parseable, and --wire goes to stderr", async () => {
    const { stdout, stderr } = await call("escape --json --wire");
    expect(JSON.parse(stdout).content).toEqual([{ type: "text", text: "\x1b[31mred\x9b" }]);
    expect(stderr).toMatch(/^→ .*"tools\/call"[\s\S]*^← .*"result"/m);
    expect(JSON.parse((await call("note://2 --json")).stdout).error.code).toBe(-32602);
  });

  test.each(["modern", "legacy"])("questions are answered from stdin: %s", async (era) => {
    const { stdout, stderr } = await call(`book --revision ${era}`, { input: "Lima\r\n3\r\n\r\ny\r\n" });
    expect(stdout).toBe('{"city":"Lima","nights":3}\n');
    expect(stderr).toContain("The server asks: Where to?\ncity (Oslo, Lima): \nnights (integer): \nnote (optional): ");
  });

  test.each([
    ["Lima\n3\n\nn\n", 1],
    ["Lima\n3\n\n", 1],
    ["Rome\n3\n\ny\n", 2],
  ])("the answers %j do not run the tool", async (input, status) => {
    expect(await call("book", { input })).toMatchObject({ status, stdout: "" });
  });

  test("Ctrl-C cancels the call", async () => {
    const child = spawn(process.execPath, [cli, "call", "wait", ...target]);
    let stderr = "";
    child.stderr.on("data", (chunk) => {
      stderr += chunk;
      if (String(chunk).includes("waiting")) child.kill("SIGINT");
    });
    expect((await once(child, "close"))[0]).toBe(130);
    expect(stderr).toContain("The tool saw the cancellation.");
  });

  test("a server that cannot start is quoted once", async () => {
    const failing = ["--", process.execPath, "-e", "console.error('No key'); process.exit(3)"];
    const { status, stderr } = await barewire(["call", ...failing]);
    expect(status).toBe(2);
    expect(stderr).toMatch(/^barewire: [^\n]*exited with status 3: No key\.?\n$/);
  });

  test("reaches HTTP and WebSocket", async () => {
    const serving = await startServing(process.execPath, [cli, "run", `${root}examples/hello/server.ts`, "--ws"]);
    for (const url of [serving.url, serving.url.replace("http", "ws")])
      expect((await barewire(["call", "add", "a=1", "b=-2.5", "--url", url])).stdout).toBe("-1.5\n");
    await serving.stop();
  });
});

describe("arguments", () => {
  const $defs = { loop: { anyOf: [{ $ref: "#/$defs/loop" }, { type: "integer" }] } };
  const read = (schema, text) => readArguments([`x=${text}`], { properties: { x: schema }, $defs }).x;

  test.each([
    [{ type: "string" }, "true", "true"],
    [{ type: "string" }, "", ""],
    [{ type: "string" }, '"a=b"', '"a=b"'],
    [{ type: "number" }, ".5", 0.5],
    [{ type: "number" }, "6e23", 6e23],
    [{ type: "boolean" }, "False", false],
    [{ type: ["string", "number"] }, "007", "007"],
    [{ type: ["string", "number"] }, "7", 7],
    [{ type: ["string", "integer"] }, "9007199254740992", "9007199254740992"],
    [{ anyOf: [{ type: "integer" }, { type: "null" }] }, "null", null],
    [{ enum: ["1", "2"] }, "1", "1"],
    [{ enum: [1, 2] }, "1", 1],
    [{ $ref: "#/$defs/loop" }, "4", 4],
    [{ type: "array", items: { type: "string" } }, "1,2", ["1,2"]],
    [{ type: "array" }, '[1,"a"]', [1, "a"]],
    [{ type: "object" }, '{"a":1}', { a: 1 }],
    [{}, "no", "no"],
  ])("%j reads %j", (schema, text, value) => {
    expect(read(schema, text)).toEqual(value);
  });

  test.each([
    [{ type: "number" }, "", "takes a number"],
    [{ type: "number" }, "1,5", "takes a number"],
    [{ type: "number" }, "1e999", "too large"],
    [{ type: "integer" }, "1.5", "whole number"],
    [{ type: "integer" }, "9007199254740993", "too large"],
    [{ type: "object" }, '{"id":9007199254740993}', "too large"],
    [{ type: "array" }, "[1,", "JSON array"],
  ])("%j refuses %j", (schema, text, message) => {
    expect(() => read(schema, text)).toThrow(message);
  });

  test("a choice keeps its title, as a const or as an enum of one value", () => {
    const anyOf = [
      { const: "s", title: "Small" },
      { enum: ["l"], title: "Large" },
    ];
    expect(choicesOf({ anyOf }, {}).map(({ title }) => title)).toEqual(["Small", "Large"]);
  });

  test("a name given twice, or with no value, is refused", () => {
    expect(() => readArguments(["x=1", "x=2"], {})).toThrow("twice");
    expect(() => readArguments(["x"], {})).toThrow("name=value");
  });

  test("any text reaches a string unchanged", () => {
    const property = fc.property(fc.oneof(fc.string({ unit: "binary" }), fc.json()), (text) => {
      expect(read({ type: "string" }, text)).toBe(text);
    });
    fc.assert(property, { seed: 1 });
  });
});

describe("display", () => {
  test("rows line up, with Chinese two columns wide and each row on one line", () => {
    const rows = [
      ["张伟", 5],
      ["a\nb", null],
      ["Chloe\u0301", 120.5],
    ];
    const structuredContent = { columns: ["name", "sum"], rows, truncated: true };
    const content = [JSON.stringify(structuredContent), "There are more."].map((text) => ({ type: "text", text }));
    expect(showToolResult({ structuredContent, content }).split("\n")).toEqual([
      "name     sum",
      "-----  -----",
      "张伟       5",
      "a\\nb    null",
      "Chloe\u0301  120.5",
      "(3 rows)",
      "truncated: true",
      "There are more.",
    ]);
  });

  test("a warning that is both data and text is shown once", () => {
    const warnings = ["created_at has a time of day in it."];
    const content = [{ type: "text", text: `Warning: ${warnings[0]}` }];
    expect(showToolResult({ structuredContent: { warnings, words: ["time"] }, content })).toBe(
      `words:\n  - time\n${content[0].text}`,
    );
  });

  test("rows that the text has bare, and the data has wrapped, are shown once", () => {
    const entities = [{ name: "tea" }];
    const content = [{ type: "text", text: JSON.stringify(entities) }];
    expect(showToolResult({ structuredContent: { entities }, content }).match(/tea/g)).toHaveLength(1);
  });

  test("a long number is never rounded, and bytes are not printed", () => {
    const text = '[{"id":12345678901234567890}]';
    expect(showResource({ contents: [{ text }, { blob: "AAAA", mimeType: "image/png" }] })).toBe(
      `${text}\n[image/png, 3 bytes; --json has them]`,
    );
  });

  test("on a terminal, the bar is redrawn in place, below any note, and fits the width", () => {
    let screen = "";
    const write = (text) => {
      screen += text;
    };
    const status = new Status({ isTTY: true, columns: 36, write });
    status.progress({ progress: 1, total: 4, message: "进度进度" });
    status.note("note\n");
    status.clear();
    const bar = "[######------------------] 25% 进度";
    expect(screen.split("\r\x1b[K")).toEqual([bar, `note\n${bar}`, ""]);
  });
});

test("text on a server's stdout is shown, as a reply may be lost in it", async () => {
  const noisy = ["--", process.execPath, "--import", 'data:text/javascript,console.log("Starting")', target[2]];
  expect(await barewire(["call", "note://1", ...noisy])).toMatchObject({
    status: 0,
    stderr: "The server wrote this on stdout, which is only for messages: Starting\n",
  });
});

test("a result's long integers keep their digits", async () => {
  const result = '{"content":[],"structuredContent":{"id":9007199254740993,"n":[1.5]}}';
  const script = `require("readline").createInterface(process.stdin).on("line", (line) => {
    const { id, method } = JSON.parse(line);
    const result = {
      initialize: '{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"a","version":"1"}}',
      "tools/list": '{"tools":[{"name":"find","inputSchema":{"type":"object"}}]}',
      "tools/call": '${result}',
    }[method];
    if (result) console.log('{"jsonrpc":"2.0","id":' + id + ',"result":' + result + "}");
  })`;
  const words = ["find", "--revision", "legacy", "--", process.execPath, "-e", script];
  expect((await barewire(["call", ...words])).stdout).toBe("id: 9007199254740993\nn: [1.5]\n");
  expect((await barewire(["call", "--json", ...words])).stdout).toBe(`${result}\n`);
});
