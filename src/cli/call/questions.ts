// client/elicitation at a terminal. Answers are lines on stdin, so a script can pipe them in.
import { createInterface, type Interface } from "node:readline";
import { arrayAt, at, stringAt } from "../../client/message.ts";
import { type Choice, choicesOf } from "../../client/schemas.ts";
import type { JsonObject } from "../../protocol/types.ts";
import { safeLine, safeText } from "../../support/terminal.ts";
import { propertiesOf, readValue } from "./arguments.ts";
import type { Status } from "./status.ts";

class InputEnded extends Error {}

function labelOf(name: string, field: unknown, choices: Choice[], isRequired: boolean): string {
  const type = stringAt(field, "type");
  const preset = at(field, "default");
  const named = choices.map(({ value, title }) => (title ? `${value} = ${title}` : value));
  const hints = [
    stringAt(field, "description"),
    type === "boolean" ? "y/n" : named.join(", ") || (stringAt(field, "format") ?? (type !== "string" && type)),
    type === "array" && "separate with commas",
    preset === undefined ? !isRequired && "optional" : `default ${preset}`,
  ].filter(Boolean);
  return `${stringAt(field, "title") ?? name}${hints.length > 0 ? ` (${hints.join("; ")})` : ""}: `;
}

function readAnswer(name: string, text: string, field: unknown, choices: unknown[]): unknown {
  const isList = at(field, "type") === "array";
  const value = isList ? text.split(",").map((part) => part.trim()) : readValue(name, text, field);
  const stray = choices.length > 0 ? [value].flat().find((part) => !choices.includes(part)) : undefined;
  if (stray !== undefined) throw new Error(`${name} takes ${choices.join(", ")}, not "${stray}".`);
  return value;
}

export class Questions {
  readonly #status: Status;
  #reader: Interface | undefined;
  #lines: AsyncIterator<string> | undefined;
  #turn: Promise<unknown> = Promise.resolve();

  constructor(status: Status) {
    this.#status = status;
  }

  /** A legacy server may send several at once, so each waits for the one before. */
  ask(params: JsonObject): Promise<JsonObject> {
    const answer = this.#turn.then(() => this.#answer(params));
    this.#turn = answer.catch(() => {});
    return answer.catch((error) => {
      if (error instanceof InputEnded) return { action: "cancel" };
      throw error;
    });
  }

  close(): void {
    this.#reader?.close();
  }

  async #answer(params: JsonObject): Promise<JsonObject> {
    this.#status.clear();
    this.#status.note(`The server asks: ${safeText(stringAt(params, "message") ?? "")}\n`);
    if (params.mode === "url") {
      this.#status.note(`  ${safeLine(String(params.url))}\n`);
      return { action: (await this.#agree("Open it yourself, if you trust it. Done?")) ? "accept" : "decline" };
    }
    const fields = propertiesOf(params.requestedSchema);
    const required = arrayAt(params, "requestedSchema", "required");
    const content = new Map<string, unknown>();
    for (const [name, field] of fields) content.set(name, await this.#field(name, field, required.includes(name)));
    // A person may still decline once the form is filled in, unless it was itself a yes or no.
    const isYesOrNo = fields.size === 1 && typeof [...content.values()][0] === "boolean";
    const needsConsent = fields.size === 0 || (process.stdin.isTTY && !isYesOrNo);
    if (needsConsent && !(await this.#agree(fields.size === 0 ? "Accept?" : "Send?"))) return { action: "decline" };
    return { action: "accept", content: Object.fromEntries(content) };
  }

  async #agree(question: string): Promise<boolean> {
    return (await this.#field(question, { type: "boolean" }, true)) === true;
  }

  async #field(name: string, field: unknown, isRequired: boolean): Promise<unknown> {
    const choices = choicesOf(at(field, "items") ?? field, field);
    const values = choices.map(({ value }) => value);
    for (;;) {
      const text = await this.#line(labelOf(name, field, choices, isRequired));
      try {
        if (text !== "") return readAnswer(name, text, field, values);
        if (at(field, "default") !== undefined || !isRequired) return at(field, "default");
        throw new Error(`${name} needs an answer.`);
      } catch (error) {
        // Only a person is asked again. A script's next line is meant for the next field.
        if (!process.stdin.isTTY) throw error;
        this.#status.note(`${safeLine((error as Error).message)}\n`);
      }
    }
  }

  async #line(prompt: string): Promise<string> {
    // The terminal's own line editing is left on, so Ctrl-C still raises SIGINT.
    this.#reader ??= createInterface({ input: process.stdin, terminal: false, crlfDelay: Infinity });
    this.#lines ??= this.#reader[Symbol.asyncIterator]();
    this.#status.note(safeLine(prompt));
    const { done, value } = await this.#lines.next();
    if (done || !process.stdin.isTTY) this.#status.note("\n");
    if (done) throw new InputEnded();
    return value.trim();
  }
}
