// Queries that arrive together cross to a child process together.
import { statSync } from "node:fs";
import { openDatabase } from "barewire/sqlite";
import { expect, onTestFinished, test } from "vitest";
import { createFile, ENDLESS, eventually, owner, processes, SHOP } from "./support.ts";

async function open(options = {}, file = ":demo:") {
  const database = openDatabase(file, { timeoutSeconds: 600, ...options });
  onTestFinished(() => database.close());
  await database.query("SELECT 1");
  return (sql, options = {}) =>
    database.query(sql, {}, options).then(
      ({ rows }) => rows[0][0],
      (error) => error.kind ?? error,
    );
}

const children = () => processes().filter(({ parent }) => parent === process.pid);

test("each of many queries at once gets its own answer or error", async () => {
  const query = await open();
  const numbers = Array.from({ length: 900 }, (_, index) => index);
  const sqlOf = (n) => (n % 7 ? `SELECT ${n} -- \t\n${" ".repeat(n % 50 ? 0 : 70_000)}` : "SELECT nothing_");
  expect(await Promise.all(numbers.map((n) => query(sqlOf(n))))).toEqual(
    numbers.map((n) => (n % 7 ? n : "unknown_name")),
  );
});

test.each([1, 4])("the queries on both sides of an endless one are answered, with %i processes", async (count) => {
  const query = await open({ processes: count });
  const answers = ["SELECT 1", "SELECT 2", ENDLESS, "SELECT 3", "SELECT 4"].map((sql) => query(sql));
  expect(await Promise.all(answers.toSpliced(2, 1))).toEqual([1, 2, 3, 4]);
});

test("a query that is cancelled after it was sent in a batch does not run on", async () => {
  const query = await open({ processes: 1 });
  const controller = new AbortController();
  const [first, ...others] = ["SELECT 1", "SELECT 2", ENDLESS, "SELECT 3"].map((sql) =>
    query(sql, { signal: sql === ENDLESS ? controller.signal : undefined }),
  );
  await first;
  controller.abort("enough");
  expect(await Promise.all(others)).toEqual([2, "enough", 3]);
  // The one that lists them is a child too.
  await eventually(() => children().length).toBeLessThanOrEqual(2);
  expect(await query("SELECT 4")).toBe(4);
});

test("a child that dies costs none of the queries behind its own", async () => {
  const query = await open({ processes: 1, maxMemoryMb: 160 });
  const hungry = ENDLESS.replace("count(*)", "length(group_concat(printf('%.9999c', 'x')))");
  const answers = ["SELECT 1", hungry, "SELECT 2"].map((sql) => query(sql));
  expect(await Promise.all(answers)).toEqual([1, "too_large", 2]);
});

test("callers take turns within a batch", async () => {
  const query = await open({ processes: 1 });
  const order = [];
  const callers = [...Array(500).fill("ann"), "bob"];
  await Promise.all(callers.map((id) => query("SELECT 1", { caller: { id } }).then(() => order.push(id))));
  expect(order.indexOf("bob")).toBeLessThan(5);
});

test.each([
  ["delete", []],
  ["wal", []],
  ["delete", ["orders.customer"]],
])("a commit is seen however soon it follows a query, with journal_mode %s and %j hidden", async (journal, hide) => {
  const file = createFile(SHOP, journal);
  const query = await open({ hide }, file);
  const sql = "SELECT amount FROM orders WHERE id = 1";
  for (let amount = 1; amount <= 3; amount++) {
    // Long enough for the file to count as quiet, which is when a check is spared.
    for (const started = Date.now(); Date.now() - started < 50; ) await query(sql);
    const writer = owner(file).exec(`UPDATE orders SET amount = ${amount}`);
    expect(await query(sql)).toBe(amount);
    writer.close();
  }
});

test("a query waits until a write that is rolled back would change the file's time", async () => {
  const file = createFile();
  const query = await open({}, file);
  const writer = owner(file);
  await query("SELECT 1");
  writer.exec("UPDATE orders SET amount = 0");
  expect((await query("SELECT unixepoch('subsec') * 1000")) - statSync(file).mtimeMs).toBeGreaterThan(19);
});
