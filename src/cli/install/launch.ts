// Rewrites a server's command for a client, which starts it from a folder of its own choosing, often without the PATH.
import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join, parse, resolve, sep } from "node:path";
import which from "which";
import { fileStart } from "../../support/file-start.ts";
import { ownCommand } from "../command.ts";

export interface Launch {
  command: string;
  args: string[];
  env?: Record<string, string>;
}

const NODE_LAUNCHERS = /^(npx|npm|pnpm|pnpx|yarn)$/;
const SERVED_FILE = /^[^-].*\.([cm]?[jt]s|db|sqlite3?|ya?ml)$/i;
const UNTELLING_NAME = /^(server|index|main|app|cli|mcp|config|src|dist|build|lib|bin|)$/i;

const programName = (program: string): string => parse(program).name.toLowerCase();
const asName = (text: string): string => text.replace(/[^\w-]+/g, "-").replace(/^[-_]+|-+$/g, "") || "server";
const isFlag = (argument: string): boolean => argument.startsWith("-");

function localBin(name: string, folder = process.cwd()): string | undefined {
  const found = which.sync(join(folder, "node_modules", ".bin", name), { nothrow: true });
  return found ?? (dirname(folder) === folder ? undefined : localBin(name, dirname(folder)));
}

/** From any other folder, npx would fetch a package of that name instead of running this project's. */
function withoutNpx(words: string[]): string[] {
  if (programName(words[0] ?? "") !== "npx") return words;
  const [name = "", ...args] = words.slice(words.findIndex((word, index) => index > 0 && !/^(-y|--yes)$/.test(word)));
  const program = name === "barewire" ? name : /^\w[\w.-]*$/.test(name) && localBin(name);
  return program ? [program, ...args] : words;
}

/** The executable, and the arguments that come before the user's. */
function locate(program: string): [string, ...string[]] {
  if (/^node(\.exe)?$/i.test(program)) return [process.execPath];
  if (program === "barewire") return ownCommand();
  const found = which.sync(program, { nothrow: true });
  if (!found) throw new Error(`Cannot find the command ${program}. Give its path, or start with node for a script.`);
  // On Windows npm and npx are batch files, which not every client can start.
  const npmScript = join(dirname(found), "node_modules", "npm", "bin", `${programName(found)}-cli.js`);
  if (existsSync(npmScript)) return [process.execPath, npmScript];
  const isNodeScript = /^#!\S*env +node *\r?\n/.test(fileStart(found));
  // Links are otherwise kept: a Python virtual environment is known by the link's own path.
  return isNodeScript ? [process.execPath, realpathSync(found)] : [resolve(found)];
}

function absolute(text: string): string {
  // The client uses no shell, so nothing else would expand the ~.
  if (/^~[\\/]/.test(text)) return join(homedir(), text.slice(2));
  return /^\.\.?([\\/]|$)/.test(text) || (text !== "" && existsSync(text)) ? resolve(text) : text;
}

function absoluteArguments(program: string, args: string[]): string[] {
  // The arguments of these two name images, and paths inside a container.
  if (program === "docker" || program === "podman") return args;
  const first = args.findIndex((argument) => !isFlag(argument));
  return args.map((argument, index) => {
    const [, flag = "", value = argument] = /^(--[\w-]+=)(.*)$/s.exec(argument) ?? [];
    const owner = flag.slice(0, -1) || args[index - 1];
    // An audit log and a recording are written by the command, so they need not exist yet.
    if (program === "barewire" && (owner === "--audit" || (args[0] === "record" && value.endsWith(".jsonl"))))
      return flag + resolve(absolute(value));
    const isServed = program === "barewire" || (program === "node" && index === first);
    if (isServed && SERVED_FILE.test(value) && !existsSync(absolute(value)))
      throw new Error(`There is no file ${resolve(absolute(value))}.`);
    // A subcommand, a package or a script's name may match a folder by chance.
    const isWord = /^[\w-]+$/.test(argument) && (program === "npm" || (index === first && program !== "node"));
    return isWord || owner === "-m" || isFlag(value) ? argument : flag + absolute(value);
  });
}

/** The same command, made to work from any folder and with any PATH. */
export function launchOf(words: string[], variables: Record<string, string>): Launch {
  const [program = "", ...args] = withoutNpx(words);
  const name = programName(program);
  if (name === "barewire" && args.includes("--")) {
    // `barewire record FILE -- COMMAND…` starts a command of its own.
    const outer = launchOf([program, ...args.slice(0, args.indexOf("--"))], {});
    const inner = launchOf(args.slice(args.indexOf("--") + 1), variables);
    return { ...inner, command: outer.command, args: [...outer.args, "--", inner.command, ...inner.args] };
  }
  const listening = name === "barewire" && args.find((argument) => /^--(http|ws|sse)$/.test(argument));
  if (listening) throw new Error(`The client will talk to this command on stdio. Leave out ${listening}.`);
  const [command, ...leading] = locate(program);
  // Without --silent, npm prints the script's name on stdout.
  if (name === "npm") leading.push("--prefix", process.cwd(), "--silent");
  const env: Record<string, string> = {};
  // npx and its like start programs that look for node on the PATH.
  if (NODE_LAUNCHERS.test(name) && process.platform !== "win32")
    env.PATH = [...new Set([dirname(process.execPath), "/usr/local/bin", "/usr/bin", "/bin"])].join(delimiter);
  for (const [key, value] of Object.entries(variables)) env[key] = /[./\\]/.test(value) ? absolute(value) : value;
  return {
    command,
    args: [...leading, ...absoluteArguments(name, args)],
    ...(Object.keys(env).length > 0 && { env }),
  };
}

/** `shop` for shop.db, `weather` for weather/src/server.ts, and otherwise the package or the program. */
export function nameOf(words: string[]): string {
  const [program = "", ...args] = withoutNpx(words);
  const name = programName(program);
  if (name === "barewire" && args.includes("--")) return nameOf(args.slice(args.indexOf("--") + 1));
  const operands = args.filter((argument, index) => !isFlag(argument) && args[index - 1] !== "--audit");
  const file = name === "npm" ? "." : operands.find((operand) => parse(operand).ext && existsSync(operand));
  let chosen = name;
  if (/^(npx|pnpx|bunx|uvx)$/.test(name)) chosen = parse(operands[0]?.replace(/(?<=.)@.*/, "") ?? name).base;
  else if (file) {
    const { dir, name: stem } = parse(resolve(file));
    chosen = [...dir.split(sep), stem].findLast((part) => !UNTELLING_NAME.test(part)) ?? name;
  }
  return asName(chosen);
}

/** `example` for https://mcp.example.com/mcp. */
export function nameOfUrl({ hostname }: URL): string {
  if (/^[\d.]+$|:/.test(hostname)) return "server";
  return asName(hostname.split(".").find((label) => !/^(www|mcp|api)$/.test(label)) ?? "");
}
