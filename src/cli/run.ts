import { reserveStdout } from "../transport/stdout.ts";
import { defineCommand } from "./command.ts";
import { loadServer } from "./load-server.ts";
import { serve, serveFlags, wantsHttp } from "./serve.ts";

export default defineCommand({
  usage: "run MODULE [options]",
  description:
    "Serves the default export of a JavaScript or TypeScript module, on stdio unless told otherwise.\n" +
    "On stdio, whatever the module prints goes to stderr.",
  example: "barewire run server.ts --http",
  flags: serveFlags,
  async run({ flags, positionals, command }) {
    const [file, extra] = [...positionals, ...command];
    if (file === undefined || extra !== undefined) throw new Error("Name one module, as in: barewire run server.ts");
    if (!wantsHttp(flags)) reserveStdout();
    return serve(await loadServer(file), flags);
  },
});
