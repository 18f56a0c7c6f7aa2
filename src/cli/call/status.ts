import type { Progress } from "../../client/client.ts";
import { stringAt } from "../../client/message.ts";
import type { JsonObject } from "../../protocol/types.ts";
import { safeLine } from "../../support/terminal.ts";
import { widthOf } from "./table.ts";

const BAR_WIDTH = 24;

/** How a call is going: one line that is redrawn on a terminal, and plain lines elsewhere. */
export class Status {
  readonly #stream: NodeJS.WriteStream;
  #line = "";
  #step: unknown;

  constructor(stream: NodeJS.WriteStream) {
    this.#stream = stream;
  }

  progress({ progress, total, message }: Progress): void {
    const share = total ? Math.min(Math.max(progress / total, 0), 1) : Number.NaN;
    if (Number.isNaN(share)) return this.#show(`[${progress}] ${message ?? ""}`, message);
    const bar = "#".repeat(Math.round(share * BAR_WIDTH)).padEnd(BAR_WIDTH, "-");
    this.#show(`[${bar}] ${Math.floor(share * 100)}% ${message ?? ""}`, Math.floor(share * 10));
  }

  task(task: JsonObject): void {
    const line = `[${task.status}] ${stringAt(task, "statusMessage") ?? ""}`;
    this.#show(line, line);
  }

  /** Writes a text above the status line. */
  note(text: string): void {
    if (!text) return;
    const line = this.#line;
    this.clear();
    this.#stream.write(text);
    if (text.endsWith("\n")) this.#draw(line);
  }

  clear(): void {
    if (this.#line) this.#stream.write("\r\x1b[K");
    this.#line = "";
  }

  /** Away from a terminal, a line is written only when `step` changes, so that a log file stays short. */
  #show(text: string, step: unknown = ""): void {
    const line = safeLine(text.trimEnd());
    if (this.#stream.isTTY) this.#draw(line);
    else if (step !== this.#step) this.#stream.write(`${line}\n`);
    this.#step = step;
  }

  #draw(line: string): void {
    this.clear();
    // A line that wraps cannot be erased.
    const room = (this.#stream.columns || 80) - 1;
    const characters = [...line.slice(0, 2 * room)];
    while (widthOf(characters.join("")) > room) characters.pop();
    this.#line = characters.join("");
    this.#stream.write(this.#line);
  }
}
