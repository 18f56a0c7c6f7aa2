// `barewire/testing`: a client and a replayer for tests, with no port or process needed.
import { fileURLToPath } from "node:url";
import { Client, type ClientOptions } from "./client/client.ts";
import { memoryTarget, type TextServer } from "./client/targets/memory.ts";
import type { Listener, Target } from "./client/wire.ts";
import { exitStatus, type Report, type Suite, withoutSecrets } from "./conformance/report/report.ts";
import { terminalReport } from "./conformance/report/terminal.ts";
import { checkOptions } from "./protocol/options.ts";
import { Secrets } from "./support/secrets.ts";
import { readTranscript } from "./transcript/file.ts";
import { replayFile } from "./transcript/replay/file.ts";
import { whyNotPlayed } from "./transcript/replay/replay.ts";

export type { Client, ClientOptions, Progress, RequestOptions } from "./client/client.ts";
export { httpTarget } from "./client/targets/http.ts";
export type { TextConnection, TextServer } from "./client/targets/memory.ts";
export { stdioTarget } from "./client/targets/stdio.ts";
export { webSocketTarget } from "./client/targets/ws.ts";
export type { Target, WireEvent } from "./client/wire.ts";
export type { Finding, Outcome, Suite } from "./conformance/report/report.ts";

export interface ReplayOptions {
  /** Rewrites the file to say what the server says, in place of failing on a difference. */
  update?: boolean;
  /** Plays the file twice, and rewrites it with captures for the values that vary from run to run. */
  learn?: boolean;
  /** How long to wait for each message. Defaults to ten seconds. */
  timeoutMs?: number;
  /** Hears everything on the wire, in both directions. */
  onEvent?: Listener;
}

/** The server differed from the transcript, or broke a MUST. The message is the report. */
export class ReplayError extends Error {
  override readonly name = "ReplayError";
  readonly suite: Suite;

  constructor(report: Report) {
    super(terminalReport(report));
    this.suite = report.suites[0] as Suite;
  }
}

function targetOf(server: TextServer | Target): Target {
  if ("connect" in Object(server)) return memoryTarget(server as TextServer);
  if ("open" in Object(server)) return server as Target;
  throw new TypeError("Pass a server from createServer, or a target such as stdioTarget(…).");
}

/**
 * A client that has agreed on a revision with the server.
 *
 * @example
 * const client = await connect(server, { revision: "legacy" });
 * const { content } = await client.callTool("add", { a: 1, b: 2 });
 * await client.close();
 */
export async function connect(server: TextServer | Target, options?: ClientOptions): Promise<Client> {
  const known = "revision capabilities logLevel timeoutMs elicit sample roots onNotification onWarning onEvent";
  checkOptions("connect", options, known);
  return Client.connect(targetOf(server), options);
}

/**
 * Plays a transcript file against the server, and applies the rules. Rejects with `ReplayError` if either fails.
 *
 * @example
 * test("still says what it said", () => replay("session.jsonl", server));
 */
export async function replay(file: string | URL, server: TextServer | Target, options?: ReplayOptions): Promise<Suite> {
  checkOptions("replay", options, "update learn timeoutMs onEvent");
  const transcript = readTranscript(typeof file === "string" ? file : fileURLToPath(file));
  const target = targetOf(server);
  const obstacle = whyNotPlayed(transcript, target);
  if (obstacle) throw new Error(`${transcript.name} is ${obstacle}, so it was not played on ${target.transport}.`);
  const secrets = new Secrets();
  secrets.noticeAll(process.env);
  const suite = await replayFile(transcript, target, { ...options, secrets });
  const report: Report = { command: "replay", target: target.name, suites: [suite] };
  if (exitStatus(report) !== 0) throw new ReplayError(withoutSecrets(report, secrets));
  return suite;
}
