import { Secrets } from "../support/secrets.ts";
import { locateTranscript } from "../transcript/corpus.ts";
import { streamTranscript } from "../transcript/file.ts";
import { listenLocally } from "../transcript/local.ts";
import { scriptOf } from "../transcript/mock/script.ts";
import { mockOnNetwork, mockOnStdio, type Watch } from "../transcript/mock/serve.ts";
import { ClientFaults, clientFlags, exitCleanlyOnSignals } from "./client-faults.ts";
import { defineCommand } from "./command.ts";
import { wantsHttp } from "./serve-flags.ts";
import { readPort } from "./serve-http.ts";

export default defineCommand({
  usage: "mock FILE [options]",
  description:
    "Serves a recording, for testing clients. Each request gets the answer that was recorded for the same method and\n" +
    "params. FILE may also name one of the package's fixtures. Any rule that the client breaks is shown on stderr.",
  example: "barewire mock 2026-07-28/tools --http",
  flags: {
    http: { help: "Serve HTTP and WebSocket on 127.0.0.1, in place of stdio" },
    port: { value: "PORT", help: "With --http, the port (default 8000; 0 picks a free one)" },
    ...clientFlags,
  },
  async run({ flags, positionals }) {
    const [file] = positionals;
    if (file === undefined || positionals.length > 1) throw new Error("Name one transcript to serve. See --help.");
    const script = scriptOf(streamTranscript(locateTranscript(file)));
    const faults = new ClientFaults(new Secrets(), flags["strict-client"]);
    const watch: Watch = (transport) => faults.watch(transport);
    if (flags["strict-client"]) exitCleanlyOnSignals();
    if (wantsHttp(flags)) {
      const { host } = await listenLocally(
        readPort(flags.port ?? (process.env.MCP_PORT || "8000")),
        mockOnNetwork(script, watch),
      );
      console.error(`Serving ${file} at http://${host}/mcp`);
    } else {
      if (process.stdin.isTTY) console.error("Waiting for JSON-RPC messages on stdin, one to a line. Ctrl-D ends it.");
      mockOnStdio(script, watch);
    }
    return undefined;
  },
});
