import { once } from "node:events";
import { mkdirSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { fixtureNames, locateTranscript } from "../replay/corpus.ts";
import { explain } from "../replay/explain/explain.ts";
import { pageOf } from "../replay/explain/html.ts";
import type { Story } from "../replay/explain/story.ts";
import { terminalLines } from "../replay/explain/terminal.ts";
import { fileCause, readTranscript } from "../replay/transcript/file.ts";
import { paintFor } from "../support/terminal.ts";
import { columns, defineCommand } from "./command.ts";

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

function fixtureList(): string[] {
  const rows = fixtureNames().map((name): [string, string] => [
    name,
    readTranscript(locateTranscript(name)).header.title ?? "",
  ]);
  return ["Sessions that come with barewire. Show one with: barewire explain NAME", "", columns(rows)];
}

function writePage(story: Story, path: string, source: string): void {
  const page = pageOf(story);
  try {
    const [there, read] = [path, source].map((file) => statSync(file, { throwIfNoEntry: false, bigint: true }));
    if (/\.jsonl$/i.test(path) || (there && there.ino === read?.ino && there.dev === read.dev))
      throw new Error("that is a transcript's name, and --html takes the page to write");
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, page);
  } catch (error) {
    throw new Error(`Cannot write ${path}: ${fileCause(error)}.`);
  }
  console.error(`Wrote ${path}. ${story.verdict}`);
}

export default defineCommand({
  usage: "explain [FILE | NAME] [options]",
  description:
    "Shows a recorded session as a sequence, with what each message means and any rule that the server broke.\n" +
    "NAME is a session that comes with barewire; give nothing to list those. Exits with 1 on a broken MUST.",
  example: "barewire explain 2026-07-28/tutorial-asking --html session.html",
  flags: {
    html: { value: "OUT", help: "Write one self-contained page instead" },
    verbose: { help: "Print each message whole, with its headers" },
  },
  async run({ flags, positionals, command }) {
    const [name, extra] = [...positionals, ...command];
    if (extra !== undefined) throw new Error(`Unexpected ${extra}. Name one session; a page goes after --html.`);
    if (name === undefined) {
      if (flags.html !== undefined) throw new Error("Name a session, as in: barewire explain FILE --html OUT.");
      await print(fixtureList());
      return 0;
    }
    const path = locateTranscript(name);
    const story = explain(readTranscript(path));
    const { stdout } = process;
    if (flags.html !== undefined) writePage(story, flags.html, path);
    else await print(terminalLines(story, { columns: stdout.columns || 100, paint: paintFor(stdout), ...flags }));
    return story.faults.some(({ failed }) => failed) ? 1 : 0;
  },
});
