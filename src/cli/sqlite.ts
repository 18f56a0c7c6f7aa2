import { loadDriver, readHeader } from "../sqlite/file.ts";
import { DEMO } from "../sqlite/messages.ts";
import { assemble } from "../sqlite/server.ts";
import { defineCommand, milliseconds } from "./command.ts";
import { serve, serveFlags } from "./serve.ts";

export default defineCommand({
  usage: "sqlite FILE | --config FILE | --demo [options]",
  description: "Serves a SQLite file, read-only: with open SQL, or with the tools that a config declares.",
  example: "barewire sqlite shop.db",
  flags: {
    config: { value: "FILE", help: "Declared tools, resources, prompts, notes and limits, in YAML or JSON" },
    demo: { help: "Serve a built-in shop with made-up orders" },
    timeout: { value: "SECONDS", help: "Stop a query after this long (default 30)" },
    ...serveFlags,
  },
  async run({ flags, positionals, command }) {
    const files = [...positionals, ...command, ...(flags.demo ? [DEMO] : [])];
    if (files.length > 1) throw new Error("Give one database: a file, or --demo. Quote a path that has spaces.");
    if (!files[0] && !flags.config) throw new Error("Give a database file, --config FILE or --demo. See --help.");
    if (/\.(ya?ml|jsonc?)$/i.test(files[0] ?? "")) throw new Error(`Name a config with --config ${files[0]}.`);
    const timeoutSeconds = flags.timeout === undefined ? undefined : milliseconds("timeout", flags.timeout) / 1000;
    // Checked in this process, so that the first replies need not wait for a child to start.
    const { server } = await assemble(
      { database: files[0], config: flags.config, limits: { timeoutSeconds } },
      ({ file }) => {
        if (file !== DEMO) readHeader(file);
        loadDriver();
      },
    );
    return serve(server, flags);
  },
});
