import { chownSync, copyFileSync, existsSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { keyFile } from "barewire/guards";
import { expect, test, vi } from "vitest";
import { barewire } from "../cli/support.ts";
import { scratch } from "../support/files.ts";
import { root } from "../support/paths.ts";

// A key file is still followed once its test has removed it.
vi.spyOn(console, "error").mockImplementation(() => {});

/** The keys that `barewire key` 0.1.0 printed when it wrote the sample. They open nothing else. */
const RELEASED = {
  "bw_u1VsktZlbznOFi7nJScY8XVSsDpn9xjs50-2uOYqJmU": {
    id: "key:reports",
    scopes: ["orders:read", "orders:write"],
    claims: { sub: "reports", tenant: "7" },
    expiresAt: Date.UTC(2999, 11, 31),
  },
  "bw_ZgtEYHzSwRrNKiZaeAVtlzUHA-Y9z3gc6CAUpMoNAxI": {
    id: "key:Zoë",
    scopes: [],
    claims: { sub: "Zoë" },
    expiresAt: undefined,
  },
};

test("a key file of 0.1.0 reads whole, and takes a new key although a killed command left its lock", async () => {
  const file = scratch("keys.json");
  copyFileSync(`${root}tests/released/0.1.0/keys.json`, file);
  writeFileSync(`${file}.lock`, "");
  utimesSync(`${file}.lock`, 1, 1);
  const { stdout } = await barewire(["key", "new", "--keys", file]);
  const verify = await keyFile(file);
  for (const [key, caller] of Object.entries(RELEASED)) expect(verify(key)).toMatchObject(caller);
  expect([verify(stdout.trim()).id, existsSync(`${file}.lock`)]).toEqual(["key:new", false]);
});

test.runIf(process.getuid?.() === 0)("a key that root adds leaves the file to the server's own user", async () => {
  const file = scratch("keys.json");
  copyFileSync(`${root}tests/released/0.1.0/keys.json`, file);
  chownSync(file, 1234, 5678);
  expect((await barewire(["key", "new", "--keys", file])).status).toBe(0);
  expect(statSync(file)).toMatchObject({ uid: 1234, gid: 5678 });
});
