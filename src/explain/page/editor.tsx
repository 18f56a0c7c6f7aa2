// The boxes in which a message is written by hand, in the inspector and in the lessons.
import type { JSX, Ref } from "preact";
import { parseJson } from "../../client/wire.ts";
import { compacted, indented } from "../json.ts";

interface EditorProps {
  label: string;
  value: string;
  onInput(value: string): void;
  placeholder?: string;
  box?: Ref<HTMLTextAreaElement>;
}

/** Ctrl+Enter submits the form that it is in. */
export function Editor({ label, value, onInput, placeholder, box }: EditorProps): JSX.Element {
  return (
    <label class="editor">
      <span>{label}</span>
      <textarea
        ref={box}
        value={value}
        placeholder={placeholder}
        rows={Math.min(30, Math.max(2, value.split("\n").length))}
        spellcheck={false}
        autocapitalize="off"
        onInput={(event) => onInput(event.currentTarget.value)}
        onKeyDown={(event) => {
          if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.currentTarget.form?.requestSubmit();
        }}
      />
    </label>
  );
}

export const forEditing = (text: string): string => (parseJson(text) === undefined ? text : indented(compacted(text)));

/** On stdio a line break ends a message, so what was laid out for editing is sent as one line. */
export function oneLine(text: string): string {
  return parseJson(text) === undefined ? text.replace(/(?<!\s)\s*\n\s*/g, " ") : compacted(text);
}

/** Reads `Name: value` lines. A name without a value is `null`. */
export function readHeaders(text: string): Record<string, string | null> {
  const lines = text.split("\n").filter((line) => line.trim());
  return Object.fromEntries(
    lines.map((line) => {
      const [, name, value] = /^\s*([\w-]+)\s*:([\t\x20-\x7e]*)$/.exec(line) ?? [];
      if (!name) throw new Error(`Write each header in ASCII as Name: value, which "${line}" is not.`);
      return [name.toLowerCase(), value?.trim() || null];
    }),
  );
}
