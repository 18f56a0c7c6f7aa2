// Text that is too large to keep in memory until it is needed.
import { randomUUID } from "node:crypto";
import { appendFileSync, closeSync, openSync, readSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileCause } from "../transcript/file.ts";

const chunkSize = 1 << 16;

export class Spool {
  #file: number | undefined;
  /** What is not in the file yet. A short text never gets there. */
  #tail = "";
  /** The length in bytes of each piece that is in the file. */
  readonly #sizes: number[] = [];
  #failure: string | undefined;

  /** Never throws: a full disk is reported to whoever reads. */
  append(text: string): void {
    if (this.#failure) return;
    this.#tail += text;
    if (this.#tail.length < chunkSize) return;
    try {
      if (this.#file === undefined) {
        const path = join(tmpdir(), `barewire-${randomUUID()}`);
        this.#file = openSync(path, "ax+", 0o600);
        // A file without a name goes when the process does, however that ends.
        rmSync(path);
      }
      const bytes = Buffer.from(this.#tail);
      appendFileSync(this.#file, bytes);
      this.#sizes.push(bytes.length);
    } catch (error) {
      this.#failure = `Cannot keep the session in ${tmpdir()}: ${fileCause(error)}.`;
    }
    this.#tail = "";
  }

  /** All that has been appended so far, in pieces. A text that was appended at once is never split between two. */
  read(): Iterable<string> {
    if (this.#failure) throw new Error(this.#failure);
    return this.#pieces([...this.#sizes], this.#tail);
  }

  close(): void {
    if (this.#file !== undefined) closeSync(this.#file);
    this.#file = undefined;
    this.#failure = "The session has been replaced by a new one.";
  }

  *#pieces(sizes: number[], tail: string): Generator<string> {
    let position = 0;
    for (const size of sizes) {
      if (this.#file === undefined) throw new Error(this.#failure);
      const piece = Buffer.allocUnsafe(size);
      yield piece.toString("utf8", 0, readSync(this.#file, piece, 0, size, position));
      position += size;
    }
    yield tail;
  }
}
