// TARGET, as `check`, `call`, `record` and `replay` take it: `-- COMMAND…` or `--url URL`.
import { existsSync } from "node:fs";
import { validateHeaderName, validateHeaderValue } from "node:http";
import { constants } from "node:os";
import which from "which";
import { serverName } from "../client/sign-in/store.ts";
import { StoredAuthorizer } from "../client/sign-in/stored-authorizer.ts";
import type { StdioTargetOptions } from "../client/targets/stdio.ts";
import type { HttpHeaders, Target } from "../client/wire.ts";
import { isSecretName } from "../support/credentials.ts";
import { Secrets } from "../support/secrets.ts";
import { safeLine } from "../support/terminal.ts";
import { type FlagValues, milliseconds, ownCommand } from "./command.ts";
import { openBrowser } from "./open-browser.ts";

export const targetFlags = {
  url: { value: "URL", help: "The server's http(s):// or ws(s):// endpoint, in place of -- COMMAND" },
  header: {
    value: "'NAME: VALUE'",
    multiple: true,
    help: "Send this HTTP header; $VARIABLE in it is read from the environment (repeatable)",
  },
  timeout: { value: "SECONDS", help: "How long to wait for each message (default 10)" },
} as const;

type TargetInvocation = { flags: FlagValues<typeof targetFlags>; command: string[] };

export interface Destination {
  command: string[];
  url: URL | undefined;
  headers: HttpHeaders;
  timeoutMs: number;
  /** The credentials in the headers, the URL, the command and the environment. */
  secrets: Secrets;
  /** Sends and renews the token that `barewire login` stored. Absent for a command, and with an Authorization header. */
  authorizer: StoredAuthorizer | undefined;
}

export interface TargetOptions extends Pick<StdioTargetOptions, "onStderr"> {
  /** A person is there, so a sign-in that has lapsed, or lacks a scope, may be made again in the browser. */
  interactive?: boolean;
}

function readHeader(flag: string, secrets: Secrets): [string, string] {
  const colon = flag.indexOf(":");
  const name = flag.slice(0, Math.max(colon, 0)).trim().toLowerCase();
  const value = flag.slice(colon + 1).replace(/\$(?:([A-Za-z_]\w*)|\{(\w+)\})/g, (_, bare, braced) => {
    const variable = bare ?? braced;
    const found = process.env[variable]?.trim();
    if (!found) throw new Error(`--header ${name} uses $${variable}, which is not set.`);
    secrets.add(variable, found);
    return found;
  });
  try {
    validateHeaderName(name);
    validateHeaderValue(name, value);
  } catch {
    // The flag itself is not shown, as it may hold a credential.
    throw new Error("--header takes 'Name: value' on one line, such as 'Authorization: Bearer $TOKEN'.");
  }
  secrets.notice(value.trim(), name);
  return [name, value.trim()];
}

function readUrl(text: string, secrets: Secrets, taker = "--url"): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^(http|ws)s?:$/.test(url.protocol))
    throw new Error(`${taker} takes an address that starts with http://, https://, ws:// or wss://.`);
  secrets.add("password", url.password);
  for (const [name, value] of url.searchParams) if (name === "key" || isSecretName(name)) secrets.add(name, value);
  return url;
}

/** The one URL that `login` and `logout` take. A WebSocket's server is signed in to over HTTP. */
export function readServer([text, extra]: string[], secrets: Secrets): { url: URL; server: string } {
  if (text === undefined || extra !== undefined) throw new Error("Give the URL of one server. See --help.");
  const url = readUrl(text, secrets, "This command");
  url.protocol = url.protocol.replace("ws", "http");
  return { url, server: serverName(url) };
}

export function openSignInPage(url: string): void {
  console.error(`Sign in on this page. If no browser shows it, open it yourself:\n\n  ${url}\n`);
  openBrowser(url);
}

function authorizerFor(url: URL, secrets: Secrets, interactive: boolean): StoredAuthorizer {
  return new StoredAuthorizer(serverName(url), {
    onSecret: (secret) => secrets.add("token", secret),
    onAdvice: (text) => console.error(safeLine(secrets.hide(text))),
    openPage: interactive ? openSignInPage : undefined,
  });
}

/** Explains the usual reasons why a command is not found. */
function readCommand(command: string[]): string[] {
  const [program, ...args] = command;
  if (program === undefined || which.sync(program, { nothrow: true })) return command;
  if (program === "barewire") return [...ownCommand(), ...args];
  if (existsSync(program))
    throw new Error(`Cannot start ${program} by itself. Put the program that runs it first, such as node or python.`);
  // The rest is not shown, as it may hold a credential.
  const [, first] = /^(\S+)\s/.exec(program) ?? [];
  if (first && which.sync(first, { nothrow: true }))
    throw new Error(`Leave out the quotes around the command that starts with ${first}.`);
  return command;
}

export function readDestination({ flags, command }: TargetInvocation, interactive = false): Destination {
  if ((flags.url === undefined) === (command.length === 0))
    throw new Error("Name one server: either -- COMMAND… at the end, or --url URL.");
  if (flags.header && flags.url === undefined) throw new Error("--header needs --url: stdio has no headers.");
  const secrets = new Secrets();
  secrets.noticeAll(process.env);
  for (const [index, argument] of command.entries()) {
    const [, name, value] = /^-*([\w-]+)(?:=(.*))?$/s.exec(argument) ?? [];
    if (name && (value !== undefined || argument.startsWith("-")))
      secrets.notice(value ?? command[index + 1] ?? "", name);
    else secrets.notice(argument);
  }
  // The server is in a process group of its own, so Ctrl-C does not reach it. A handler of our exit event kills it,
  // and that event comes only if we exit rather than die of the signal.
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const)
    process.on(signal, () => process.listenerCount(signal) > 1 || process.exit(128 + constants.signals[signal]));
  const url = flags.url === undefined ? undefined : readUrl(flags.url, secrets);
  const headers = Object.fromEntries((flags.header ?? []).map((flag) => readHeader(flag, secrets)));
  return {
    command: readCommand(command),
    url,
    headers,
    timeoutMs: milliseconds("timeout", flags.timeout ?? "10"),
    secrets,
    authorizer: url && !("authorization" in headers) ? authorizerFor(url, secrets, interactive) : undefined,
  };
}

export async function readTarget(
  invocation: TargetInvocation,
  { onStderr, interactive }: TargetOptions = {},
): Promise<Destination & { target: Target; hasToken: boolean }> {
  const destination = readDestination(invocation, interactive);
  const { url, command, headers, timeoutMs, authorizer } = destination;
  const overNetwork = { headers, timeoutMs, authorizer };
  const hasToken = "authorization" in headers || (await authorizer?.read()) !== undefined;
  let target: Target;
  if (!url) target = (await import("../client/targets/stdio.ts")).stdioTarget(command, { onStderr });
  else if (url.protocol.startsWith("ws"))
    target = (await import("../client/targets/ws.ts")).webSocketTarget(url, overNetwork);
  else target = (await import("../client/targets/http.ts")).httpTarget(url, overNetwork);
  return { ...destination, target, hasToken };
}
