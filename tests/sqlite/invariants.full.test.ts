// The five promises of docs/reference/sqlite.md, each against a real server and a real owner in another process.
import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { audit, LEDGER, SPILL, transfer } from "./ledger.mjs";
import { alive, contents, createFile, ENDLESS, errorText, eventually, owner, scratch, serve } from "./support.ts";

const onLinux = process.platform === "linux";
const FOREVER = `${ENDLESS}, clock`;
const impatient = (file) => owner(file, { timeout: 0 });
const beside = (file) => fs.readdirSync(dirname(file));

async function serveLedger(journal, flags = []) {
  const file = createFile(LEDGER, journal);
  const temporary = scratch();
  const server = await serve([file, ...flags], { env: { ...process.env, TMPDIR: temporary } });
  return { file, server, temporary, copies: () => fs.readdirSync(temporary, { recursive: true }).sort() };
}

/** The files in a folder that the server's children have open. */
function handles(server, folder) {
  return server
    .children()
    .flatMap(({ pid }) => fs.readdirSync(`/proc/${pid}/fd`).map((fd) => `/proc/${pid}/fd/${fd}`))
    .filter((link) => fs.existsSync(link) && fs.readlinkSync(link).startsWith(folder));
}

describe.each(["delete", "wal"])("with journal_mode %s", (journal) => {
  test.runIf(onLinux)("nothing is held between queries", async () => {
    const { file, server } = await serveLedger(journal);
    expect(await server.rows(audit())).toEqual([[0, 0, 0, 0]]);
    await eventually(() => handles(server, dirname(file))).toEqual([]);
    impatient(file).exec(transfer(1, 2));
    expect(await server.rows(audit())).toEqual([[1, 0, 0, 0]]);
    const holders = fs.readFileSync("/proc/locks", "utf8").split(/\s+/).map(Number);
    expect(server.children().filter(({ pid }) => holders.includes(pid))).toEqual([]);
    await eventually(() => handles(server, dirname(file))).toEqual([]);
  });

  test("an owner does all that it may during a query, and leaves the folder as it would alone", async () => {
    const work = (file, database) => {
      for (let index = 1; index <= 20; index++) database.exec(transfer(index, 7 * index));
      const checkpoint = database.pragma("wal_checkpoint(TRUNCATE)");
      database.exec(
        `VACUUM; PRAGMA journal_mode = persist; PRAGMA journal_mode = ${journal}; PRAGMA locking_mode = EXCLUSIVE`,
      );
      database.exec(transfer(3, 4)).close();
      return { checkpoint, files: contents(dirname(file)) };
    };
    const control = createFile(LEDGER, journal);
    const alone = work(control, impatient(control).exec(transfer(1, 2)));
    const { file, server } = await serveLedger(journal);
    const database = impatient(file).exec(transfer(1, 2));
    await server.rows(audit());
    const [{ pid }] = server.children();
    const endless = server.startQuery(FOREVER);
    await endless.progressed;
    expect(work(file, database)).toEqual(alone);
    endless.cancel();
    await eventually(() => alive([pid])).toEqual([]);
    expect(await server.rows(audit())).toEqual([[22, 0, 0, 0]]);
    expect(contents(dirname(file))).toEqual(alone.files);
  });

  test("a writer that keeps coming and going neither fails a query nor tears it", async () => {
    const { file, server } = await serveLedger(journal);
    await server.rows("SELECT 1");
    let commits = 0;
    const writer = setInterval(
      () =>
        impatient(file)
          .exec(transfer(++commits % 2000, 1999))
          .close(),
      15,
    );
    const rows = await server.rows(audit(1_000_000)).finally(() => clearInterval(writer));
    expect(rows).toEqual([[expect.any(Number), 0, 0, 0]]);
    expect(await server.rows(audit())).toEqual([[commits, 0, 0, 0]]);
    expect(beside(file)).toEqual(["shop.db"]);
  });

  test("a slow query that one write spoils is run again", async () => {
    const { file, server } = await serveLedger(journal);
    await server.rows("SELECT 1");
    impatient(file).exec(transfer(1, 2)).close();
    const query = server.startQuery(audit(12_000_000));
    await Promise.race([query.progressed, query.reply]);
    impatient(file).exec(transfer(3, 1999)).close();
    expect((await query.reply).result.structuredContent.rows).toEqual([[expect.toBeOneOf([1, 2]), 0, 0, 0]]);
  });

  test("an owner that keeps the file locked is read as last committed, in a transaction too", async () => {
    const { file, server } = await serveLedger(journal);
    const database = impatient(file).exec("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT");
    for (let commits = 0; commits < 3; commits++) {
      expect(await server.rows(audit())).toEqual([[commits, 0, 0, 0]]);
      database.exec(transfer(commits, 5));
    }
    database.exec(SPILL);
    expect(await server.rows(audit())).toEqual([[3, 0, 0, 0]]);
    database.exec(`ROLLBACK; ${transfer(8, 9)}`);
    expect(await server.rows(audit())).toEqual([[4, 0, 0, 0]]);
  });

  test("what a crash left is read as last committed, and is not touched", async () => {
    const { file, server } = await serveLedger(journal);
    const script = `new (require("better-sqlite3"))(process.argv[1]).exec(process.argv[2]); process.kill(process.pid, 9)`;
    await once(spawn(process.execPath, ["-e", script, file, `${transfer(1, 2)}; ${SPILL}`]), "exit");
    const left = contents(dirname(file));
    expect(Object.keys(left).length).toBeGreaterThan(1);
    expect(await server.rows(audit())).toEqual([[1, 0, 0, 0]]);
    expect(contents(dirname(file))).toEqual(left);
  });

  test("a file in use under another name is refused, and a symbolic link is followed", async () => {
    const file = createFile(LEDGER, journal);
    const [hard, soft] = [join(scratch(), "hard.db"), join(scratch(), "soft.db")];
    fs.linkSync(file, hard);
    fs.symlinkSync(file, soft);
    const servers = await Promise.all([serve([hard]), serve([soft])]);
    impatient(file).exec(transfer(1, 2));
    expect(errorText(await servers[0].query(audit()))).toMatch(/^Unavailable: .*hard link.* remove its other names/);
    expect(await servers[1].rows(audit())).toEqual([[1, 0, 0, 0]]);
  });

  test("with --allow-locks a file in use is not copied, and no lock outlives the reply", async () => {
    const { file, server, copies } = await serveLedger(journal, ["--allow-locks"]);
    const database = impatient(file).exec(transfer(1, 2));
    expect(await server.rows(audit())).toEqual([[1, 0, 0, 0]]);
    expect(errorText(await server.query("WITH k AS (SELECT 1) DELETE FROM clock RETURNING 1"))).toMatch(
      /^Not read-only/,
    );
    database.exec(transfer(1, 2)).close();
    expect([beside(file), copies()]).toEqual([["shop.db"], []]);
  });
});

test.runIf(onLinux)("half a transaction that has no journal on disk is never read", async () => {
  const { file, server } = await serveLedger("delete", ["--timeout", "1"]);
  fs.utimesSync(dirname(file), 1, 1);
  const database = impatient(file).unsafeMode().exec(`PRAGMA journal_mode = MEMORY; ${SPILL}`);
  expect(errorText(await server.query(audit()))).toMatch(/^Busy: .*without a journal/);
  database.exec(`ROLLBACK; ${transfer(1, 2)}`);
  await eventually(() => server.rows(audit())).toEqual([[1, 0, 0, 0]]);
});

test.runIf(process.getuid?.() === 0)("a server that may not write the folder reads a WAL file in use", async () => {
  const file = createFile(LEDGER, "wal");
  fs.chmodSync(dirname(file), 0o755);
  const server = await serve([file], { uid: 21_302, gid: 21_302, cwd: "/" });
  const database = impatient(file).exec(transfer(1, 2));
  expect(await server.rows(audit())).toEqual([[1, 0, 0, 0]]);
  database.exec(transfer(1, 2)).close();
  expect(await server.rows(audit())).toEqual([[2, 0, 0, 0]]);
  expect(beside(file)).toEqual(["shop.db"]);
  // It must remove its copies itself, before the test's own clearing up.
  server.child.stdin.end();
  await server.exited;
});

describe("the private copy", () => {
  async function withCopy() {
    const scene = await serveLedger("wal");
    const database = impatient(scene.file).exec(transfer(1, 2));
    expect(await scene.server.rows(audit())).toEqual([[1, 0, 0, 0]]);
    return { ...scene, database };
  }

  test("is private, survives being cleared away, and is removed once it is of no use", async () => {
    const { server, database, temporary, copies } = await withCopy();
    expect(copies().map((name) => fs.statSync(join(temporary, name)).mode & 0o777)).toEqual([0o700, 0o600]);
    fs.rmSync(join(temporary, copies()[0]), { recursive: true });
    database.exec(transfer(1, 2));
    expect(await server.rows(audit())).toEqual([[2, 0, 0, 0]]);
    database.close();
    expect(await server.rows(audit())).toEqual([[2, 0, 0, 0]]);
    await eventually(copies).toHaveLength(1);
  });

  test.each([
    ["the server's input ends", (server) => server.child.stdin.end()],
    ["the server is killed", (server) => server.stop()],
    ["the server is killed during a query", (server) => server.startQuery(FOREVER).progressed.then(server.stop)],
    ["its child is killed", (server) => process.kill(server.children()[0].pid, "SIGKILL")],
  ])("is removed when %s", async (_, end) => {
    const { server, copies } = await withCopy();
    await end(server);
    await eventually(copies).toEqual([]);
  });

  test("is removed by the next server, if every process was killed at once", async () => {
    const { server, temporary, copies } = await withCopy();
    const [{ pid }] = server.children();
    process.kill(pid, "SIGSTOP");
    await server.stop();
    process.kill(pid, "SIGKILL");
    expect(copies()).toHaveLength(2);
    await serve(["--demo"], { env: { ...process.env, TMPDIR: temporary } });
    await eventually(copies).toEqual([]);
  });

  test("that cannot be made is an error with the fix", async () => {
    const file = createFile(LEDGER, "wal");
    const server = await serve([file], { env: { ...process.env, TMPDIR: join(scratch(), "missing") } });
    expect(await server.rows(audit())).toEqual([[0, 0, 0, 0]]);
    impatient(file).exec(transfer(1, 2));
    expect(errorText(await server.query(audit()))).toMatch(/^Unavailable: .*private copy.*TMPDIR.*--allow-locks/);
  });
});
