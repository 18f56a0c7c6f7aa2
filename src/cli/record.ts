import { publicName, requireReachable } from "../client/targets/http.ts";
import { startProcess } from "../client/targets/process.ts";
import type { Transport } from "../client/wire.ts";
import { type LocalHandlers, listenLocally } from "../transcript/local.ts";
import { httpProxy, socketProxy } from "../transcript/record/network.ts";
import { createOutput, requireFree } from "../transcript/record/output.ts";
import { Recorder } from "../transcript/record/recorder.ts";
import { proxyStdio } from "../transcript/record/stdio.ts";
import { ClientFaults, clientFlags, exitCleanlyOnSignals } from "./client-faults.ts";
import { defineCommand } from "./command.ts";
import { type Destination, readDestination, targetFlags } from "./target.ts";

type Start = (transport: Transport) => Recorder;

async function recordProcess({ command }: Destination, start: Start): Promise<void> {
  const server = await startProcess(command, {});
  const recorder = start("stdio");
  const status = await proxyStdio(server, (event) => recorder.see(event));
  // The client sees the server's own status.
  process.stdout.write("", () => process.exit(status));
}

async function recordNetwork(destination: Destination, url: URL, port: number, start: Start): Promise<void> {
  await requireReachable(url, destination.timeoutMs);
  // Every user of this machine can reach the port, so a stored sign-in is lent only under an address that is secret.
  const authorizer = (await destination.authorizer?.read()) && destination.authorizer;
  const prefix = authorizer ? `/${crypto.randomUUID()}` : "";
  const upstream = { ...destination, url, authorizer };
  const transport = url.protocol.startsWith("ws") ? "ws" : "http";
  const see: Recorder["see"] = (event, hasBody) => recorder.see(event, hasBody);
  let handlers: LocalHandlers = {};
  const finished = new Promise<Error | undefined>((finish) => {
    handlers =
      transport === "ws" ? { socket: socketProxy(upstream, see, finish) } : { request: httpProxy(upstream, see) };
  });
  const { server, host } = await listenLocally(port, handlers, prefix);
  const recorder = start(transport);
  console.error(
    `Point the client at ${transport}://${host}${prefix}${url.pathname}, which stands for ${publicName(url)}.`,
  );
  const error = await finished;
  server.close();
  if (error) throw error;
}

export default defineCommand({
  usage: "record FILE [options] (-- COMMAND… | --url URL)",
  description:
    "Stands between a client and a server, and writes what they say to FILE as it happens. With a command, give this\n" +
    "whole line to the client as its server. With --url, point the client at the address that is printed, and stop with\n" +
    "Ctrl-C. Credentials are left out of the file. Any rule that the client breaks is shown on stderr.\n" +
    "Exit status: the server's own if it is a command, and 2 if the recording could not start.",
  example: "barewire record session.jsonl -- node server.js",
  flags: {
    ...targetFlags,
    timeout: { value: "SECONDS", help: "With --url, how long to wait for a connection (default 10)" },
    port: { value: "PORT", help: "With --url, the local port to listen on (default: any free one)" },
    force: { help: "Replace FILE if it exists" },
    number: { help: "If FILE exists, write FILE-2, FILE-3 and so on; for clients that start a server twice" },
    live: { help: "Show the traffic in a browser as it passes" },
    ...clientFlags,
  },
  async run(invocation) {
    const { flags, positionals } = invocation;
    const [file] = positionals;
    if (file === undefined || positionals.length > 1) throw new Error("Name one file to write. See --help.");
    if (flags.force && flags.number) throw new Error("Choose one of --force and --number.");
    const destination = readDestination(invocation);
    const collision = flags.force ? "replace" : flags.number ? "number" : "refuse";
    requireFree(file, collision);
    // Only once the server is there, so that a mistyped command costs no file.
    const start: Start = (transport) => {
      const output = createOutput(file, collision);
      const { path } = output;
      const recorder = new Recorder(transport, destination.secrets, (text) => output.write(text));
      recorder.onEvent = new ClientFaults(destination.secrets, flags["strict-client"]).watch(transport);
      if (flags.live) import("./live.ts").then(({ showLive }) => showLive(path));
      process.on("exit", () => {
        output.captureEchoes(recorder.ids);
        const { variables } = recorder.maker;
        console.error(`Recorded ${recorder.messages} messages in ${path}.`);
        if (variables.size > 0)
          console.error(
            `The client sent credentials, which were left out. To replay, set ${[...variables].join(", ")}.`,
          );
      });
      return recorder;
    };
    if (destination.url) {
      if (flags["strict-client"]) exitCleanlyOnSignals();
      const { readPort } = await import("./serve-http.ts");
      await recordNetwork(destination, destination.url, readPort(flags.port ?? "0"), start);
    } else await recordProcess(destination, start);
    return 0;
  },
});
