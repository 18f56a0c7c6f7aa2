import { styleText } from "node:util";

/** Controls, which can move the cursor or retitle the window, and marks that reorder or break a line. */
const unsafe = /[\p{Cc}\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ufeff\p{Cs}]/gu;

function escaped(character: string): string {
  const short = { "\n": "\\n", "\r": "\\r", "\t": "\\t" }[character];
  return short ?? `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** Someone else's text as one line that a terminal will only show. JSON stays JSON. */
export function safeLine(text: string): string {
  return text.replace(unsafe, escaped);
}

/** The same, keeping line breaks and tabs. */
export function safeText(text: string): string {
  return text
    .replaceAll("\r\n", "\n")
    .replace(unsafe, (character) => (character === "\n" || character === "\t" ? character : escaped(character)));
}

export type Paint = (style: "red" | "green" | "yellow" | "cyan" | "dim" | "bold", text: string) => string;
export const plain: Paint = (_, text) => text;

/** Colours where the stream is a terminal that has them. Node reads NO_COLOR and TERM for this. */
export function paintFor(stream: NodeJS.WriteStream): Paint {
  return stream.isTTY && stream.hasColors() ? styleText : plain;
}
