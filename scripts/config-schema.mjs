import { writeFileSync } from "node:fs";
import { build } from "esbuild";

/** Writes the JSON Schema that editors use for a database config, from the Zod schema that reads one. */
export async function writeConfigSchema(file) {
  const entryPoints = ["src/sqlite/config/schema.ts"];
  const { outputFiles } = await build({ entryPoints, bundle: true, write: false, format: "esm", platform: "node" });
  const { configJsonSchema } = await import(
    `data:text/javascript;base64,${Buffer.from(outputFiles[0].contents).toString("base64")}`
  );
  writeFileSync(file, `${JSON.stringify(configJsonSchema(), null, 2)}\n`);
}
