import { Secrets } from "../support/secrets.ts";
import { paintFor, safeLine, safeText } from "../support/terminal.ts";
import { locateTranscript } from "../transcript/corpus.ts";
import { streamTranscript } from "../transcript/file.ts";
import { type Change, type Impact, sentenceOf } from "../transcript/offer/changes.ts";
import { compareOffers, liveOffer, type Offer, recordedOffer } from "../transcript/offer/offer.ts";
import { mapStrings } from "../transcript/pattern.ts";
import { defineCommand, type Invocation } from "./command.ts";
import { readTarget, targetFlags } from "./target.ts";

const diffFlags = {
  header: targetFlags.header,
  timeout: targetFlags.timeout,
  strict: { help: "Exit with 1 also for a change that may break callers" },
  json: { help: "Print the changes as JSON" },
} as const;

type Source = { file: string } | { url?: string; command: string[] };

function sourcesOf({ flags, positionals, command }: Invocation<typeof diffFlags>): [Source, Source] {
  const sources = positionals.map(
    (name): Source => (/^(http|ws)s?:\/\//i.test(name) ? { url: name, command: [] } : { file: name }),
  );
  const split = sources.length === 0 ? command.indexOf("--") : -1;
  if (split !== -1 && split !== command.lastIndexOf("--"))
    throw new Error("A command has -- in it, so it is unclear where the second starts. Record one of them first.");
  const commands = split === -1 ? [command] : [command.slice(0, split), command.slice(split + 1)];
  const [before, after, extra] = [
    ...sources,
    ...commands.filter((each) => each.length > 0).map((command) => ({ command })),
  ];
  if (!before || !after || extra) throw new Error("Name two servers or recordings, the older first. See --help.");
  if (flags.header && ![before, after].some((source) => "url" in source))
    throw new Error("--header needs a URL: stdio has no headers.");
  return [before, after];
}

function print(changes: Change[], notes: string[]): void {
  const paint = paintFor(process.stdout);
  const colours = { breaks: "red", "may break": "yellow", safe: "green" } as const;
  const count = (impact: Impact): number => changes.filter((change) => change.impact === impact).length;
  const tally = `${count("breaks")} breaking, ${count("may break")} undecided, ${count("safe")} safe.`;
  const lines = [
    ...changes.map((change) => paint(colours[change.impact], safeLine(sentenceOf(change)))),
    ...notes.map(safeLine),
    changes.length > 0 ? tally : "No changes.",
  ];
  console.log(lines.join("\n"));
}

export default defineCommand({
  usage: "diff [options] OLD NEW",
  description:
    "Compares the tools, prompts, resources and capabilities that two servers offer, and says which changes break\n" +
    "callers. OLD and NEW are each a recording, a URL, or -- COMMAND… at the end. It calls no tool.\n" +
    "Exit status: 0 if no change breaks callers, 1 if one does, 2 if the two could not be compared.",
  example: "barewire diff session.jsonl -- node server.js\n  barewire diff -- node old.js -- node new.js",
  flags: diffFlags,
  async run(invocation) {
    const { header, timeout, strict, json } = invocation.flags;
    const secrets = [new Secrets()];
    const hide = (text: string): string => secrets.reduce((rest, each) => each.hide(rest), text);
    async function offerOf(source: Source, like?: Offer): Promise<Offer> {
      if ("file" in source) return recordedOffer(streamTranscript(locateTranscript(source.file)));
      const { url, command } = source;
      const server = await readTarget({ flags: { url, timeout, header: url ? header : undefined }, command });
      secrets.push(server.secrets);
      return liveOffer(server.target, server.timeoutMs, like).catch((error: Error) => {
        throw new Error(hide(error.message));
      });
    }
    // A recording is read first, so that the server can be asked as its client asked.
    const sources = sourcesOf(invocation);
    const [first, second] = "file" in sources[1] ? [sources[1], sources[0]] : sources;
    const one = await offerOf(first);
    const other = await offerOf(second, one);
    const [before, after] = first === sources[0] ? [one, other] : [other, one];
    const found = { before: before.name, after: after.name, ...compareOffers(before, after) };
    const shown = mapStrings(found, hide) as typeof found;
    const passed = !found.changes.some(({ impact }) => impact === "breaks" || (strict && impact === "may break"));
    if (json) console.log(safeText(JSON.stringify({ diff: 1, passed, ...shown }, null, 2)));
    else print(shown.changes, shown.notes);
    return passed ? 0 : 1;
  },
});
