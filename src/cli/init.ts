import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import spawn from "cross-spawn";
import { defineCommand } from "./command.ts";

interface Manifest {
  version: string;
  files: string[];
  engines: object;
  dependencies: Record<string, string>;
  devDependencies: Record<string, string>;
}

const packageRoot = fileURLToPath(new URL("..", import.meta.url));
const TEMPLATE_NAME = "my-server";
/** What `git init` and file browsers leave in a folder that is empty to its owner. */
const INCIDENTAL = new Set([".git", ".DS_Store", "Thumbs.db"]);

/** The running copy as a tarball, so that the project installs exactly this one, on any machine. */
function packSelf(manifest: Manifest): Buffer {
  const stage = mkdtempSync(join(tmpdir(), "barewire-"));
  try {
    for (const name of [...manifest.files, "LICENSE", "README.md"])
      if (existsSync(join(packageRoot, name))) cpSync(join(packageRoot, name), join(stage, name), { recursive: true });
    // npm would run `prepare`, which needs the sources. And it would install the SQLite driver, which a new project
    // does not use and which may take minutes to compile.
    const lean = { ...manifest, scripts: undefined, optionalDependencies: undefined };
    writeFileSync(join(stage, "package.json"), JSON.stringify(lean, null, 2));
    const packed = spawn.sync("npm", ["pack", "--pack-destination", "."], { cwd: stage, encoding: "utf8" });
    if (packed.status !== 0) throw new Error(`npm pack failed: ${packed.error?.message ?? packed.stderr.trim()}`);
    return readFileSync(join(stage, `barewire-${manifest.version}.tgz`));
  } finally {
    rmSync(stage, { recursive: true, force: true });
  }
}

function projectManifest(name: string, tarball: string, { engines, dependencies, devDependencies }: Manifest): object {
  return {
    name,
    version: "0.1.0",
    private: true,
    type: "module",
    engines,
    scripts: {
      start: "barewire run src/server.ts",
      dev: "barewire run src/server.ts --watch",
      test: "node --import jiti/register --test test/server.test.ts",
      typecheck: "tsc",
    },
    dependencies: { barewire: `file:${tarball}`, zod: dependencies.zod },
    devDependencies: {
      "@types/node": devDependencies["@types/node"],
      jiti: dependencies.jiti,
      typescript: devDependencies.typescript,
    },
  };
}

function projectFiles(name: string): Map<string, string | Buffer> {
  const manifest: Manifest = JSON.parse(readFileSync(join(packageRoot, "package.json"), "utf8"));
  const tarball = `vendor/barewire-${manifest.version}.tgz`;
  const files = new Map<string, string | Buffer>([
    ["package.json", `${JSON.stringify(projectManifest(name, tarball, manifest), null, 2)}\n`],
    // npm leaves a .gitignore out of a package, so the template cannot hold one.
    [".gitignore", "node_modules/\n"],
    [tarball, packSelf(manifest)],
  ]);
  const template = join(packageRoot, "template");
  for (const path of readdirSync(template, { recursive: true, encoding: "utf8" })) {
    const source = join(template, path);
    if (statSync(source).isFile()) files.set(path, readFileSync(source, "utf8").replaceAll(TEMPLATE_NAME, name));
  }
  return files;
}

function projectName(folder: string): string {
  const name = basename(resolve(folder))
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .replace(/^-|-$/g, "");
  return name || TEMPLATE_NAME;
}

function quoted(folder: string): string {
  if (/^[\p{L}\p{N}_./-]+$/u.test(folder)) return folder;
  return process.platform === "win32" ? `"${folder}"` : `'${folder.replaceAll("'", "'\\''")}'`;
}

export default defineCommand({
  usage: "init DIR",
  description:
    "Writes a small working server in TypeScript: a tool, a resource, a prompt, tests and a recorded session. The project\n" +
    "is named after DIR, which must be new or empty, and holds the copy of barewire that wrote it.",
  example: "barewire init my-server",
  flags: {},
  async run({ positionals }) {
    const [folder] = positionals;
    if (!folder || positionals.length > 1) throw new Error("Name one folder, as in: barewire init my-server");
    if (existsSync(folder)) {
      if (!statSync(folder).isDirectory()) throw new Error(`${folder} is a file. Name a new or empty folder.`);
      const found = readdirSync(folder).find((name) => !INCIDENTAL.has(name));
      if (found) throw new Error(`${folder} is not empty: it has ${found}. Name a new or empty folder.`);
    }
    for (const [path, content] of projectFiles(projectName(folder))) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), content, { flag: "wx" });
    }
    console.log(`Wrote a server in ${resolve(folder)}. Next:

  cd ${quoted(folder)}
  npm install
  npm test
  npx barewire call convert value=5 from=km to=mi -- barewire run src/server.ts
  npx barewire install claude-desktop -- barewire run src/server.ts`);
    return 0;
  },
});
