import { resolve } from "node:path";
import { defineCommand, suggestion } from "./command.ts";
import { clients } from "./install/clients.ts";
import { launchOf, nameOf } from "./install/launch.ts";
import { addEntry } from "./install/settings.ts";

const clientNames = Object.keys(clients);

function readVariable(flag: string): [string, string] {
  const [, name, given] = /^([A-Za-z_]\w*)(?:=(.*))?$/s.exec(flag) ?? [];
  if (name === undefined) throw new Error("--env takes NAME=VALUE, or NAME alone to copy its value from here.");
  const value = given ?? process.env[name];
  if (value === undefined) throw new Error(`--env ${name} has no value, and ${name} is not set.`);
  return [name, value];
}

export default defineCommand({
  usage: "install CLIENT [options] -- COMMAND…",
  description:
    `Adds a stdio server to a client's settings. CLIENT is one of ${clientNames.join(", ")}.\n` +
    "Paths become absolute. Other entries and comments are kept, and the old file is left as a backup.",
  example: "barewire install claude-desktop -- barewire sqlite shop.db",
  flags: {
    name: { value: "NAME", help: "The entry's name (default: from the command's file or folder)" },
    env: { value: "NAME[=VALUE]", multiple: true, help: "Set this variable for the server (repeatable)" },
    file: { value: "FILE", help: "Change this file, such as a project's, in place of the user's settings" },
    force: { help: "Replace a different entry of the same name" },
    print: { help: "Only show the entry" },
  },
  async run({ flags, positionals, command }) {
    const [typed = ""] = positionals;
    const key = clientNames.find((name) => name.replace("-", "") === typed.toLowerCase().replace(/[-_ ]/g, ""));
    const client = key && clients[key];
    if (!client) {
      const problem = typed ? `Unknown client ${typed}.${await suggestion(typed, clientNames)}` : "Name a client.";
      throw new Error(`${problem} The clients are ${clientNames.join(", ")}.`);
    }
    if (positionals.length > 1 || command.length === 0)
      throw new Error(`Put the server's command after --, as in: barewire install ${key} -- node server.js`);
    const launch = launchOf(command, Object.fromEntries((flags.env ?? []).map(readVariable)));
    const name = flags.name ?? nameOf(command);
    if (!/^[A-Za-z0-9][\w-]*$/.test(name)) throw new Error("--name takes letters, digits, - and _.");
    const entry = { ...client.fixed, ...launch };
    const file = flags.file === undefined ? client.file() : resolve(flags.file);
    if (flags.print) {
      console.error(`For ${file}:`);
      console.log(JSON.stringify({ [client.section]: { [name]: entry } }, null, 2));
      return 0;
    }
    const { changed, backup, isPlainJson } = addEntry(file, [client.section, name], entry, flags.force);
    console.log(changed ? `Added ${name} to ${file}:` : `${name} is already in ${file}:`);
    console.log(`  ${[launch.command, ...launch.args].join(" ")}`);
    if (backup) console.log(`The old file is ${backup}.`);
    if (changed) console.log(client.next);
    if (!isPlainJson && !client.readsComments)
      console.error(`The file has comments or trailing commas, which ${key} cannot read. Take them out.`);
    return 0;
  },
});
