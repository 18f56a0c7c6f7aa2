import { rmdirSync } from "node:fs";
import { expect, test } from "vitest";
import { alive, ENDLESS, errorText, eventually, scratch, serve, serveLimited } from "./support.ts";

test("a busy child ends with a server whose working folder has been deleted", async () => {
  const cwd = scratch();
  const server = await serve(["--demo"], { cwd });
  await server.rows("SELECT 1");
  rmdirSync(cwd);
  const [first] = server.children();
  process.kill(first.pid, "SIGKILL");
  await eventually(() => server.rows("SELECT 1")).toEqual([[1]]);
  await server.startQuery(ENDLESS).progressed;
  const pids = server.children().map(({ pid }) => pid);
  await server.stop();
  await eventually(() => alive(pids)).toEqual([]);
});

test("Ctrl+C, which reaches every process of the group, leaves a child to finish its work", async () => {
  const server = await serveLimited({ processes: 1 });
  await server.rows("SELECT 1");
  const [{ pid }] = server.children();
  process.kill(pid, "SIGINT");
  expect(await server.rows("SELECT 2")).toEqual([[2]]);
  expect(alive([pid])).toHaveLength(1);
});

test("a call that a guard aborts stops its query", async () => {
  const server = await serve(["--demo", "--timeout", "600", "--call-timeout", "0.5"]);
  await eventually(() => server.rows("SELECT 1")).toEqual([[1]]);
  const pids = server.children().map(({ pid }) => pid);
  await server.query(ENDLESS);
  await eventually(() => alive(pids).length).toBeLessThan(pids.length);
});

test("a query that takes too much memory is stopped", async () => {
  const server = await serveLimited({ maxMemoryMb: 200 });
  const hungry = ENDLESS.replace(
    "count(*)",
    "length(group_concat(printf('%.9999c', 'x'))), length(group_concat(zeroblob(9999)))",
  );
  expect(errorText(await server.query(hungry))).toMatch(/^Too large: .*200 MB of memory/);
  expect(await server.rows("SELECT 1")).toEqual([[1]]);
});

test("a view that never ends, and a table too wide for one result, are still described", async () => {
  const columns = Array.from({ length: 1500 }, (_, index) => `a_rather_long_column_name_${index} TEXT`);
  const server = await serveLimited(
    {},
    `CREATE VIEW numbers AS ${ENDLESS.replace("count(*)", "i")}; CREATE TABLE wide (${columns})`,
  );
  const { structuredContent } = await server.call("describe_table", { table: "numbers" });
  expect(structuredContent).toMatchObject({
    sample: { rows: [[1], [2], [3]] },
    problems: [expect.stringContaining("cannot be counted quickly")],
  });
  expect(structuredContent).not.toHaveProperty("rowCount");
  const { text } = (await server.call("describe_table", { table: "wide" })).content[0];
  expect(text.length).toBeLessThanOrEqual(64_000);
  expect(JSON.parse(text).problems.at(-1)).toContain("Some columns are left out");
});
