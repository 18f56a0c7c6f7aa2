// `npm run -s example NAME [-- FLAGS]`.
import { readdirSync } from "node:fs";

const [name, ...flags] = process.argv.slice(2);
const names = readdirSync("examples", { withFileTypes: true })
  .filter((entry) => entry.isDirectory())
  .map((entry) => entry.name);
if (!names.includes(name)) {
  console.error(`Usage: npm run -s example NAME [-- FLAGS]\nNAME is one of ${names.join(", ")}.`);
  process.exit(2);
}

process.argv.splice(2, Infinity, "run", `examples/${name}/server.ts`, ...flags);
await import("../dist/cli.js");
