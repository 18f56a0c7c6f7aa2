// Gets lines to a sink: in order, in batches, and without losing one when the sink fails.
import { after } from "../../handlers/host.ts";
import { attempt } from "../../handlers/maybe.ts";
import type { MaybePromise } from "../../protocol/types.ts";

/** Takes JSON texts without their newlines. If it throws or rejects, it is given the same ones again. */
export type AuditSink = (lines: string[]) => MaybePromise<unknown>;

export const RETRY_MS = 1000;
const SINK_TIMEOUT_MS = 5000;
const MAX_HELD = 16 * 2 ** 20;

/** The lines that go to the sink together. */
class Batch {
  readonly lines: string[] = [];
  settle!: (written: boolean) => void;
  readonly written: Promise<boolean> = new Promise((resolve) => {
    this.settle = resolve;
  });
}

export class Journal {
  readonly #sink: AuditSink;
  readonly #report: (error: unknown) => void;
  readonly #describeGap: (count: number) => string;
  #next = new Batch();
  #writing: Batch | undefined;
  #scheduled = false;
  #closing = false;
  /** Lines that the sink refused. */
  #failed: string[] = [];
  #held = 0;
  #dropped = 0;
  #failing = false;

  constructor(sink: AuditSink, report: (error: unknown) => void, describeGap: (count: number) => string) {
    this.#sink = sink;
    this.#report = report;
    this.#describeGap = describeGap;
  }

  get writable(): boolean {
    return !this.#failing && this.#held < MAX_HELD;
  }

  /** Resolves with whether the line was written. One that was not is kept, and tried again. */
  add(line: string): Promise<boolean> {
    const { lines, written } = this.#next;
    lines.push(line);
    this.#held += line.length;
    if (this.#failing) return Promise.resolve(false);
    // The process may exit before another turn of the event loop.
    if (this.#closing) this.#write();
    else if (!this.#scheduled) {
      this.#scheduled = true;
      setImmediate(() => {
        this.#scheduled = false;
        this.#write();
      });
    }
    return written;
  }

  /** Refusals keep coming while the sink is down, and memory is finite. Those that do not fit are counted. */
  addRefusal(line: string): void {
    if (this.#held < MAX_HELD) this.add(line);
    else this.#dropped++;
  }

  async close(): Promise<void> {
    this.#closing = true;
    await this.#writing?.written;
    this.#write();
    await this.#writing?.written;
    if (this.#failing) throw new Error(`The audit log lacks its last ${this.#held} characters: it cannot be written.`);
  }

  #write(): void {
    if (this.#writing || this.#held + this.#dropped === 0) return;
    const batch = this.#next;
    this.#next = new Batch();
    this.#writing = batch;
    const lines = this.#failed.concat(batch.lines);
    let size = this.#held;
    if (this.#dropped) {
      const gap = this.#describeGap(this.#dropped);
      lines.push(gap);
      this.#held += gap.length;
      size += gap.length;
      this.#dropped = 0;
    }
    // A sink that hangs counts as failed, but is given nothing more until it returns.
    const stopTimer = after(SINK_TIMEOUT_MS, () => this.#fail(batch, new Error("The sink does not answer.")));
    const end = (unwritten: string[]): void => {
      stopTimer();
      this.#writing = undefined;
      this.#failed = unwritten;
    };
    attempt(
      () => this.#sink(lines),
      () => {
        end([]);
        this.#held -= size;
        this.#failing = false;
        batch.settle(true);
        this.#write();
      },
      (error) => {
        end(lines);
        this.#fail(batch, error);
        after(RETRY_MS, () => this.#write());
      },
    );
  }

  #fail(batch: Batch, cause: unknown): void {
    if (!this.#failing) this.#report(new Error("The audit log cannot be written, so calls are refused.", { cause }));
    this.#failing = true;
    batch.settle(false);
    this.#next.settle(false);
    // Whoever adds a line after the sink is back needs a promise that is not settled yet.
    const { lines } = this.#next;
    this.#next = new Batch();
    for (const line of lines) this.#next.lines.push(line);
  }
}
