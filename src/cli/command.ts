import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";

export interface Flag {
  /** The name of its value in the help, such as FILE. A flag without one is a switch. */
  value?: string;
  multiple?: true;
  help: string;
}

export type FlagValues<Flags extends Record<string, Flag>> = {
  [Name in keyof Flags]?: Flags[Name] extends { value: string }
    ? Flags[Name] extends { multiple: true }
      ? string[]
      : string
    : boolean;
};

export interface Invocation<Flags extends Record<string, Flag>> {
  flags: FlagValues<Flags>;
  positionals: string[];
  /** Everything after `--`. */
  command: string[];
}

export interface Command<Flags extends Record<string, Flag> = Record<string, Flag>> {
  usage: string;
  description: string;
  example: string;
  flags: Flags;
  /** Returns the exit status, or nothing to keep serving. What it throws is printed as one message, with status 2. */
  run(invocation: Invocation<Flags>): Promise<0 | 1 | undefined>;
}

export function defineCommand<const Flags extends Record<string, Flag>>(command: Command<Flags>): Command<Flags> {
  return command;
}

/** The copy of barewire that is running. The build puts every module in one folder. */
export function ownCommand(): [node: string, script: string] {
  return [process.execPath, fileURLToPath(new URL("cli.js", import.meta.url))];
}

export function columns(rows: [string, string][]): string {
  const width = Math.max(...rows.map(([left]) => left.length));
  return rows.map(([left, right]) => `  ${left.padEnd(width)}  ${right}`).join("\n");
}

/** The value of a flag that takes a positive number of seconds, in milliseconds. */
export function milliseconds(flag: string, seconds: string): number {
  const value = Number(seconds) * 1000;
  // Timers overflow above 2^31 ms and then fire at once.
  if (!(value >= 1 && value < 2 ** 31))
    throw new Error(`--${flag} takes a positive number of seconds, not "${seconds}".`);
  return Math.round(value);
}

export async function suggestion(typed: string, known: string[]): Promise<string> {
  const { didYouMean } = await import("../support/nearest.ts");
  return didYouMean(typed, known);
}

function help({ usage, description, example, flags }: Command): string {
  const rows = Object.entries(flags).map(([name, flag]): [string, string] => [
    `--${name} ${flag.value ?? ""}`,
    flag.help,
  ]);
  const options = columns([...rows, ["--help", "Show this help"]]);
  return `Usage: barewire ${usage}\n\n${description}\n\nOptions:\n${options}\n\nExample:\n  ${example}`;
}

export async function runCommand(definition: Command, argv: string[]): Promise<0 | 1 | undefined> {
  const split = argv.includes("--") ? argv.indexOf("--") : argv.length;
  const args = argv.slice(0, split);
  if (args.includes("--help") || args.includes("-h")) {
    console.log(help(definition));
    return 0;
  }
  const options = Object.fromEntries(
    Object.entries(definition.flags).map(([name, flag]) => [
      name,
      { type: flag.value ? "string" : "boolean", multiple: flag.multiple ?? false } as const,
    ]),
  );
  for (const token of parseArgs({ args, options, strict: false, tokens: true }).tokens) {
    if (token.kind !== "option" || Object.hasOwn(options, token.name)) continue;
    const known = [...Object.keys(options), "help"].map((name) => `--${name}`);
    const typed = args[token.index]?.split("=")[0] ?? token.rawName;
    throw new Error(`Unknown option ${typed}.${await suggestion(typed, known)} See --help.`);
  }
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  return definition.run({ flags: values as FlagValues<Command["flags"]>, positionals, command: argv.slice(split + 1) });
}
