import { mkdirSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { whileLocked } from "../support/file-lock.ts";
import { defineCommand, suggestion } from "./command.ts";
import { type ClientSettings, clients } from "./install/clients.ts";
import { extrasIn, json } from "./install/json.ts";
import { launchOf, nameOf, nameOfUrl } from "./install/launch.ts";
import { addEntry } from "./install/settings.ts";
import { readDestination, targetFlags } from "./target.ts";

const clientNames = Object.keys(clients);

function readVariable(flag: string): [string, string] {
  const [, name, given] = /^([A-Za-z_]\w*)(?:=(.*))?$/s.exec(flag) ?? [];
  if (name === undefined) throw new Error("--env takes NAME=VALUE, or NAME alone to copy its value from here.");
  const value = given ?? process.env[name];
  if (value === undefined) throw new Error(`--env ${name} has no value, and ${name} is not set.`);
  return [name, value];
}

interface Described {
  entry: object;
  name: string;
  /** What the user is shown of it, which leaves out variables and headers. */
  summary: string;
}

function describeCommand(client: ClientSettings, command: string[], variables: string[] = []): Described {
  const launch = launchOf(command, Object.fromEntries(variables.map(readVariable)));
  const summary = [launch.command, ...launch.args].join(" ");
  return { entry: { ...client.stdio, ...launch }, name: nameOf(command), summary };
}

function describeRemote(client: ClientSettings, flags: { url: string; header?: string[] }): Described {
  const { url, headers } = readDestination({ flags, command: [] });
  if (!url?.protocol.startsWith("http")) throw new Error("Clients reach a remote server by http:// or https://.");
  if (url.username || url.password) throw new Error("Clients refuse a URL with credentials in it. Use --header.");
  const entry = client.remote({ url: url.href, ...(flags.header && { headers }) });
  return { entry, name: nameOfUrl(url), summary: url.origin + url.pathname };
}

export default defineCommand({
  usage: "install CLIENT [options] (-- COMMAND… | --url URL)",
  description:
    "Adds a server to a client's settings: a command that the client starts, or the URL of a remote server.\n" +
    `CLIENT is one of ${clientNames.join(", ")}.\n` +
    "The command's paths become absolute. Other entries and comments are kept, and the old file is saved as FILE.bak.",
  example: "barewire install claude-desktop -- barewire sqlite shop.db",
  flags: {
    url: { value: "URL", help: "Add the remote server at this address, in place of -- COMMAND" },
    header: { ...targetFlags.header, help: "With --url, a header to send; $VARIABLE in it is read now (repeatable)" },
    name: { value: "NAME", help: "The entry's name (default: from the command's file or folder, or the URL's host)" },
    env: {
      value: "NAME[=VALUE]",
      multiple: true,
      help: "Set a variable for the server; NAME alone copies its value (repeatable)",
    },
    file: { value: "FILE", help: "Change this file, such as a project's, in place of the user's settings" },
    force: { help: "Replace a different entry of the same name" },
    print: { help: "Print the entry, and change no file" },
  },
  async run({ flags, positionals, command }) {
    const [typed = ""] = positionals;
    const key = clientNames.find((name) => name.replace("-", "") === typed.toLowerCase().replace(/[-_ ]|cli$/g, ""));
    const client = key && clients[key];
    if (!client) {
      const problem = typed ? `Unknown client ${typed}.${await suggestion(typed, clientNames)}` : "Name a client.";
      throw new Error(`${problem} The clients are ${clientNames.join(", ")}.`);
    }
    const { url, header, env } = flags;
    if (positionals.length > 1 || (command.length === 0) === (url === undefined))
      throw new Error(
        `Give either --url, or the server's command after --, as in: barewire install ${key} -- node server.js`,
      );
    if (url === undefined ? header : env) throw new Error("--env is for a command, and --header is for --url.");
    const server = url === undefined ? describeCommand(client, command, env) : describeRemote(client, { url, header });
    const { entry } = server;
    const name = flags.name ?? server.name;
    if (!/^[A-Za-z0-9][\w-]*$/.test(name)) throw new Error("--name takes letters, digits, - and _.");
    const { format, section, tolerates = [] } = client;
    const file = flags.file === undefined ? client.file() : resolve(flags.file);
    if (flags.print) {
      console.error(`For ${file}:`);
      console.log(format.stringify({ [section]: { [name]: entry } }));
      return 0;
    }
    const isPrivate = (header ?? env) !== undefined || /\?./.test(url ?? "");
    mkdirSync(dirname(file), { recursive: true });
    // Of two commands at once, the later would otherwise write the file without the other's entry.
    const { changed, backup, wasMadePrivate, text } = await whileLocked(`${file}.install`, async () =>
      addEntry(file, { format, path: [section, name], entry, replace: flags.force, isPrivate }),
    );
    console.log(changed ? `Added ${name} to ${file}:` : `${name} is already in ${file}:`);
    console.log(`  ${server.summary}`);
    if (backup) console.log(`The old file is ${backup}.`);
    if (changed && header?.some((text) => text.includes("$")))
      console.log("The file holds the value of each variable in --header, not its name.");
    if (wasMadePrivate) console.log("Only you can read the file now, as the entry may hold a credential.");
    if (changed) console.log(client.next);
    const unreadable = format === json ? extrasIn(text).filter((extra) => !tolerates.includes(extra)) : [];
    if (unreadable.length > 0)
      console.error(`The file has ${unreadable.join(" and ")}, which ${key} cannot read. Take them out.`);
    return 0;
  },
});
