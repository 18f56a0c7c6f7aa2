// Bundles each entry point into dist/. Every file lands directly in dist/, so `import.meta.url` finds its siblings.
import { rmSync } from "node:fs";
import { build } from "esbuild";

const entryPoints = {
  index: "src/index.ts",
  cli: "src/cli/main.ts",
};

rmSync("dist", { recursive: true, force: true });
await build({
  entryPoints,
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "es2022",
  packages: "external",
  logLevel: "warning",
});
