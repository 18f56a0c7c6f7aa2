// The sequence diagram with its filter and its keys. Every page shows a session through this.
import type { ComponentChildren, JSX } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { type Entry, entryAt, isProblem, positionOf, type Story } from "../../story.ts";
import { filtered, matcher } from "./filter.ts";
import { barsAlong } from "./lanes.ts";
import { List } from "./list.tsx";
import { Facts, Findings } from "./overview.tsx";
import { Row } from "./row.tsx";

interface WireProps {
  story: Story;
  isLive?: boolean;
  /** Changes whenever the reader sends something, which they will want to see. */
  sent?: number;
  empty?: string;
  onEdit?(entry: Entry): void;
  /** Under the diagram. */
  children?: ComponentChildren;
}

function indexAt(target: EventTarget | null): number | undefined {
  const index = target instanceof Element ? target.closest<HTMLElement>(".row")?.dataset.index : undefined;
  return index === undefined ? undefined : Number(index);
}

function useWindowEvent<Type extends keyof WindowEventMap>(
  type: Type,
  listener: (event: WindowEventMap[Type]) => void,
) {
  useLayoutEffect(() => {
    addEventListener(type, listener);
    return () => removeEventListener(type, listener);
  });
}

export function Wire({
  story,
  isLive = false,
  sent,
  empty = "No messages.",
  onEdit,
  children,
}: WireProps): JSX.Element {
  const { entries, clauses } = story;
  const [query, setQuery] = useState("");
  const [onlyProblems, setOnlyProblems] = useState(false);
  /** `toggled` are the rows that differ from `all`. */
  const [open, setOpen] = useState({ all: false, toggled: new Set<number>() });
  const [current, setCurrent] = useState<number>();
  const [pointed, setPointed] = useState<number>();
  const list = useRef<List>(null);
  const box = useRef<HTMLInputElement>(null);
  const matches = useMemo(() => matcher(query), [query]);
  const filter = query.trim() + (onlyProblems ? "\nproblems" : "");
  const shown = useMemo(
    () => (filter ? filtered(entries, (entry) => matches(entry, clauses), onlyProblems) : entries),
    [entries, filter],
  );
  const bars = useMemo(() => barsAlong(shown), [shown]);
  const problems = useMemo(() => entries.filter(isProblem).length, [entries]);
  const isOpen = (index: number): boolean => open.all !== open.toggled.has(index);

  function toggle(index: number): void {
    const toggled = new Set(open.toggled);
    if (!toggled.delete(index)) toggled.add(index);
    list.current?.hold();
    setCurrent(index);
    setOpen({ ...open, toggled });
  }

  function goTo(entry: Entry | undefined, block: ScrollLogicalPosition = "nearest"): void {
    if (!entry) return;
    if (shown[positionOf(shown, entry.index)] !== entry) {
      setQuery("");
      setOnlyProblems(false);
    }
    setCurrent(entry.index);
    list.current?.reveal(entry.index, block);
  }

  function followHash(): void {
    const entry = entries.find(({ line }) => `#L${line}` === location.hash);
    if (entry && !isOpen(entry.index)) toggle(entry.index);
    goTo(entry, "center");
  }

  function onKey(event: KeyboardEvent): void {
    const target = event.target as Element;
    const isTyping = target.matches("input:not([type=checkbox]), textarea, select") && target !== box.current;
    if (event.ctrlKey || event.metaKey || event.altKey || isTyping || target.closest(".side, .stderr")) return;
    // After scrolling away from the current row, the reader is at what they can see.
    const visible = list.current?.visible() ?? [];
    const entry = current !== undefined && visible.includes(current) ? entryAt(entries, current) : undefined;
    const position = positionOf(shown, entry?.index ?? visible[0] ?? 0);
    const move = (step: number) => () => goTo(shown[entry ? position + step : position]);
    const later = (other: Entry, at: number): boolean => at >= position && other !== entry && isProblem(other);
    const anywhere = {
      j: move(1),
      k: move(-1),
      r: () => goTo(entryAt(entries, entry?.reply ?? entry?.parent)),
      n: () => goTo(shown.find(later) ?? shown.find(isProblem), "center"),
      "/": () => box.current?.select(),
      Home: () => goTo(shown[0]),
      End: () => goTo(shown.at(-1)),
    };
    const toFirstMatch = (): void => goTo(filter ? shown[0] : (entry ?? shown[position]));
    const actions: Record<string, () => void> =
      target === box.current
        ? { Enter: toFirstMatch, ArrowDown: toFirstMatch }
        : { ...anywhere, ...(target.matches(".handle") && { ArrowDown: move(1), ArrowUp: move(-1) }) };
    if (!actions[event.key]) return;
    event.preventDefault();
    actions[event.key]?.();
  }

  useWindowEvent("keydown", onKey);
  useWindowEvent("hashchange", followHash);
  useWindowEvent("click", ({ target }) => {
    // A link to the line that the address already names changes no hash.
    if (target instanceof HTMLAnchorElement && target.href === location.href) followHash();
  });
  useWindowEvent("pointerover", ({ target }) => setPointed(indexAt(target)));
  useWindowEvent("focusin", ({ target }) => {
    setPointed(undefined);
    setCurrent(indexAt(target) ?? current);
  });
  useEffect(followHash, []);
  useEffect(() => {
    if (sent) list.current?.follow();
  }, [sent]);

  const marked = entryAt(entries, pointed ?? current);
  const linked = marked?.kind === "request" ? marked.index : (marked?.parent ?? marked?.index);
  const [some, all] = [shown, entries].map(({ length }) => length.toLocaleString("en"));
  return (
    <section class="wire" aria-label="Wire">
      <div class="tools">
        <input
          id="filter"
          type="search"
          placeholder="Filter"
          aria-label="Filter by any text"
          ref={box}
          value={query}
          onInput={(event) => setQuery(event.currentTarget.value)}
        />
        <label>
          <input id="problems" type="checkbox" checked={onlyProblems} onInput={() => setOnlyProblems(!onlyProblems)} />
          Problems {problems > 0 && <span class="badge bad">{problems.toLocaleString("en")}</span>}
        </label>
        <label>
          <input
            id="expand"
            type="checkbox"
            checked={open.all}
            onInput={() => setOpen({ all: !open.all, toggled: new Set() })}
          />
          Expand all
        </label>
        <output id="count" aria-live={isLive ? "off" : undefined}>
          {filter && `${some} of ${all} lines`}
        </output>
        <p class="keys">
          <kbd>j</kbd> <kbd>k</kbd> move · <kbd>Enter</kbd> open · <kbd>r</kbd> reply · <kbd>n</kbd> problem ·{" "}
          <kbd>/</kbd> filter
        </p>
      </div>
      <Findings story={story} />
      <div class="actors" aria-hidden="true">
        <div>
          <b>Client</b>
          <b>Server</b>
        </div>
      </div>
      <List
        handle={list}
        shown={shown}
        current={current}
        filter={filter}
        follows={isLive}
        empty={entries.length > 0 ? "No line matches." : empty}
        row={(entry, position) => (
          <Row
            key={entry.index}
            story={story}
            entry={entry}
            bars={bars[position] ?? []}
            isOpen={isOpen(entry.index)}
            isTabStop={entry.index === (current ?? shown[0]?.index)}
            linked={linked}
            onToggle={() => toggle(entry.index)}
            onEdit={onEdit}
          />
        )}
      />
      {children}
      <Facts story={story} />
    </section>
  );
}
