// One step of a lesson: what to know, a message to edit and send, and what the server made of it.
import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { broken, type Message, type Step } from "../../lessons.ts";
import type { Clause, Entry } from "../../story.ts";
import { useAttempt } from "../attempt.tsx";
import { Editor, forEditing } from "../editor.tsx";
import { Cited, Code, Prose } from "../text.tsx";
import { Caption, Finding } from "../wire/row.tsx";
import { type Classroom, isAsExpected } from "./classroom.ts";

/** A step that expects no reply has to wait a moment to know that none came. */
const silenceMs = 150;

export function Paragraphs({ texts }: { texts: string[] }): JSX.Element {
  return (
    <>
      {texts.map((text) => (
        <p>
          <Prose text={text} />
        </p>
      ))}
    </>
  );
}

function Reply({ entry, clauses }: { entry: Entry; clauses: Clause[] }): JSX.Element {
  const { kind, head, text, raw, meanings } = entry;
  return (
    <div class={`reply ${kind}`}>
      <Caption entry={entry} />
      {meanings.slice(0, 2).map((index) => (
        <Cited clause={clauses[index] as Clause} />
      ))}
      {(head || text) && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: a region that scrolls must be within reach of the keyboard
        <div class="scrolls" tabIndex={0}>
          {head && <Code class="head" text={head} />}
          {text && <Code text={text} json={!raw} />}
        </div>
      )}
    </div>
  );
}

interface StepProps {
  step: Step;
  number: number;
  classroom: Classroom;
  isDone: boolean;
  onSend(): void;
  onDone(): void;
}

export function StepCard({ step, number, classroom, isDone, onSend, onDone }: StepProps): JSX.Element {
  const prepared = ({ http, body }: Message): Message => ({
    http: http && { ...http, headers: classroom.filled(http.headers) },
    body: forEditing(classroom.filled(body)),
  });
  const [original] = useState(() => prepared(step));
  const [wrong] = useState(() => prepared(broken(step)));
  const [message, setMessage] = useState(original);
  const [sent, setSent] = useState<{ index: number; message: Message }>();
  const [failure, attempt] = useAttempt();
  const [sendButton, outcome] = [useRef<HTMLButtonElement>(null), useRef<HTMLDivElement>(null)];
  const { entries, clauses } = classroom.story;
  const [own, ...later] = sent ? entries.filter(({ index }) => index >= sent.index) : [];
  // The lesson's own message may skip what has not been taught yet, and a finding about that would only mislead.
  const faults = sent?.message === original ? undefined : own?.faults;
  const next = later.findIndex(({ from }) => from === "client");
  const replies = later.slice(0, next < 0 ? undefined : next).filter(({ kind }) => kind !== "end");
  const isRight = sent !== undefined && sent.message !== wrong && isAsExpected(step, replies);
  useEffect(() => {
    const timer = isRight ? setTimeout(onDone, replies.length > 0 ? 0 : silenceMs) : undefined;
    return () => clearTimeout(timer);
  }, [isRight, sent]);
  useEffect(() => {
    outcome.current?.scrollIntoView({ block: "nearest" });
  }, [sent, replies.length, isDone]);

  const submit = (event: Event): void => {
    event.preventDefault();
    attempt(async () => {
      setSent({ index: await classroom.send(message), message });
      onSend();
    });
  };
  const replaceWith = (other: Message) => (): void => {
    setMessage(other);
    sendButton.current?.focus();
  };
  const { http, body } = message;
  const { breakage } = step;
  return (
    <li class={`step ${isDone ? "done" : ""}`}>
      <span class="number" aria-hidden="true">
        {isDone ? "✓" : number}
      </span>
      <Paragraphs texts={step.prose} />
      <form class="card" onSubmit={submit}>
        {http && (
          <Editor
            label={`${http.method} /mcp, with these headers`}
            value={http.headers}
            onInput={(headers) => setMessage({ body, http: { ...http, headers } })}
          />
        )}
        {step.body && (
          <Editor
            label={http ? "Body" : "Your message"}
            value={body}
            onInput={(text) => setMessage({ http, body: text })}
          />
        )}
        {breakage && message === wrong && (
          <p class="fault">
            <Prose text={`\`${breakage.from}\` has become \`${breakage.to}\`. Send it, to see what the server says.`} />
          </p>
        )}
        {failure}
        <div class="buttons">
          <button type="submit" class={isDone ? "" : "primary"} ref={sendButton}>
            Send
          </button>
          {breakage && message !== wrong && (
            <button type="button" onClick={replaceWith(wrong)}>
              Break it
            </button>
          )}
          {message !== original && (
            <button type="button" onClick={replaceWith(original)}>
              Restore
            </button>
          )}
        </div>
      </form>
      <div class="outcome" role="status" ref={sent && outcome}>
        {breakage && sent?.message === wrong && (
          <p class="why">
            <b>Why it was refused.</b> <Prose text={breakage.why} />
          </p>
        )}
        {faults?.map((fault) => (
          <Finding fault={fault} />
        ))}
        {replies.map((entry) => (
          <Reply key={entry.index} entry={entry} clauses={clauses} />
        ))}
        {own && replies.length === 0 && <p class="hint">Nothing came back.</p>}
        {own && !isRight && !isDone && (
          <p class="hint">
            {message === original && sent?.message === original
              ? "An earlier change has led the server elsewhere. Start the lesson again to go on."
              : "Restore the message and send it, to go on."}
          </p>
        )}
      </div>
    </li>
  );
}
