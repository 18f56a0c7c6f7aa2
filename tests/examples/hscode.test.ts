import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import fc from "fast-check";
import { afterAll, afterEach, expect, onTestFinished, test, vi } from "vitest";
import { folderWith } from "../cli/support.ts";
import { root } from "../support/paths.ts";
import { clientOf } from "./support.ts";

const sample = `${root}examples/hscode/sample.sqlite`;
const schema = readFileSync(`${root}examples/hscode/sample.sql`, "utf8");
const everyRow = (database) => database.prepare("SELECT * FROM hscodes ORDER BY code, effective_from").all();
const rows = everyRow(new Database(":memory:").exec(schema));

afterEach(() => {
  vi.useRealTimers().restoreAllMocks();
});

async function load(file) {
  vi.resetModules().stubEnv("HSCODE_DB", file);
  return (await import("../../examples/hscode/server.ts")).default;
}

/** The tests on the sample share one server, since each server starts a process for its queries. */
let onSample;
afterAll(() => onSample?.close());

async function start(file) {
  const log = vi.spyOn(console, "error").mockImplementation(() => {});
  onSample ??= await load("");
  const server = file ? await load(file) : onSample;
  if (file) onTestFinished(() => server.close());
  const heard = [];
  const client = await clientOf(server, { onEvent: ({ from, text }) => from === "server" && heard.push(text) });
  const data = async (tool, args) => (await client.callTool(tool, args)).structuredContent;
  return {
    client,
    heard,
    logged: () => log.mock.calls.join("\n"),
    lookup: (code) => data("lookup_hscode", { code }),
    search: (keyword, limit) => data("search_hscode", { keyword, limit }),
  };
}
const codesIn = ({ results }) => results.map(({ code }) => code);

test("the sample is what sample.sql makes, and each row says that it is made up", () => {
  expect(everyRow(new Database(readFileSync(sample)))).toEqual(rows);
  for (const { source } of rows) expect(source).toContain("made-up");
});

test("ten sampled lookups equal their source rows, field by field", async () => {
  const { lookup } = await start();
  const latest = [...new Map(rows.map((row) => [row.code, row])).values()];
  const [sampled] = fc.sample(fc.shuffledSubarray(latest, { minLength: 10, maxLength: 10 }), { seed: 1, numRuns: 1 });
  expect(sampled).toHaveLength(10);
  for (const { customer, price, supplier, ...row } of sampled) {
    const { status, notice, disclaimer, ...result } = await lookup(row.code);
    expect(result).toEqual({ found: true, ...row });
    expect(disclaimer).toContain("not a classification ruling");
  }
});

test.each([
  ["2018-04-30T15:59:59Z", "7701100010", "not_yet_in_force", "16%", "first day is 2018-05-01"],
  ["2024-12-31T15:59:59Z", "7701100010", "in_force", "16%", undefined],
  ["2024-12-31T16:00:00Z", "7701100010", "in_force", "13%", undefined],
  ["2024-12-31T15:59:59Z", "7702300000", "in_force", "16%", undefined],
  ["2024-12-31T16:00:00Z", "7702300000", "withdrawn", "16%", "last day was 2024-12-31"],
])("at %s, %s is %s", async (now, code, status, vat_rate, notice) => {
  const { lookup } = await start();
  vi.useFakeTimers({ toFake: ["Date"], now: new Date(now) });
  const result = await lookup(code);
  expect(result).toMatchObject({ found: true, status, vat_rate });
  expect(result.notice).toEqual(notice && expect.stringContaining(notice));
});

test("not found is an answer, and no code is picked for the user", async () => {
  const { lookup } = await start();
  expect(await lookup("0000000000")).toMatchObject({ found: false, next_actions: { length: 2 } });
  const result = await lookup("77021000");
  expect(Object.keys(result)).toEqual(["found", "code", "next_actions", "disclaimer"]);
  expect(result.next_actions[0]).toBe("Ask the user which ten-digit code applies: 7702100000.");
});

test("search takes Chinese or English, and % and _ literally, and gives no rates", async () => {
  const { search } = await start();
  expect(codesIn(await search("蓄电池"))).toEqual(codesIn(await search(" BATTERIES ")));
  expect(await search("蓄电池", 3)).toMatchObject({ more: true, results: { length: 3, 2: { status: "withdrawn" } } });
  expect(await search("蓄电池", 4)).toMatchObject({ more: false });
  expect(codesIn(await search("100%"))).toEqual(["7703100000"]);
  expect(codesIn(await search("USB_C"))).toEqual(["7705100000"]);
  for (const keyword of ["%%", "__", "\0\0", "' OR 1=1 --"]) expect(codesIn(await search(keyword))).toEqual([]);
  expect((await search("er")).results).toHaveLength(5);
  const { results } = await search("便携式计算机");
  expect(results).toMatchObject([{ version: "sample-2025" }]);
  expect(Object.keys(results[0])).toEqual(["code", "product_name", "product_name_en", "status", "version", "source"]);
});

test("arguments out of range are refused", async () => {
  const { client } = await start();
  const refused = [
    ...["7701100", "770110001", "77011000101", "7701100010\n", 7701100010].map((code) => ["lookup_hscode", { code }]),
    ...["茶", " a ", "x".repeat(41)].map((keyword) => ["search_hscode", { keyword }]),
    ...[0, 21, 1.5].map((limit) => ["search_hscode", { keyword: "tea", limit }]),
  ];
  for (const [tool, args] of refused)
    expect((await client.callTool(tool, args)).isError, JSON.stringify(args)).toBe(true);
});

test("no request reaches a withheld column", async () => {
  // In this copy, a statement that so much as names one of them fails.
  const file = join(folderWith(), "guarded.db");
  const dropped = ["customer", "price", "supplier"].map((column) => `ALTER TABLE hscodes DROP COLUMN ${column};`);
  new Database(file).exec(schema + dropped.join("")).close();
  const secrets = rows.flatMap(({ customer, price, supplier }) => [customer, String(price), supplier]);
  const transcripts = [];
  for (const source of [sample, file]) {
    const { client, heard, search } = await start(source);
    for (const kind of ["tools", "resources", "prompts"]) await client.list(kind);
    await client.readResource("info://server");
    for (const { code, product_name } of rows) {
      expect((await client.callTool("lookup_hscode", { code, fields: "*" })).structuredContent.found).toBe(true);
      await client.callTool("lookup_hscode", { code: code.slice(0, 8) });
      expect(codesIn(await search(product_name, 20))).toContain(code);
    }
    for (const secret of secrets) expect(codesIn(await search(secret))).toEqual([]);
    transcripts.push(heard.join("\n"));
  }
  expect(transcripts[0]).toBe(transcripts[1]);
  for (const secret of secrets) expect(transcripts[0]).not.toContain(secret);
});

test("each call is audited", async () => {
  const { lookup, logged } = await start();
  await lookup("77012000");
  await lookup("x");
  expect(
    logged()
      .split("\n")
      .map((line) => JSON.parse(line))
      .slice(-2),
  ).toMatchObject([
    { name: "lookup_hscode", arguments: { code: "77012000" }, outcome: "ok" },
    { name: "lookup_hscode", arguments: { code: "x" }, outcome: "error" },
  ]);
});

test.each([
  ["missing", () => {}],
  ["not a database", (file) => writeFileSync(file, "code,name\n".repeat(50))],
  ["of another shape", (file) => new Database(file).exec("CREATE TABLE hscodes (code, supplier)").close()],
])("a database that is %s is unavailable, with no path or column named", async (_, make) => {
  const file = join(folderWith(), "tariff.db");
  make(file);
  const { client, logged } = await start(file);
  const { isError, content } = await client.callTool("lookup_hscode", { code: "77012000" });
  expect([isError, content[0].text]).toEqual([true, expect.stringMatching(/^Unavailable: /)]);
  expect(content[0].text).not.toMatch(/tariff\.db|supplier/);
  expect(logged()).toContain(file);
});

test("it recovers once the database is there", async () => {
  const file = join(folderWith(), "tariff.db");
  const { lookup } = await start(file);
  expect(await lookup("77012000")).toBeUndefined();
  copyFileSync(sample, file);
  expect(await lookup("77012000")).toMatchObject({ found: true });
});
