import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { createServer, ToolError } from "barewire";
import { addOpenTools, createSqliteServer, openDatabase } from "barewire/sqlite";
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { placeholders } from "../../src/sqlite/sql.ts";
import { root } from "../support/paths.ts";
import { createFile, ENDLESS, owner, SHOP, scratch, speak } from "./support.ts";

const database = openDatabase(createFile());
afterAll(() => database.close());

test("all() gives whole rows as objects, or an error", async () => {
  expect(await database.all("SELECT id, customer FROM orders WHERE id = :id", { id: 1 })).toEqual([
    { id: 1, customer: "张伟" },
  ]);
  expect(await database.all("SELECT hex(zeroblob(50000)) AS long")).toEqual([{ long: "0".repeat(100_000) }]);
  await expect(database.all(ENDLESS.replace("count(*)", "zeroblob(999)"))).rejects.toMatchObject({ kind: "too_large" });
  await expect(database.all("SELECT 1 AS a, 2 AS a")).rejects.toThrow("Two columns are named a");
});

test("any value comes back as it was bound", async () => {
  const value = fc.oneof(
    fc.string({ unit: "binary" }),
    fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n),
    fc.double({ noNaN: true, noInteger: true }),
    fc.uint8Array(),
  );
  const property = fc.asyncProperty(value, async (x) => {
    const [[cell]] = (await database.query("SELECT :x", { x })).rows;
    const decode = { string: String, bigint: BigInt, number: Number }[typeof x];
    expect(decode ? decode(cell) : new Uint8Array(Buffer.from(cell.hex, "hex"))).toEqual(x);
  });
  await fc.assert(property, { seed: 1, numRuns: 400 });
});

test("the parameters found in SQL are those that SQLite finds", () => {
  const sqlite = owner(":memory:");
  const part = fc.constantFrom(
    ...[":a", "@b", "$c", ":名", "':d'", "'it''s :e'", '1 AS ":f"', "1 AS [:g]", "1 AS `:h`", "1 AS i$j"],
    ...["1 /* :k ' */", "1 -- :l '\n", "1 /*/ :m */", "'--' || :n", "'/*' || :o"],
  );
  const property = fc.property(fc.array(part, { minLength: 1 }), (parts) => {
    const sql = `SELECT ${parts}`;
    const names = placeholders(sql).map((placeholder) => placeholder.slice(1));
    const run = (given) => () => sqlite.prepare(sql).get(Object.fromEntries(given.map((name) => [name, 1])));
    expect(run(names)).not.toThrow();
    for (const name of names) expect(run(names.filter((other) => other !== name))).toThrow("Missing named parameter");
  });
  fc.assert(property, { seed: 1 });
});

test("a missing file is a classified tool error until it appears", async () => {
  const file = join(scratch(), "later.db");
  const later = openDatabase(file);
  const error = await later.query("SELECT 1").catch((error) => error);
  expect(error).toBeInstanceOf(ToolError);
  expect(error.kind).toBe("unavailable");
  createFile(SHOP, "wal", file);
  expect(await later.all("SELECT count(*) AS n FROM orders")).toEqual([{ n: 3 }]);
  const unfinished = expect(later.query(ENDLESS)).rejects.toThrow("shutting down");
  await later.close();
  await unfinished;
  await expect(later.query("SELECT 1")).rejects.toThrow("shutting down");
});

test("an abort rejects with its reason", async () => {
  const controller = new AbortController();
  const query = database.query(ENDLESS, {}, { signal: controller.signal, progress: () => controller.abort("enough") });
  await expect(query).rejects.toBe("enough");
});

test("a limit out of range is refused", () => {
  expect(() => openDatabase(":demo:", { processes: 0 })).toThrow(
    "limits.processes must be a whole number from 1 to 64",
  );
});

test("a misspelt option is refused, as it might have been meant to hide something", async () => {
  expect(() => openDatabase(":demo:", { hidden: ["orders"] })).toThrow('no option "hidden"');
  for (const options of [{ hidden: ["orders"] }, { limits: { hidden: 1 } }])
    await expect(createSqliteServer({ database: ":demo:", ...options })).rejects.toThrow('no option "hidden"');
});

test("a script waits for its query, and ends without closing the database", () => {
  const script = `import { createSqliteServer, openDatabase } from "barewire/sqlite";
    console.log((await openDatabase(":demo:").query("SELECT count(*) FROM orders")).rows[0][0])`;
  const run = spawnSync(process.execPath, ["--input-type=module", "-e", script], { cwd: root, encoding: "utf8" });
  expect(run).toMatchObject({ status: 0, stdout: "3000\n", stderr: "" });
});

test.each([
  ["changes a cell", (data) => data.rows[0].fill(0), { rows: [[0]], truncated: false }],
  ["replaces the rows", (data) => Object.assign(data, { rows: [] }), { rows: [], truncated: false }],
  ["removes the rows", (data) => delete data.rows, { truncated: false }],
  [
    "adds a member",
    (data) => Object.assign(data, { by: "me" }),
    { rows: [["0".repeat(2000)]], truncated: false, by: "me" },
  ],
  ["only passes them on", () => {}, { rows: [["0".repeat(2000)]], truncated: false }],
])("long rows are sent as middleware left them, when it %s", async (_, change, expected) => {
  const server = createServer({ name: "shop", version: "1" });
  addOpenTools(server, database);
  server.use(async (_, next) => {
    const result = await next();
    if (result.structuredContent) change(result.structuredContent);
    return result;
  });
  const client = speak((line) => connection.receive(line));
  const connection = server.connect(client.receive);
  await client.initialize();
  expect((await client.query("SELECT hex(zeroblob(1000)) AS x")).structuredContent).toEqual({
    columns: ["x"],
    ...expected,
  });
});
