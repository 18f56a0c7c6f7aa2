import { readFileSync } from "node:fs";
import Database from "better-sqlite3";
import { describe, expect, test } from "vitest";
import { scratch } from "../support/files.ts";
import { cli } from "../support/paths.ts";
import { barewire, jsonLines, opened, opening, request, result, transcriptFile, unruly } from "./support.ts";

test("a recorded database session holds no password from a row or a query, nor does the audit log, and it replays", async () => {
  const [file, log, database] = [scratch(), scratch("audit.jsonl"), scratch("users.db")];
  const rows = "('ann', 'HUSH-horse', 'HUSH'), ('bob', 'HUSH', 424242424)";
  new Database(database).exec(`CREATE TABLE users(name, password, api_key); INSERT INTO users VALUES ${rows}`).close();
  const call = (id, name, args) => request(id, "tools/call", { name, arguments: args });
  const input = jsonLines([
    ...opening,
    call(1, "describe_table", { table: "users" }),
    call(2, "run_query", { sql: "SELECT * FROM users" }),
    call(3, "run_query", { sql: "SELECT name FROM users WHERE password LIKE 'HUSH%' OR password IN ('HUSH%')" }),
  ]);
  const server = ["--", process.execPath, cli, "sqlite", database, "--audit", log];
  expect((await barewire(["record", file, ...server], { input })).stdout).toMatch(/HUSH-horse.*424242424/);
  expect(readFileSync(file, "utf8") + readFileSync(log, "utf8")).not.toMatch(/HUSH|424242424/);
  const { status, stdout } = await barewire(["replay", file, ...server], { env: { BAREWIRE_PASSWORD: "HUSH%" } });
  expect(status, stdout).toBe(0);
});

test.each(["record", "mock"])("%s shows the client's faults as the client's", async (name) => {
  const run = (messages, ...flags) => {
    const rest = name === "mock" ? ["2025-06-18/lifecycle", ...flags] : [scratch(), ...flags, "--", ...unruly()];
    return barewire([name, ...rest], { input: jsonLines(messages) });
  };
  const nameless = request(1, "initialize", { protocolVersion: "2025-06-18", capabilities: {}, apiKey: "hush-hush-1" });
  const faulty = [request(9, "tools/list"), nameless, opening[1], request(1, "ping"), result(77)];
  const [lenient, strict, sound] = await Promise.all([
    run(faulty),
    run(faulty, "--strict-client"),
    run(opening.slice(0, 1), "--strict-client"),
  ]);
  expect([lenient.status, strict.status, sound.status]).toEqual([0, 1, 0]);
  for (const rule of ["handshake-first", "params-shape", "request-id", "response-id"])
    expect(lenient.stderr).toContain(`client failed client-${rule}:`);
  expect(lenient.stderr + sound.stderr).not.toContain("hush");
  expect(sound.stderr).not.toContain("client");
});

describe("replay", () => {
  test.each([
    [[], "Name one server"],
    [["--url", "ftp://127.0.0.1/"], "--url takes an address that starts with http://"],
    [
      ["--url", "http://127.0.0.1/", "--header", "A: $BAREWIRE_UNSET"],
      "--header a uses $BAREWIRE_UNSET, which is not set.",
    ],
    [["--url", "http://127.0.0.1/", "--header", "no colon"], "--header takes 'Name: value'"],
    [["--timeout", "soon", "--", "node"], "--timeout takes a positive number"],
    [["2025-06-18/tools", "--update", "--", "no-such-program"], "2025-06-18/tools belongs to the package."],
    [["nothing.jsonl", "--", "node"], "Cannot read nothing.jsonl: there is no such file"],
  ])("%j cannot run", async (args, error) => {
    const { status, stderr } = await barewire(["replay", transcriptFile([]), ...args]);
    expect([status, stderr]).toEqual([2, expect.stringContaining(`barewire: ${error}`)]);
  });

  test("a transcript for another transport is skipped, and never counted as passed", async () => {
    const { status, stdout } = await barewire(["replay", transcriptFile(opened), "2026-07-28/http", "--", ...unruly()]);
    expect([status, stdout]).toEqual([0, expect.stringMatching(/SKIP .*\n1 passed, 0 failed, 1 skipped/)]);
    expect((await barewire(["replay", "2026-07-28/http", "--", ...unruly()])).status).toBe(2);
  });
});
