import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { parse } from "jsonc-parser";
import { afterEach, describe, expect, test, vi } from "vitest";
import { clients } from "../../src/cli/install/clients.ts";
import { json } from "../../src/cli/install/json.ts";
import { launchOf, nameOf } from "../../src/cli/install/launch.ts";
import { addEntry } from "../../src/cli/install/settings.ts";
import { toml } from "../../src/cli/install/toml.ts";
import { connectOfficial } from "../support/clients.ts";
import { cli, root } from "../support/paths.ts";
import { barewire, folderWith } from "./support.ts";

const node = process.execPath;
const read = (file) => readFileSync(file, "utf8");
/** Nothing of the real user's environment, so that no real settings can be reached. */
const install = (home, args, cwd = home) =>
  barewire(["install", ...args], { cwd, env: { HOME: home, USERPROFILE: home, PATH: process.env.PATH } });

describe("the command", () => {
  const hello = ["--", "barewire", "run", "examples/hello/server.ts"];
  const launch = { command: node, args: [cli, "run", `${root}examples/hello/server.ts`] };

  test.runIf(process.platform === "linux").each([
    ["claude-desktop", ".config/Claude/claude_desktop_config.json", { mcpServers: { hello: launch } }],
    ["claude-code", ".claude.json", { mcpServers: { hello: { type: "stdio", ...launch } } }],
    ["Cursor", ".cursor/mcp.json", { mcpServers: { hello: { type: "stdio", ...launch } } }],
    ["vs-code", ".config/Code/User/mcp.json", { servers: { hello: { type: "stdio", ...launch } } }],
    ["copilot", ".copilot/mcp-config.json", { mcpServers: { hello: { type: "stdio", tools: ["*"], ...launch } } }],
    ["gemini-cli", ".gemini/settings.json", { mcpServers: { hello: launch } }],
    ["codex", ".codex/config.toml", { mcp_servers: { hello: launch } }],
  ])("%s gets a new, private %s", async (client, file, settings) => {
    const home = folderWith();
    expect(await install(home, [client, ...hello], root)).toMatchObject({ status: 0, stderr: "" });
    expect((client === "codex" ? toml.parse : JSON.parse)(read(join(home, file)))).toEqual(settings);
    expect(statSync(join(home, file)).mode & 0o777).toBe(0o600);
  });

  const url = "https://mcp.example.com/mcp?key=1";
  const headers = { authorization: "Bearer s3cret" };

  test.each([
    ["claude-code", { mcpServers: { example: { type: "http", url, headers } } }],
    ["cursor", { mcpServers: { example: { url, headers } } }],
    ["vscode", { servers: { example: { type: "http", url, headers } } }],
    ["copilot", { mcpServers: { example: { type: "http", url, headers, tools: ["*"] } } }],
    ["gemini", { mcpServers: { example: { type: "http", url, headers } } }],
    ["codex", { mcp_servers: { example: { url, http_headers: headers } } }],
  ])("%s has its own form for a remote server", (client, settings) => {
    const { section, remote } = clients[client];
    expect({ [section]: { example: remote({ url, headers }) } }).toEqual(settings);
  });

  test("a remote server's credentials are written, and not shown", async () => {
    const cwd = folderWith();
    const args = ["install", "codex", "--file", "f", "--url", url, "--header", "Authorization: Bearer $TOKEN"];
    const { stdout, stderr } = await barewire(args, { cwd, env: { HOME: cwd, TOKEN: "s3cret" } });
    expect(toml.parse(read(join(cwd, "f")))).toEqual({ mcp_servers: { example: { url, http_headers: headers } } });
    expect(stdout + stderr).not.toMatch(/s3cret|key=1/);
    expect(stdout).toContain("holds the value of each variable");
  });

  test.skipIf(process.platform === "win32")(
    "commands that run at once keep each other's entries, and hide them",
    async () => {
      const home = folderWith({ "f.json": JSON.stringify({ history: Array(20_000).fill("x") }) });
      const names = ["a", "b", "c"];
      const flags = ["cursor", "--file", "f.json", "--env", "KEY=s3cret"];
      const outputs = await Promise.all(names.map((name) => install(home, [...flags, "--name", name, "--", "node"])));
      expect(Object.keys(JSON.parse(read(join(home, "f.json"))).mcpServers).sort()).toEqual(names);
      expect(statSync(join(home, "f.json")).mode & 0o777).toBe(0o600);
      expect(outputs.filter(({ stdout }) => stdout.includes("Only you can read"))).toHaveLength(1);
      expect(readdirSync(home).sort()).toEqual(["f.json", "f.json.bak", "f.json.bak2", "f.json.bak3"]);
    },
  );

  test("Gemini CLI reads comments, but not a trailing comma", async () => {
    const home = folderWith({ ".gemini/settings.json": '{ /* mine */ "ui": {}, }' });
    const { stderr } = await install(home, ["gemini", "--url", url]);
    expect(stderr).toContain("The file has trailing commas, which gemini cannot read");
  });

  test("--print writes nothing, and its entry works from another folder with no PATH", async () => {
    const home = folderWith();
    const { stdout } = await install(home, ["claude-desktop", "--print", ...hello], root);
    expect(readdirSync(home)).toEqual([]);
    const target = { ...JSON.parse(stdout).mcpServers.hello, cwd: home, env: { PATH: "" } };
    const client = await connectOfficial("sdk 1.x", target);
    expect((await client.callTool({ name: "add", arguments: { a: 1, b: 2 } })).content[0].text).toBe("3");
    await client.close();
  });

  test("--file, --name and --env, and a warning for comments that the client cannot read", async () => {
    const home = folderWith({ ".mcp.json": "// ours\n{}", "s.js": "", "shop.db": "" });
    const flags = [
      "--file",
      ".mcp.json",
      "--name",
      "x",
      "--env",
      "DB=shop.db",
      "--env",
      "LOG=~/log",
      "--env",
      "KEY=a=b",
      "--env",
      "HOME",
    ];
    const { stderr } = await install(home, ["claude-code", ...flags, "--", "node", "s.js"]);
    expect(parse(read(join(home, ".mcp.json"))).mcpServers.x.env).toEqual({
      DB: join(home, "shop.db"),
      LOG: join(home, "log"),
      KEY: "a=b",
      HOME: home,
    });
    expect(stderr).toContain("claude-code cannot read");
  });

  test.each([
    [["cursr", "--", "node"], "Did you mean cursor?"],
    [["cursor", "node", "s.js"], "after --"],
    [["cursor", "--", "no-such-program"], "Cannot find the command no-such-program"],
    [["cursor", "--", "barewire", "sqlite", "shp.db"], "shp.db"],
    [["cursor", "--", "barewire", "sqlite", "--demo", "--http"], "Leave out --http"],
    [["claude-desktop", "--url", url], "under Connectors"],
    [["cursor", "--url", url, "--", "node"], "either --url"],
    [["cursor", "--url", url, "--env", "A=1"], "--env is for a command"],
    [["cursor", "--url", "ws://localhost/mcp"], "http:// or https://"],
    [["cursor", "--url", "https://a:b@example.com"], "Use --header"],
    [["cursor", "--name", "__proto__", "--", "node"], "--name takes"],
  ])("%j is refused, and writes nothing", async (args, message) => {
    const home = folderWith();
    expect(await install(home, args)).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
    expect(readdirSync(home)).toEqual([]);
  });
});

describe("places", () => {
  const real = process.platform;
  afterEach(() => {
    Object.defineProperty(process, "platform", { value: real });
    vi.unstubAllEnvs();
  });
  const packaged = "AppData/Local/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude";
  const name = "claude_desktop_config.json";
  const roaming = `AppData/Roaming/Claude/${name}`;

  test.each([
    ["darwin", "claude-desktop", {}, {}, `Library/Application Support/Claude/${name}`],
    ["darwin", "vscode", {}, {}, "Library/Application Support/Code/User/mcp.json"],
    ["win32", "claude-desktop", {}, {}, roaming],
    ["win32", "claude-desktop", {}, { [`${packaged}/config.json`]: "" }, `${packaged}/${name}`],
    ["win32", "claude-desktop", {}, { [`${packaged}/${name}`]: "", [roaming]: "" }, `${packaged}/${name}`],
    ["win32", "claude-desktop", {}, { [`${packaged}/config.json`]: "", [roaming]: "" }, roaming],
    ["win32", "vscode", { APPDATA: "moved" }, {}, "moved/Code/User/mcp.json"],
    ["linux", "vscode", { XDG_CONFIG_HOME: "moved" }, {}, "moved/Code/User/mcp.json"],
    ["linux", "claude-code", { CLAUDE_CONFIG_DIR: "moved" }, {}, "moved/.claude.json"],
    ["linux", "copilot", { COPILOT_HOME: "moved" }, {}, "moved/mcp-config.json"],
    ["linux", "codex", { CODEX_HOME: "moved" }, {}, "moved/config.toml"],
    ["linux", "gemini", { GEMINI_CLI_HOME: "moved" }, {}, "moved/.gemini/settings.json"],
  ])("%s, %s, %j, %j", (platform, client, variables, files, expected) => {
    const home = folderWith(files);
    Object.defineProperty(process, "platform", { value: platform });
    for (const key of ["HOME", "USERPROFILE"]) vi.stubEnv(key, home);
    for (const key of ["APPDATA", "LOCALAPPDATA"]) vi.stubEnv(key, "");
    for (const [key, value] of Object.entries(variables)) vi.stubEnv(key, join(home, value));
    expect(clients[client].file()).toBe(join(home, expected));
  });
});

describe("commands", () => {
  const script = "#!/usr/bin/env node\n";
  afterEach(() => {
    process.chdir(root);
    vi.unstubAllEnvs();
  });
  function enterProject() {
    const files = ["shop.db", "src/server.js", "docs/a", "sqlite/a", "run/a", "start/a", "server/a"];
    const folder = folderWith({
      ...Object.fromEntries(files.map((file) => [`My Tools/${file}`, ""])),
      ...Object.fromEntries(["npx", "npm"].map((name) => [`My Tools/bin/${name}`, script])),
      ...Object.fromEntries(["python3", "docker"].map((name) => [`My Tools/bin/${name}`, "#!/bin/sh\n"])),
      "My Tools/node_modules/.bin/tsx": script,
    });
    const project = join(folder, "My Tools");
    symlinkSync(join(project, "bin/python3"), join(project, "bin/venv-python"));
    process.chdir(project);
    vi.stubEnv("PATH", join(project, "bin"));
    return project;
  }

  test.each([
    ["node src/server.js --db=shop.db --port 80", "My-Tools", "NODE ~/src/server.js --db=~/shop.db --port 80"],
    ["npx -y barewire sqlite shop.db --audit log", "shop", "NODE CLI sqlite ~/shop.db --audit ~/log"],
    ["barewire record a.jsonl -- node src/server.js", "My-Tools", "NODE CLI record ~/a.jsonl -- NODE ~/src/server.js"],
    ["npx tsx src/server.js", "My-Tools", "NODE ~/node_modules/.bin/tsx ~/src/server.js"],
    ["npx -y @acme/files@2 docs . ./new", "files", "NODE ~/bin/npx -y @acme/files@2 ~/docs ~ ~/new"],
    ["npm run start", "My-Tools", "NODE ~/bin/npm --prefix ~ --silent run start"],
    ["bin/venv-python -u -m server", "venv-python", "~/bin/venv-python -u -m server"],
    ["docker run -i server", "docker", "~/bin/docker run -i server"],
  ])("%s", (typed, name, expected) => {
    const project = enterProject();
    const { command, args } = launchOf(typed.split(" "), {});
    const line = [command, ...args].join(" ").replaceAll(node, "NODE").replaceAll(project, "~");
    expect(line.replace(/\S+cli\.js/, "CLI")).toBe(expected);
    expect(nameOf(typed.split(" "))).toBe(name);
  });

  test("what npx starts can find node", () => {
    enterProject();
    expect(launchOf(["npx", "thing"], {}).env.PATH.split(":")[0]).toBe(dirname(node));
  });
});

describe("settings files", () => {
  const entry = { command: "C:\\Users\\张伟\\node.exe", args: ['a "b"'] };
  const old = { command: "npx", args: ["-y", "files", "C:\\Users\\Chloé\\文档"] };
  const settings = { globalShortcut: "", mcpServers: { old }, preferences: { sidebarMode: "chat" } };
  const pretty = JSON.stringify(settings, null, 2);
  const crlf = pretty.replaceAll("\n", "\r\n");
  const utf16 = (text) => Buffer.from(`\ufeff${text}\r\n`, "utf16le");
  // ConvertTo-Json in Windows PowerShell: two spaces after a colon, and members aligned under their brace.
  const powerShell = `{\r\n    "mcpServers":  {\r\n                       "old":  ${JSON.stringify(old)}\r\n                   }\r\n}`;

  function add(content, section = "mcpServers", replace = false) {
    const file = join(folderWith({ "settings.json": content }), "settings.json");
    const run = () => addEntry(file, { format: json, path: [section, "new"], entry, replace });
    return { file, run, files: () => readdirSync(dirname(file)) };
  }

  test.each([
    ["as Claude Desktop saves it", pretty, settings],
    ["on one line", JSON.stringify(settings), settings],
    ["with CRLF", crlf, settings],
    ["with a byte order mark, as older Notepad saves it", `\ufeff${crlf}`, settings],
    ["in UTF-16, as PowerShell's > saves it", utf16(powerShell), { mcpServers: { old } }],
    ["in UTF-16 big-endian", utf16(crlf).swap16(), settings],
    ["with no servers yet", '{\n  "preferences": {}\n}', { preferences: {} }],
    ["empty", "", {}],
    ["blank, with a byte order mark", "\ufeff\r\n", {}],
  ])("%s", (_, content, before) => {
    const { file, run } = add(content);
    const { backup } = run();
    expect(JSON.parse(read(file))).toEqual({ ...before, mcpServers: { ...before.mcpServers, new: entry } });
    expect(readFileSync(backup)).toEqual(Buffer.from(content));
  });

  test("VS Code's comments, tabs, trailing commas and line ends stay as they were", () => {
    const before = [
      "// Mine",
      "{",
      '\t"servers": {',
      "\t\t// About old",
      '\t\t"old": { "url": "https://example.com/mcp" }, // beside old',
      '\t\t/* "off": {} */',
      "\t},",
      '\t"inputs": [],',
      "}",
    ];
    const { file, run } = add(before.join("\r\n"), "servers");
    run();
    const added = `"new": ${JSON.stringify(entry, null, "\t")},`.split("\n").map((line) => `\t\t${line}`);
    expect(read(file).split("\r\n")).toEqual(before.toSpliced(3, 0, ...added));
  });

  test("Claude Code's other state is not rewritten, not even a number too long for a double", () => {
    const state = '  "id": 12345678901234567890,\n  "projects": { "/a": { "mcpServers": { "new": {} } } }\n}\n';
    const { file, run } = add(`{\n${state}`);
    run();
    expect(read(file).endsWith(state)).toBe(true);
    expect(JSON.parse(read(file)).mcpServers).toEqual({ new: entry });
  });

  test.each([
    ['{\n"a": 1\n"b": 2}', "Line 3 is not valid JSON: comma expected"],
    ['{"a": "C:\\Users"}', "invalid escape character"],
    ["{“a”: 1}", "Line 1"],
    ['{"mcpServers": {', "close brace expected"],
    ["[]", "not hold a JSON object"],
    ['{"mcpServers": []}', '"mcpServers" is not an object'],
    ['{"mcpServers": {}, "mcpServers": {"b": {}}}', "twice"],
    ['{"mcpServers": {"new": {"command": "other"}}}', "--force"],
    [Buffer.from('{"a": "Chloé"}', "latin1"), "Save it as UTF-8"],
  ])("%s is left alone", (content, message) => {
    const { file, run, files } = add(content);
    expect(run).toThrow(message);
    expect(readFileSync(file)).toEqual(Buffer.from(content));
    expect(files()).toEqual(["settings.json"]);
  });

  test("a second run changes nothing, and a later change keeps the first backup", () => {
    const { file, run, files } = add(pretty);
    run();
    expect(run().changed).toBe(false);
    addEntry(file, { format: json, path: ["mcpServers", "new"], entry: { command: "other" }, replace: true });
    expect(JSON.parse(read(file)).mcpServers).toEqual({ old, new: { command: "other" } });
    expect(files()).toEqual(["settings.json", "settings.json.bak", "settings.json.bak2"]);
    expect(read(`${file}.bak`)).toBe(pretty);
  });

  test("a link stays a link, and permissions are kept", () => {
    const { file } = add(pretty);
    chmodSync(file, 0o664);
    symlinkSync(file, `${file}.link`);
    addEntry(`${file}.link`, { format: json, path: ["mcpServers", "new"], entry });
    expect(lstatSync(`${file}.link`).isSymbolicLink()).toBe(true);
    expect(JSON.parse(read(file)).mcpServers.new).toEqual(entry);
    expect(statSync(file).mode & 0o777).toBe(0o664);
  });

  test("a comment in any gap survives, and so does every value", () => {
    const tokens = ["", "{", '"a"', ":", "1", ",", '"mcpServers"', ":", "{", '"old"', ":", "{", "}", "}", "}"];
    const gap = fc.constantFrom("", " ", "\n", "\r\n\t", "/*N*/", " //N\n");
    const property = fc.property(fc.array(gap, { minLength: tokens.length, maxLength: tokens.length }), (gaps) => {
      const text = tokens.map((token, index) => token + gaps[index].replace("N", `<${index}>`)).join("");
      const { file, run } = add(text);
      run();
      expect(parse(read(file))).toEqual({ a: 1, mcpServers: { old: {}, new: entry } });
      expect(read(file).match(/<\d+>/g)).toEqual(text.match(/<\d+>/g));
    });
    fc.assert(property, { seed: 1, numRuns: 60 });
  });
});

describe("Codex's TOML", () => {
  const entry = { command: "C:\\Users\\张伟\\node.exe", args: ['a "b"'], env: { KEY: "x\ny" } };
  const table = `${toml.stringify({ mcp_servers: { new: entry } })}\n`;

  function add(content, replace = false) {
    const file = join(folderWith({ "config.toml": content }), "config.toml");
    return { file, run: () => addEntry(file, { format: toml, path: ["mcp_servers", "new"], entry, replace }) };
  }

  test.each([
    ["an empty file", "", table],
    ["no last line end", 'model = "m" # mine', `model = "m" # mine\n\n${table}`],
    ["CRLF and a byte order mark", "\ufeff# mine\r\n", `# mine\n\n${table}`.replaceAll("\n", "\r\n")],
    ["dotted keys", 'mcp_servers.old.url = "u"\n', `mcp_servers.old.url = "u"\n\n${table}`],
    [
      "a long number and a date",
      "n = 9007199254740993\nd = 2025-01-01\n\n",
      `n = 9007199254740993\nd = 2025-01-01\n\n${table}`,
    ],
  ])("%s", (_, before, after) => {
    const { file, run } = add(before);
    run();
    expect(read(file)).toBe(after);
    expect(run().changed).toBe(false);
  });

  test.each([
    ['a = 1\nb = "C:\\Users"', "Line 2 is not valid TOML"],
    ['[mcp_servers.new]\ncommand = "other"', "--force"],
    ['mcp_servers = { old = { url = "u" } }', "inside { }"],
    ['mcp_servers = { old = { url = "u" }, new = {} }', "inside { }", true],
  ])("%s is left alone", (content, message, replace) => {
    const { file, run } = add(content, replace);
    expect(run).toThrow(message);
    expect(read(file)).toBe(content);
  });

  test("--force replaces the entry wherever its parts are, and keeps every other line", () => {
    const others = [
      "# A comment",
      "[mcp_servers.newer] # beside\nargs = [\n  # inside\n  ['mcp_servers'],\n]",
      '[profiles.a]\ntext = """\n[mcp_servers.new]\n# not a comment\n"""',
      "[projects.'C:\\a']\nmcp_servers.new = 1",
      "[[hooks]]\nnew = 1",
    ];
    const own = ["[ mcp_servers . \"new\" ]\nargs = [\n  'old',\n]", "[mcp_servers.new.env]\nOLD = '1'"];
    const parts = fc.shuffledSubarray([...others, ...own], { minLength: 1 });
    const property = fc.property(parts, fc.constantFrom("\n", "\r\n"), (chosen, lineEnd) => {
      const { file, run } = add(`${chosen.join("\n")}\n`.replaceAll("\n", lineEnd), true);
      run();
      const rest = read(file).replaceAll(lineEnd, "\n").replace(table, "");
      expect(rest.trim()).toBe(chosen.filter((part) => others.includes(part)).join("\n"));
      expect(toml.parse(read(file)).mcp_servers.new).toEqual(entry);
    });
    fc.assert(property, { seed: 1, numRuns: 60 });
  });
});
