import { existsSync } from "node:fs";
import type { Suite } from "../conformance/report/report.ts";
import { locateTranscript, locateTranscripts } from "../transcript/corpus.ts";
import { readTranscript } from "../transcript/file.ts";
import { replayFile } from "../transcript/replay/file.ts";
import { whyNotPlayed } from "../transcript/replay/replay.ts";
import { defineCommand } from "./command.ts";
import { reportFlags, writeReport } from "./report.ts";
import { readTarget, targetFlags } from "./target.ts";

export default defineCommand({
  usage: "replay FILE… [options] (-- COMMAND… | --url URL)",
  description:
    "Plays the client's side of each transcript, compares what the server says, and applies the specification's rules.\n" +
    "FILE may also be a folder, which stands for the .jsonl files under it, or the name of one of the package's fixtures.\n" +
    "Exit status: 0 if all is as recorded, 1 for a difference or a broken MUST, 2 if nothing could be played.",
  example: "barewire replay session.jsonl -- node server.js",
  flags: {
    ...targetFlags,
    update: { help: "Rewrite each transcript to say what the server says now, unless a success became a failure" },
    learn: { help: "Play each transcript twice, and rewrite it to accept the values that vary between runs" },
    ...reportFlags,
  },
  async run(invocation) {
    const { flags, positionals } = invocation;
    if (positionals.length === 0) throw new Error("Name a transcript to replay. See --help.");
    if (flags.update && flags.learn) throw new Error("Choose one of --update and --learn.");
    const paths = positionals.flatMap(locateTranscripts);
    const fixture = (flags.update || flags.learn) && positionals.find((name) => !existsSync(name));
    if (fixture)
      throw new Error(`${fixture} belongs to the package. To rewrite it, copy ${locateTranscript(fixture)}.`);
    const { target, timeoutMs, secrets } = await readTarget(invocation);
    const transcripts = paths.map(readTranscript);
    const obstacles = transcripts.map((transcript) => whyNotPlayed(transcript, target));
    if (obstacles.every(Boolean))
      throw new Error(`Nothing was played on ${target.transport}: ${paths[0]} is ${obstacles[0]}.`);
    const suites: Suite[] = [];
    const options = { timeoutMs, secrets, update: flags.update, learn: flags.learn };
    for (const transcript of transcripts) suites.push(await replayFile(transcript, target, options));
    return writeReport({ command: "replay", target: target.name, suites }, flags, secrets);
  },
});
