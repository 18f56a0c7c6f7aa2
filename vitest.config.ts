import { defineConfig } from "vitest/config";

const project = (name, include, exclude, env = {}) => ({ extends: true, test: { name, include, exclude, env } });
// Where this is set, Node reads every root certificate as it starts, and these tests start it very often.
const offline = { NODE_EXTRA_CA_CERTS: "" };

export default defineConfig({
  test: {
    maxWorkers: "100%",
    testTimeout: 60_000,
    hookTimeout: 60_000,
    execArgv: ["--expose-gc"],
    // Tests import "barewire" as users do, so Node loads the bundle itself.
    server: { deps: { external: [/\/dist\//] } },
    projects: [
      // Needs nothing but `npm install`.
      project("main", ["tests/**/*.test.ts"], ["**/*.{shared,full}.test.ts", "**/node_modules/**"], offline),
      // Reads ../shared.
      project("shared", ["tests/**/*.shared.test.ts"], ["**/node_modules/**"]),
      // Is slow, or needs what .ci/run installs: Node 24, Redis, nginx, Chromium, other runtimes.
      project("full", ["tests/**/*.full.test.ts"], ["**/node_modules/**"]),
    ],
  },
});
