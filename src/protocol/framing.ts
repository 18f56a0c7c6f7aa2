/** Stands for a line over the limit, whose rest is dropped as it arrives. */
export const OVERSIZED: unique symbol = Symbol("oversized line");

/** Splits a stream of text into lines. Lines are pulled, so that a busy reader can stop between two of them. */
export class LineReader {
  readonly #maxBytes: number;
  readonly #byteLength: (text: string) => number;
  #chunk = "";
  #offset = 0;
  /** The start of a line that earlier chunks began. It is never searched again, which keeps the time linear. */
  #partial = "";
  #partialBytes = 0;
  #dropping = false;

  constructor(maxBytes: number, byteLength: (text: string) => number) {
    this.#maxBytes = maxBytes;
    this.#byteLength = byteLength;
  }

  push(chunk: string): void {
    this.#chunk = this.#chunk.slice(this.#offset) + chunk;
    this.#offset = 0;
  }

  /** The next line that is not blank, without the space around it, or nothing until more is pushed. */
  next(): string | typeof OVERSIZED | undefined {
    while (this.#offset < this.#chunk.length) {
      const newline = this.#chunk.indexOf("\n", this.#offset);
      const complete = newline !== -1;
      const piece = this.#chunk.slice(this.#offset, complete ? newline : undefined);
      this.#offset += piece.length + (complete ? 1 : 0);
      if (this.#dropping) {
        this.#dropping = !complete;
        continue;
      }
      const line = this.#partial + piece;
      // Bytes are counted only from when the length no longer settles it.
      const surelyFits = line.length * 3 <= this.#maxBytes;
      const bytes = surelyFits ? 0 : this.#partialBytes + this.#byteLength(this.#partialBytes ? piece : line);
      this.#partial = "";
      this.#partialBytes = 0;
      if (bytes > this.#maxBytes) {
        this.#dropping = !complete;
        return OVERSIZED;
      }
      if (complete) {
        // This also takes off a byte order mark and the CR of a CRLF.
        const trimmed = line.trim();
        if (trimmed) return trimmed;
      } else {
        this.#partial = line;
        this.#partialBytes = bytes;
      }
    }
    return undefined;
  }
}
