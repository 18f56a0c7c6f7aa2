// Bundles each entry point into dist/. Every file lands directly in dist/, so `import.meta.url` finds its siblings.
import { rmSync } from "node:fs";
import { isAbsolute } from "node:path";
import { build } from "rolldown";
import { writeConfigSchema } from "./config-schema.mjs";
import { writeExplainPage, writePage } from "./explain-page.mjs";

const entryPoints = {
  index: "src/index.ts",
  tiny: "src/tiny.ts",
  stdio: "src/transport/stdio.ts",
  http: "src/transport/fetch.ts",
  node: "src/transport/node/index.ts",
  ws: "src/transport/ws.ts",
  tasks: "src/handlers/tasks/index.ts",
  apps: "src/handlers/apps.ts",
  skills: "src/handlers/skills/index.ts",
  guards: "src/guards/index.ts",
  redis: "src/guards/redis/index.ts",
  "json-schema": "src/schema/json-schema.ts",
  zod3: "src/schema/zod3.ts",
  sqlite: "src/sqlite/index.ts",
  "sqlite-child": "src/sqlite/child/main.ts",
  "sqlite-watchdog": "src/sqlite/child/watchdog.ts",
  cli: "src/cli/main.ts",
  testing: "src/testing.ts",
};

// Node takes about as long to open a small file as to compile a large one. So the modules that are nearly always loaded
// together share a file, and a server on stdio starts from six files and not twenty. The first group to match wins.
const groups = Object.entries({
  basics: /src.(protocol.(errors|framing|json|options|revisions|subschemas|header-params)|support.(clip|wait))\.ts/,
  kernel:
    /src.(kernel|protocol|schema.(standard|zod)\.ts|support.host|transport.limits|handlers.(lifecycle|lists|tools))/,
  preset: /src.(index|handlers.preset)\.ts/,
  "stdio-transport": /src.transport.stdio/,
  command: /src.(cli.command|support.(terminal|version))\.ts/,
  serving: /src.cli.serve(-flags)?\.ts/,
  "sqlite-basics": /src.sqlite.(file|messages|sql|table|child.file.folder)\.ts/,
  "sqlite-server": /src.sqlite.server\.ts/,
  "http-basics": /src.transport.http.(endpoint|exchange|gate)\.ts/,
}).map(([name, test], index) => ({ name, test, priority: 100 - index }));

// The bundler also imports a file that is not used, in case it has side effects. Ours have none, and a user's bundler
// would warn of it.
const withoutBareImports = { name: "no-bare-imports", renderChunk: (code) => code.replace(/^import "\.\/.*\n/gm, "") };

rmSync("dist", { recursive: true, force: true });
await build({
  input: entryPoints,
  platform: "node",
  plugins: [withoutBareImports],
  external: (id) => !/^(\.|src\/)/.test(id) && !isAbsolute(id),
  treeshake: { moduleSideEffects: false },
  optimization: { inlineConst: { mode: "all", pass: 3 } },
  transform: { target: "es2022" },
  output: { dir: "dist", comments: { jsdoc: false }, minifyInternalExports: false, codeSplitting: { groups } },
});
await writeConfigSchema("dist/sqlite.schema.json");
await writeExplainPage("dist/explain.html");
const chart = "src/sqlite/chart-page";
await writePage("dist/chart.html", {
  script: `${chart}/main.ts`,
  style: `${chart}/page.css`,
  template: `${chart}/index.html`,
});
