import { checkDriver, readHeader } from "../sqlite/file.ts";
import { DEMO } from "../sqlite/messages.ts";
import { assemble } from "../sqlite/server.ts";
import { defineCommand, milliseconds } from "./command.ts";
import { serve, serveFlags } from "./serve.ts";

export default defineCommand({
  usage: "sqlite FILE... | --config FILE | --demo [options]",
  description: "Serves SQLite files: with read-only SQL, or with the tools that a config declares.",
  example: "barewire sqlite shop.db",
  flags: {
    config: { value: "FILE", help: "Declared tools, resources, prompts, notes and limits, in YAML or JSON" },
    demo: { help: "Serve a built-in shop with made-up orders" },
    timeout: { value: "SECONDS", help: "Stop a query after this long (default 30)" },
    hide: { value: "TABLE[.COLUMN]", multiple: true, help: "Keep this from open SQL. May be repeated" },
    extension: { value: "FILE", multiple: true, help: "Load this SQLite extension. May be repeated" },
    "export-dir": { value: "DIR", help: "Offer export_query, which writes whole results to this folder" },
    "allow-locks": { help: "Lock a file that is in use instead of copying it. Its owner's writes may then fail" },
    ...serveFlags,
  },
  async run({ flags, positionals, command }) {
    const files = [...positionals, ...command, ...(flags.demo ? [DEMO] : [])];
    if (!files[0] && !flags.config) throw new Error("Give a database file, --config FILE or --demo. See --help.");
    const config = files.find((file) => /\.(ya?ml|jsonc?)$/i.test(file));
    if (config) throw new Error(`Name a config with --config ${config}.`);
    const timeoutSeconds = flags.timeout === undefined ? undefined : milliseconds("timeout", flags.timeout) / 1000;
    const options = {
      database: files.length > 0 ? files : undefined,
      config: flags.config,
      limits: { timeoutSeconds },
      hide: flags.hide,
      extensions: flags.extension,
      exportDir: flags["export-dir"],
      allowLocks: flags["allow-locks"],
    };
    // Checked in this process, so that the first replies need not wait for a child to start.
    const { server } = await assemble(options, (path) => {
      if (path !== DEMO) readHeader(path);
      checkDriver();
    });
    return serve(server, flags);
  },
});
