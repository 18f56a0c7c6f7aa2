// Reads a transcript while another process writes it. The file is the only buffer, so the writer never waits for us.
import { open } from "node:fs/promises";
import { parseJson } from "../../client/wire.ts";
import { pause } from "../../support/wait.ts";
import { fileCause } from "../../transcript/file.ts";
import type { LiveStory } from "./live-story.ts";

/** Polling works alike on every system and file system, which change notifications do not. */
const pollMs = 50;

/** Feeds each whole line to the story. Resolves once `written` is aborted and all that was written has been read. */
export async function follow(path: string, story: LiveStory, written: AbortSignal): Promise<void> {
  const file = await open(path).catch((error) => {
    throw new Error(`Cannot read ${path}: ${fileCause(error)}.`);
  });
  const [buffer, decoder] = [Buffer.alloc(1 << 18), new TextDecoder()];
  let [partial, position] = ["", 0];
  /** A file that was saved by hand may lack its last line break, so a last line that is whole is read without one. */
  let isPartialRead = false;
  try {
    for (;;) {
      const isLastLook = written.aborted;
      const { bytesRead } = await file.read(buffer);
      position += bytesRead;
      const lines = decoder.decode(buffer.subarray(0, bytesRead), { stream: true }).split("\n");
      lines[0] = partial + lines[0];
      partial = lines.pop() as string;
      for (const line of lines.slice(isPartialRead ? 1 : 0)) story.read(line);
      isPartialRead &&= lines.length === 0;
      if (bytesRead > 0) continue;
      if (!isPartialRead && partial.trimEnd().endsWith("}") && parseJson(partial) !== undefined) {
        isPartialRead = true;
        story.read(partial);
      }
      if (isLastLook) break;
      const stats = await file.stat();
      if (stats.isFile() && stats.size < position) throw new Error(`${path} has been overwritten. Open it again.`);
      await pause(pollMs, written);
    }
    story.finish();
  } finally {
    await file.close();
  }
}
