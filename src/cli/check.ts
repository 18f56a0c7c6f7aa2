import { isObject } from "../client/message.ts";
import { parseJson } from "../client/wire.ts";
import { check } from "../conformance/check/check.ts";
import type { CheckOptions } from "../conformance/check/visit.ts";
import { type Baseline, parseBaseline } from "../conformance/report/baseline.ts";
import { rules } from "../conformance/rules/catalogue.ts";
import { modern, revisions } from "../conformance/shapes/revisions.ts";
import { parseKeepingDigits } from "../protocol/large-numbers.ts";
import type { JsonObject } from "../protocol/types.ts";
import { didYouMean } from "../support/nearest.ts";
import { readText } from "../support/read-text.ts";
import { fileCause } from "../transcript/file.ts";
import { defineCommand } from "./command.ts";
import { reportFlags, writeReport } from "./report.ts";
import { readTarget, targetFlags } from "./target.ts";

function readCall(flag: string): { name: string; arguments: JsonObject } {
  const [name = "", json = "{}"] = flag.split(/=(.*)/s);
  const given = parseJson(json);
  if (!isObject(given))
    throw new Error(`The arguments in --call ${name} must be a JSON object, as in --call 'add={"a":1,"b":2}'.`);
  if (parseKeepingDigits(json)) throw new Error(`--call ${name} has a number too large to send exactly.`);
  return { name, arguments: given };
}

/** A flag that may be repeated may also hold several words, with commas between. */
function wordsOf(values: string[] | undefined): string[] | undefined {
  return values?.flatMap((value) => value.toLowerCase().split(",")).map((word) => word.trim());
}

function readRevision(word: string): NonNullable<CheckOptions["revisions"]>[number] {
  const found =
    word === "modern" ? modern : [...revisions, "legacy" as const, "all" as const].find((one) => one === word);
  if (!found) throw new Error(`--revision takes all, modern, legacy or one of ${revisions.join(", ")}, not "${word}".`);
  return found;
}

/** The ids that `--skip` names. A `*` at the end stands for any ending. */
function readSkip(word: string): string[] {
  const ids = [...rules.values()].filter(({ side }) => side === "server").map(({ id }): string => id);
  const found = ids.filter((id) => (word.endsWith("*") ? id.startsWith(word.slice(0, -1)) : id === word));
  if (found.length === 0)
    throw new Error(
      `--skip takes a server's rule, and "${word}" is none.${didYouMean(word, ids)} --verbose lists them.`,
    );
  return found;
}

async function readBaseline(path: string): Promise<Baseline> {
  try {
    return parseBaseline(await readText(path));
  } catch (error) {
    const cause = fileCause((error as Error).cause ?? error);
    throw new Error(`Cannot use ${path} as a baseline: ${cause}. barewire check --json writes one.`);
  }
}

export default defineCommand({
  usage: "check [options] (-- COMMAND… | --url URL)",
  description:
    "Judges any MCP server against the specification, in the newest revision of each era that it speaks. It reads the\n" +
    "lists, the resources and the prompts, and calls a tool only if --call names it.\n" +
    "Exit status: 0 if no MUST is broken, 1 if one is, 2 if the server could not be judged.",
  example: "barewire check -- node server.js",
  flags: {
    ...targetFlags,
    call: { value: "TOOL[=JSON]", multiple: true, help: "Also call this tool, once in each revision (repeatable)" },
    revision: { value: "REVISION", multiple: true, help: "Judge this revision, or modern, legacy or all (repeatable)" },
    skip: { value: "RULE", multiple: true, help: "Leave this rule out; a final * matches any ending (repeatable)" },
    baseline: { value: "FILE", help: "Fail only on findings that are not in this earlier --json report" },
    ...reportFlags,
  },
  async run(invocation) {
    const { flags, positionals } = invocation;
    if (flags.call && /[={]/.test(positionals[0] ?? ""))
      throw new Error(`A tool's arguments are JSON here, as in --call 'add={"a":1,"b":2}'.`);
    if (positionals.length > 0)
      throw new Error(`Unexpected ${positionals[0]}. Put a command after --, and a URL after --url.`);
    const options = {
      calls: flags.call?.map(readCall),
      revisions: wordsOf(flags.revision)?.map(readRevision),
      skip: [...new Set(wordsOf(flags.skip)?.flatMap(readSkip))],
    };
    const baseline = flags.baseline === undefined ? undefined : await readBaseline(flags.baseline);
    const { target, timeoutMs, secrets, hasToken } = await readTarget(invocation);
    const suite = await check(target, { ...options, timeoutMs, hasToken }).catch(({ message }: Error) => {
      // It may quote the command, and what the server wrote on stderr.
      secrets.notice(message);
      throw new Error(secrets.hide(message));
    });
    return writeReport({ command: "check", target: target.name, suites: [suite] }, flags, secrets, baseline);
  },
});
