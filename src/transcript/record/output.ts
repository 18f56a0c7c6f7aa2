import { appendFileSync, existsSync, fstatSync, openSync, rmSync, statSync } from "node:fs";
import { replaceFile } from "../../support/replace-file.ts";
import { fileCause, streamTranscript } from "../file.ts";
import { formatTranscript } from "../transcript.ts";
import { withEchoesCaptured } from "./echoes.ts";

/** What to do when the file exists. */
export type Collision = "refuse" | "replace" | "number";

export function requireFree(path: string, collision: Collision): void {
  if (collision === "refuse" && existsSync(path))
    throw new Error(`${path} exists. Add --force to replace it, or --number to write the next free name.`);
}

export class Output {
  readonly path: string;
  readonly #file: number;
  #hasFailed = false;

  constructor(path: string, file: number) {
    this.path = path;
    this.#file = file;
  }

  /** A full disk ends the recording, but not the session that someone is in the middle of. */
  write(text: string): void {
    try {
      if (!this.#hasFailed) appendFileSync(this.#file, text);
    } catch (error) {
      this.#hasFailed = true;
      console.error(`barewire: The recording stops here. Cannot write ${this.path}: ${fileCause(error)}.`);
    }
  }

  /** Captures those of these ids that the client had from the server. The file is replaced whole, or not at all. */
  captureEchoes(ids: Map<string, string | number>): void {
    try {
      // Another recorder may have taken the name meanwhile.
      if (ids.size === 0 || this.#hasFailed || statSync(this.path).ino !== fstatSync(this.#file).ino) return;
      const { header, steps } = streamTranscript(this.path);
      const lines = withEchoesCaptured(steps, ids);
      if (lines) replaceFile(this.path, formatTranscript(header, lines));
    } catch (error) {
      console.error(`barewire: The ids in ${this.path} were not captured: ${fileCause(error)}. Use replay --learn.`);
    }
  }
}

/** Each text goes straight to the file, so that a crash of the client, the server or the recorder loses nothing. */
export function createOutput(wanted: string, collision: Collision): Output {
  for (let number = 1; ; number++) {
    const path = number === 1 ? wanted : wanted.replace(/(\.jsonl)?$/i, `-${number}$1`);
    try {
      // The old file is removed rather than emptied, as another recorder may still be writing to it.
      if (collision === "replace" && statSync(path, { throwIfNoEntry: false })?.isFile()) rmSync(path);
      return new Output(path, openSync(path, "wx", 0o600));
    } catch (error) {
      const exists = (error as NodeJS.ErrnoException).code === "EEXIST";
      if (!exists || collision !== "number")
        throw new Error(`Cannot write ${path}: ${exists ? "it exists" : fileCause(error)}.`);
    }
  }
}
