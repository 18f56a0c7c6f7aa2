import { existsSync } from "node:fs";
import { reserveStdout } from "../transport/stdout.ts";
import { defineCommand } from "./command.ts";
import { loadServer } from "./load-server.ts";
import { type ServeFlags, serve, serveFlags, wantsHttp } from "./serve.ts";

async function watch(file: string, paths: string[], flags: ServeFlags): Promise<undefined> {
  const missing = paths.find((path) => !existsSync(path));
  if (missing !== undefined) throw new Error(`--watch-path: there is no file or folder ${missing}.`);
  if (flags.ws || flags.sse) throw new Error("--watch serves stdio or --http. Leave out --ws and --sse.");
  if (!wantsHttp(flags)) return (await import("./watch/stdio.ts")).watchOnStdio({ file, paths, onStdio: true });
  const [{ readPort }, { watchOnHttp }] = await Promise.all([import("./serve-http.ts"), import("./watch/http.ts")]);
  const port = readPort(flags.port ?? (process.env.MCP_PORT || "8000"));
  return watchOnHttp({ file, paths, onStdio: false }, port, flags.host || process.env.MCP_HOST?.trim() || "127.0.0.1");
}

export default defineCommand({
  usage: "run MODULE [options]",
  description:
    "Serves the default export of a JavaScript or TypeScript module, which must be a server from createServer. It serves\n" +
    "stdio unless told otherwise, and whatever the module prints then goes to stderr. Types are not checked.",
  example: "barewire run server.ts --http",
  flags: {
    watch: { help: "Reload when the module or a file that it imports is saved, and keep clients connected" },
    "watch-path": {
      value: "PATH",
      multiple: true,
      help: "Also reload when this file or folder changes; implies --watch (repeatable)",
    },
    ...serveFlags,
  },
  async run({ flags, positionals, command }) {
    const [file, extra] = [...positionals, ...command];
    if (file === undefined || extra !== undefined) throw new Error("Name one module, as in: barewire run server.ts");
    const isWatched = process.env.BAREWIRE_WATCHED !== undefined;
    // A command that the module starts is not watched by our parent.
    delete process.env.BAREWIRE_WATCHED;
    if ((flags.watch || flags["watch-path"]) && !isWatched) return watch(file, flags["watch-path"] ?? [], flags);
    if (!wantsHttp(flags)) reserveStdout();
    if (isWatched) return (await import("./watch/child.ts")).serveForParent(file, flags);
    return serve(await loadServer(file), flags);
  },
});
