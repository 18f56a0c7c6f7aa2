import { once } from "node:events";
import { setFlagsFromString } from "node:v8";
import { explain } from "../explain/explain.ts";
import { pageOf } from "../explain/html.ts";
import { Spool } from "../explain/spool.ts";
import type { Fault, Story } from "../explain/story.ts";
import { terminalLines } from "../explain/terminal.ts";
import { paintFor } from "../support/terminal.ts";
import { fixtureNames, locateTranscript } from "../transcript/corpus.ts";
import { readTranscript, streamTranscript, type TranscriptStream } from "../transcript/file.ts";
import { columns, defineCommand } from "./command.ts";
import { writeMarkup } from "./write-markup.ts";

async function print(lines: Iterable<string>): Promise<void> {
  const { stdout } = process;
  // Quitting a pager is no error.
  stdout.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") console.error(`barewire: ${error.message}`);
    process.exit(error.code === "EPIPE" ? 0 : 2);
  });
  let chunk = "";
  for (const line of lines) {
    chunk += `${line}\n`;
    if (chunk.length < 65_536) continue;
    if (!stdout.write(chunk)) await once(stdout, "drain");
    chunk = "";
  }
  stdout.write(chunk);
}

/** No text of a story has a NUL, so that can end each one. */
function* textsIn(pieces: Iterable<string>): Generator<string> {
  for (const piece of pieces) yield* piece.split("\0").slice(0, -1);
}

async function printStory(transcript: TranscriptStream, verbose: boolean | undefined): Promise<Story> {
  // Nothing can be printed before the end, as a later line may change an entry. Whole messages wait on disk until then.
  const spool = new Spool();
  const story = explain(transcript, (entry) => {
    if (verbose) spool.append(`${entry.text ?? ""}\0`);
    if (verbose) entry.gist = undefined;
    entry.text = undefined;
  });
  const { stdout } = process;
  const texts = textsIn(spool.read());
  await print(terminalLines(story, { columns: stdout.columns || 100, paint: paintFor(stdout), verbose, texts }));
  return story;
}

function writePage(transcript: TranscriptStream, path: string): Story {
  const { story, pieces } = pageOf(transcript);
  writeMarkup("html", path, pieces);
  console.error(`Wrote ${path}. ${story.verdict}`);
  return story;
}

function fixtureList(): string[] {
  const rows = fixtureNames().map((name): [string, string] => [
    name,
    readTranscript(locateTranscript(name)).header.title ?? "",
  ]);
  return ["Sessions that come with barewire. Show one with: barewire explain NAME", "", columns(rows)];
}

export default defineCommand({
  usage: "explain [FILE | NAME] [options]",
  description:
    "Shows a recorded session as a sequence, with what each message means and any rule that either side broke.\n" +
    "NAME is a session that comes with barewire; give nothing to list those. Exits with 1 if the server broke a MUST.",
  example: "barewire explain 2026-07-28/tutorial-asking --html session.html",
  flags: {
    html: { value: "OUT", help: "Write one self-contained page instead" },
    verbose: { help: "Print each message whole, with its headers" },
    live: { help: "Show FILE in a browser, and follow it as it grows" },
    "strict-client": { help: "Exit with 1 if the client broke a MUST, too" },
  },
  async run({ flags, positionals, command }) {
    const [name, extra] = [...positionals, ...command];
    if (extra !== undefined) throw new Error(`Unexpected ${extra}. Name one session; a page goes after --html.`);
    if (name === undefined) {
      if (flags.html !== undefined || flags.live)
        throw new Error("Name a session, as in: barewire explain FILE --html OUT.");
      await print(fixtureList());
      return 0;
    }
    const path = locateTranscript(name);
    // Given plenty of memory, V8 lets garbage pile up to three times the size of a story before it collects any.
    setFlagsFromString("--heap-growing-percent=60");
    if (flags.live) {
      if (flags.html !== undefined) throw new Error("Choose one of --live and --html.");
      await (await import("./live.ts")).serveLive(path);
      return 0;
    }
    const transcript = streamTranscript(path);
    const story =
      flags.html === undefined ? await printStory(transcript, flags.verbose) : writePage(transcript, flags.html);
    const counts = ({ side, failed }: Fault): boolean => failed && (side === "server" || !!flags["strict-client"]);
    return story.entries.some(({ faults }) => faults?.some(counts)) ? 1 : 0;
  },
});
