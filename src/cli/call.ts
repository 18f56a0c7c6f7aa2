import { Client, type RequestOptions } from "../client/client.ts";
import { type ListKind, lists } from "../client/lists.ts";
import { arrayAt, at, stringAt } from "../client/message.ts";
import { textsSchema } from "../client/schemas.ts";
import type { WireEvent, WireMessage } from "../client/wire.ts";
import { describeEvent } from "../conformance/report/describe.ts";
import { METHOD_NOT_FOUND, RpcError } from "../protocol/errors.ts";
import type { JsonObject } from "../protocol/types.ts";
import { clip } from "../support/clip.ts";
import { didYouMean } from "../support/nearest.ts";
import { safeLine, safeText } from "../support/terminal.ts";
import { finishesWithin } from "../support/wait.ts";
import { hasRoundedInteger, readArguments } from "./call/arguments.ts";
import { showLists } from "./call/lists.ts";
import { Questions } from "./call/questions.ts";
import { showPrompt, showResource, showToolResult } from "./call/results.ts";
import { Status } from "./call/status.ts";
import { defineCommand } from "./command.ts";
import { readTarget, targetFlags } from "./target.ts";

/** A result, and how to put it for a person. */
type Outcome = [result: JsonObject, show: (result: JsonObject) => string];

const LISTS = new Map<string, ListKind[]>([
  ["list", ["tools", "resources", "resourceTemplates", "prompts"]],
  ["tools", ["tools"]],
  ["resources", ["resources", "resourceTemplates"]],
  ["prompts", ["prompts"]],
]);

async function listOffered(client: Client, kind: ListKind): Promise<JsonObject[]> {
  if (!at(client.greeting, "capabilities", lists[kind].capability)) return [];
  return client.list(kind).catch((error) => {
    // Many servers with resources have no method for templates.
    if (kind === "resourceTemplates" && error instanceof RpcError && error.code === METHOD_NOT_FOUND) return [];
    throw error;
  });
}

async function listAll(client: Client, kinds: ListKind[] = []): Promise<Outcome> {
  const offered: JsonObject = {};
  for (const kind of kinds) offered[kind] = await listOffered(client, kind);
  return [offered, showLists];
}

async function perform(client: Client, words: string[], isPrompt: boolean, options: RequestOptions): Promise<Outcome> {
  const [name, ...pairs] = words;
  if (name === undefined) return listAll(client, LISTS.get(isPrompt ? "prompts" : "list"));
  const named = (entry: JsonObject): boolean => entry.name === name;
  const tools = isPrompt ? [] : await listOffered(client, "tools");
  const tool = tools.find(named);
  if (tool) return [await client.callTool(name, readArguments(pairs, tool.inputSchema), options), showToolResult];
  const prompts = await listOffered(client, "prompts");
  const prompt = prompts.find(named);
  if (prompt) {
    const args = readArguments(pairs, textsSchema(arrayAt(prompt, "arguments"))) as Record<string, string>;
    return [await client.getPrompt(name, args, options), showPrompt];
  }
  if (/^[a-z][a-z\d+.-]*:/i.test(name)) {
    if (pairs.length > 0) throw new Error("A resource takes no arguments. Put the values in its URI.");
    return [await client.readResource(name, options), showResource];
  }
  if (LISTS.has(name) && pairs.length === 0) return listAll(client, LISTS.get(name));
  const known = [...tools, ...prompts].map((entry) => String(entry.name));
  const kinds = isPrompt ? "prompt" : "tool or prompt";
  throw new Error(
    `The server has no ${kinds} named ${name}.${didYouMean(name, known) || " Give no name to list them."}`,
  );
}

function logLine({ method, params }: JsonObject): string | undefined {
  if (method !== "notifications/message") return undefined;
  return `[${stringAt(params, "level")}] ${stringAt(params, "data") ?? JSON.stringify(at(params, "data"))}\n`;
}

/** Text from the server that is no message. A reply may be lost in it, and the call would then time out unexplained. */
function isJunk(event: WireEvent): event is WireMessage {
  return event.kind === "message" && event.from === "server" && event.message === undefined && event.text.trim() !== "";
}

export default defineCommand({
  usage: "call [NAME [ARGUMENT=VALUE…] | URI] [options] (-- COMMAND… | --url URL)",
  description:
    "Calls a tool, gets a prompt or reads a resource on any MCP server. With no name, it lists what the server offers,\n" +
    "and the name tools, resources or prompts lists one kind. Each value takes its type from the tool's schema: write an\n" +
    "object as JSON, and an array as JSON or by repeating its name. The result goes to stdout. Logs, progress and the\n" +
    "server's questions go to stderr, and the answers are read from stdin.\n" +
    "Exit status: 0 if it worked, 1 if the server answered with an error, 2 if the call could not be made.",
  example: "barewire call add a=1 b=2 -- barewire run server.ts",
  flags: {
    ...targetFlags,
    timeout: { value: "SECONDS", help: "How long to wait for a reply, or for more progress (default 60)" },
    prompt: { help: "Take NAME for a prompt, even if a tool has the same name" },
    revision: { value: "REVISION", help: "Speak this revision, or modern or legacy (default: the server's newest)" },
    json: { help: "Print the whole result, or the error, as JSON" },
    wire: { help: "Also print every message, on stderr" },
  },
  async run({ flags, positionals, command }) {
    const status = new Status(process.stderr);
    const questions = new Questions(status);
    // A server that fails to start has its last words in the error, so they are held back until it has answered.
    let early: string | undefined = "";
    const onStderr = (text: string): void => {
      if (early === undefined) note(text);
      else early += text;
    };
    const invocation = { flags: { timeout: "60", ...flags }, command };
    const interactive = process.stdin.isTTY && process.stderr.isTTY;
    const { target, timeoutMs, secrets } = await readTarget(invocation, { onStderr, interactive });
    const note = (text = ""): void => status.note(safeText(secrets.hide(text)));
    const interrupt = new AbortController();
    let client: Client | undefined;
    let reply: WireMessage | undefined;
    try {
      client = await Client.connect(target, {
        timeoutMs,
        revision: flags.revision,
        logLevel: "info",
        capabilities: { extensions: { "io.modelcontextprotocol/tasks": {} } },
        elicit: (params) => questions.ask(params),
        onNotification: (notification) => note(logLine(notification)),
        onWarning: (text) => note(`${text}\n`),
        onEvent(event) {
          if (event.kind === "message" && event.from === "server" && at(event.message, "result")) reply = event;
          if (flags.wire) note(`${safeLine(secrets.hide(describeEvent(event, Infinity)))}\n`);
          else if (target.transport === "stdio" && isJunk(event))
            note(
              `The server wrote this on stdout, which is only for messages: ${clip(secrets.hide(event.text), 200)}\n`,
            );
        },
      });
      note(early);
      early = undefined;
      const outcome = perform(client, positionals, flags.prompt ?? false, {
        signal: interrupt.signal,
        onProgress: (progress) => status.progress(progress),
        onTask: (task) => status.task(task),
      });
      process.once("SIGINT", async () => {
        interrupt.abort();
        // The server gets a moment to hear of the cancellation.
        await finishesWithin(Promise.allSettled([outcome]), 1000);
        await client?.close();
        process.exit(130);
      });
      const [result, show] = await outcome;
      status.clear();
      const exact =
        reply && hasRoundedInteger(result) ? (await import("./call/exact.ts")).exactResult(result, reply) : undefined;
      const text = flags.json ? (exact?.json ?? JSON.stringify(result, null, 2)) : show(exact?.value ?? result);
      const failed = result.isError === true;
      if (failed && !flags.json) note(`${text}\n`);
      else console.log(safeText(text));
      return failed ? 1 : 0;
    } catch (error) {
      status.clear();
      // The handler above ends the process.
      if (interrupt.signal.aborted) return undefined;
      if (!(error instanceof RpcError)) throw new Error(secrets.hide((error as Error).message));
      const { code, message, data } = error;
      if (!client) throw new Error(secrets.hide(`Cannot connect. ${message}`));
      if (flags.json) console.log(safeText(JSON.stringify({ error: { code, message, data } }, null, 2)));
      else note(`Error ${code}: ${message}\n`);
      return 1;
    } finally {
      questions.close();
      if (!interrupt.signal.aborted) await client?.close();
    }
  },
});
