// The control for one value of a schema. A value of `undefined` is left out of what is sent.
import type { JSX } from "preact";
import { useId, useState } from "preact/hooks";
import { at, isObject, stringAt } from "../../../client/message.ts";
import type { Choice } from "../../../client/schemas.ts";
import { parseJson } from "../../../client/wire.ts";
import type { JsonObject } from "../../../protocol/types.ts";
import { isSecretName } from "../../../support/credentials.ts";
import { asText } from "../../../transcript/pattern.ts";
import { lossOf } from "../../../transcript/transcript.ts";
import { type Control, controlFor, initialValue, resolved } from "./schema.ts";

interface FieldProps {
  name: string;
  schema: unknown;
  root: unknown;
  depth: number;
  isRequired: boolean;
  value: unknown;
  onChange(value: unknown): void;
}

type InputProps = FieldProps & { schema: JsonObject; control: Control; id: string };

/** Why JSON that was typed cannot be sent as it stands, or else the empty string. */
export function jsonProblem(text: string): string {
  if (text.trim() === "") return "";
  try {
    const loss = lossOf(JSON.parse(text));
    return loss ? `This has ${loss}. Send it as a raw message.` : "";
  } catch (error) {
    return `This is not JSON: ${(error as Error).message}`;
  }
}

const yesOrNo: Choice[] = [{ value: true }, { value: false }];
const labelOf = ({ title, value }: Choice): string => title ?? asText(value);
const same = (left: unknown, right: unknown): boolean => JSON.stringify(left) === JSON.stringify(right);

function Input({ name, schema, control, id, isRequired, value, onChange }: InputProps): JSX.Element {
  // What is being typed may not be a value yet, as `1e` or `{"a"` are not.
  const [typed, setTyped] = useState(value === undefined ? "" : JSON.stringify(value));
  const shared = { id, name, required: isRequired, "aria-describedby": `${id}-about` };
  const onJson = ({ currentTarget: box }: { currentTarget: HTMLInputElement | HTMLTextAreaElement }): void => {
    const json = box.type === "number" && box.value ? `${Number(box.value)}` : box.value;
    box.setCustomValidity(jsonProblem(json));
    setTyped(box.value);
    onChange(parseJson(json));
  };
  if (control.type === "boolean" && isRequired)
    return (
      <input {...shared} required={false} type="checkbox" checked={value === true} onInput={() => onChange(!value)} />
    );
  if (control.type === "boolean" || control.type === "choice") {
    const choices = control.type === "choice" ? control.choices : yesOrNo;
    return (
      <select {...shared} onChange={(event) => onChange(choices[event.currentTarget.selectedIndex - 1]?.value)}>
        <option value="">{isRequired ? "Choose…" : "Left out"}</option>
        {choices.map((choice) => (
          <option value={labelOf(choice) || " "} selected={same(choice.value, value)}>
            {labelOf(choice)}
          </option>
        ))}
      </select>
    );
  }
  if (control.type === "number" || control.type === "integer") {
    const [min, max] = [schema.minimum, schema.maximum].map((limit) => (typeof limit === "number" ? limit : undefined));
    const step = control.type === "integer" ? 1 : "any";
    return <input {...shared} type="number" step={step} min={min} max={max} value={typed} onInput={onJson} />;
  }
  if (control.type === "json")
    return (
      <textarea
        {...shared}
        class="json"
        rows={2}
        placeholder="JSON"
        spellcheck={false}
        value={typed}
        onInput={onJson}
      />
    );
  const text = {
    ...shared,
    value: typeof value === "string" ? value : "",
    placeholder: stringAt(schema, "format"),
    onInput: ({ currentTarget }: { currentTarget: { value: string } }) => onChange(currentTarget.value || undefined),
  };
  if (isSecretName(name) || schema.format === "password" || schema.writeOnly === true)
    return <input {...text} type="password" autocomplete="off" />;
  const submitOnEnter = (event: KeyboardEvent): void => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    (event.currentTarget as HTMLTextAreaElement).form?.requestSubmit();
  };
  return <textarea {...text} rows={text.value.split("\n").length} spellcheck={false} onKeyDown={submitOnEnter} />;
}

function Items({ name, control, root, depth, isRequired, value, onChange }: InputProps): JSX.Element | null {
  const items = Array.isArray(value) ? value : [];
  const change = (next: unknown[]): void => onChange(next.length > 0 || isRequired ? next : undefined);
  // Each control keeps what was typed into it, so all are made anew when they shift.
  const [removals, setRemovals] = useState(0);
  if (control.type === "choices") {
    const has = (choice: Choice): boolean => items.some((item) => same(item, choice.value));
    const toggle = (toggled: Choice): void =>
      change(control.choices.filter((choice) => has(choice) !== (choice === toggled)).map((choice) => choice.value));
    return (
      <div class="choices">
        {control.choices.map((choice) => (
          <label>
            <input type="checkbox" checked={has(choice)} onInput={() => toggle(choice)} /> {labelOf(choice)}
          </label>
        ))}
      </div>
    );
  }
  if (control.type !== "list") return null;
  const remove = (index: number, { currentTarget }: { currentTarget: HTMLElement }): void => {
    currentTarget.closest("fieldset")?.querySelector<HTMLElement>(":scope > button")?.focus();
    setRemovals(removals + 1);
    change(items.toSpliced(index, 1));
  };
  return (
    <>
      {items.map((item, index) => (
        <div class="item" key={`${removals} ${index}`}>
          <Field
            name={`${name}[${index}]`}
            {...{ schema: control.item, root, depth: depth + 1, isRequired: true, value: item }}
            onChange={(next) => change(items.with(index, next))}
          />
          <button
            type="button"
            class="small"
            aria-label={`Remove ${name}[${index}]`}
            onClick={(event) => remove(index, event)}
          >
            Remove
          </button>
        </div>
      ))}
      <button
        type="button"
        class="small"
        onClick={() => change([...items, initialValue(control.item, root, true, depth + 1)])}
      >
        Add to {name}
      </button>
    </>
  );
}

export function Members({
  control,
  root,
  depth,
  value,
  onChange,
}: Pick<InputProps, "control" | "root" | "depth" | "value" | "onChange">): JSX.Element {
  const members = control.type === "group" ? control.members : [];
  return (
    <>
      {members.map((member) => (
        <Field
          key={member.name}
          {...{ ...member, root, depth: depth + 1, value: at(value, member.name) }}
          onChange={(next) => onChange({ ...(isObject(value) && value), [member.name]: next })}
        />
      ))}
    </>
  );
}

function Field(props: FieldProps): JSX.Element {
  const { name, root, depth, isRequired, value, onChange } = props;
  const id = useId();
  const schema = resolved(props.schema, root);
  const control = controlFor(schema, root, depth);
  const input = { ...props, schema, control, id };
  const title = stringAt(schema, "title");
  const heading = (
    <>
      <code>{name}</code>
      {title && title.toLowerCase() !== name.toLowerCase() && <span> {title}</span>}
      {!isRequired && <small> optional</small>}
    </>
  );
  const about = (
    <p class="hint" id={`${id}-about`}>
      {stringAt(schema, "description")}
    </p>
  );
  if (control.type !== "group" && control.type !== "list" && control.type !== "choices") {
    return (
      <div class="field">
        <label for={id}>{heading}</label>
        <Input {...input} />
        {about}
      </div>
    );
  }
  const isLeftOut = value === undefined && !isRequired;
  return (
    <fieldset>
      <legend>{heading}</legend>
      {about}
      {control.type !== "group" ? <Items {...input} /> : !isLeftOut && <Members {...input} />}
      {control.type === "group" && !isRequired && (
        <button
          type="button"
          class="small"
          onClick={() => onChange(isLeftOut ? initialValue(schema, root, true, depth) : undefined)}
        >
          {isLeftOut ? "Fill in" : "Leave out"} {name}
        </button>
      )}
    </fieldset>
  );
}
