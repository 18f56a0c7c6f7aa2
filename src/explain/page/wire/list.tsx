// A long list of rows of any height. Only the rows near the window exist, and padding stands for the rest.
// Before each change it notes where one row is, and afterwards it scrolls so that this row has not moved.
// That one rule keeps the reader's place through filtering, opening, new messages and dropped ones.
import { Component, type ComponentChildren, createRef, type JSX } from "preact";
import { type Entry, positionOf } from "../../story.ts";

interface ListProps {
  /** Is given the list, so that its owner can move it. */
  handle: { current: List | null };
  shown: Entry[];
  /** The row that the reader is at. It is the one to keep in place, while it can be seen. */
  current: number | undefined;
  /** Says what is filtered out. A new filter shows its first match. */
  filter: string;
  /** Whether to stay at the end as rows are added, until the reader leaves it. */
  follows: boolean;
  empty: ComponentChildren;
  row(entry: Entry, position: number): JSX.Element;
}

/** `top` is how far below the top of the window the row is to be. */
type Anchor = { index: number; top: number } | { index: number; block: ScrollLogicalPosition } | "end";

const likelyRowHeight = 64;
/** Firefox lays out nothing taller than about 17 million pixels. */
const tallest = 12_000_000;

const indexOf = (row: HTMLElement): number => Number(row.dataset.index);

export class List extends Component<ListProps, { isAway: boolean }> {
  readonly #scroller = createRef<HTMLElement>();
  #anchor: Anchor | undefined = this.props.follows ? "end" : undefined;
  #wanted: Anchor | undefined;
  #drawn = { start: 0, end: 0 };
  #isFollowing = this.props.follows;
  #lastTop = 0;
  #hadFocus = false;

  /** Scrolls to a row and gives it the focus. */
  reveal(index: number, block: ScrollLogicalPosition): void {
    this.#wanted = { index, block };
    this.hold();
    this.setState({});
  }

  /** Stops following, because the reader is looking at something. */
  hold(): void {
    this.#isFollowing = false;
  }

  follow(): void {
    this.#wanted = "end";
    this.setState({});
  }

  /** The indexes of the rows that can be seen. */
  visible(): number[] {
    return this.#visibleRows().map(indexOf);
  }

  override shouldComponentUpdate(next: ListProps): boolean {
    this.#noteScroll();
    this.#anchor = this.#wanted ?? this.#findAnchor(next);
    this.#wanted = undefined;
    this.#hadFocus = this.#element.contains(document.activeElement);
    return true;
  }

  override componentDidMount(): void {
    this.props.handle.current = this;
    this.componentDidUpdate();
    new ResizeObserver(() => this.setState({})).observe(this.#element);
  }

  override componentDidUpdate(): void {
    const [scroller, anchor] = [this.#element, this.#anchor];
    const row = typeof anchor === "object" && scroller.querySelector<HTMLElement>(`.row[data-index="${anchor.index}"]`);
    if (anchor === "end") scroller.scrollTop = scroller.scrollHeight;
    else if (anchor && row && "block" in anchor) {
      const handle = row.querySelector<HTMLElement>(".handle");
      handle?.focus({ preventScroll: true });
      (row.offsetHeight < scroller.clientHeight ? row : handle)?.scrollIntoView({ block: anchor.block });
    } else if (anchor && row && "top" in anchor) {
      // A row that was mostly above the window may just have been closed.
      const shift = this.#topOf(row) - (anchor.top + row.offsetHeight > 0 ? anchor.top : 0);
      if (Math.abs(shift) >= 1) scroller.scrollTop += shift;
    }
    // The row that had the focus is gone. The keys that scroll must still work.
    if (this.#hadFocus && !scroller.contains(document.activeElement)) scroller.focus({ preventScroll: true });
    this.#lastTop = scroller.scrollTop;
    this.#onScroll();
  }

  override render({ shown, row, empty }: ListProps): JSX.Element {
    const anchor = this.#anchor;
    const centre = anchor === "end" ? shown.length : positionOf(shown, anchor?.index ?? 0);
    const reach = Math.ceil(innerHeight / 40) + 12;
    const [start, end] = [Math.max(0, centre - reach), Math.min(shown.length, centre + reach)];
    this.#drawn = { start, end };
    const height = Math.min(likelyRowHeight, tallest / shown.length);
    const padding = `${start * height}px 0 ${(shown.length - end) * height}px`;
    return (
      <div class="list">
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a region that scrolls must be within reach of the keyboard */}
        <section class="rows" aria-label="Messages" tabIndex={0} ref={this.#scroller} onScroll={() => this.#onScroll()}>
          <div style={{ padding }}>{shown.slice(start, end).map((entry, at) => row(entry, start + at))}</div>
          {shown.length === 0 && <p class="empty">{empty}</p>}
        </section>
        {this.state.isAway && (
          <button type="button" class="latest primary" onClick={() => this.follow()}>
            ↓ Latest
          </button>
        )}
      </div>
    );
  }

  get #element(): HTMLElement {
    return this.#scroller.current as HTMLElement;
  }

  get #isAtEnd(): boolean {
    const { scrollTop, clientHeight, scrollHeight } = this.#element;
    return scrollTop + clientHeight >= scrollHeight - 4;
  }

  #topOf(row: HTMLElement): number {
    return row.getBoundingClientRect().top - this.#element.getBoundingClientRect().top;
  }

  #visibleRows(): HTMLElement[] {
    const { top, bottom } = this.#element.getBoundingClientRect();
    return [...this.#element.querySelectorAll<HTMLElement>(".row")].filter((row) => {
      const box = row.getBoundingClientRect();
      return box.bottom > top + 1 && box.top < bottom;
    });
  }

  #noteScroll(): void {
    const { scrollTop } = this.#element;
    if (scrollTop < this.#lastTop - 2 && !this.#isAtEnd) this.#isFollowing = false;
    this.#lastTop = scrollTop;
  }

  #onScroll(): void {
    const { shown, follows } = this.props;
    this.#noteScroll();
    if (follows && this.#isAtEnd) this.#isFollowing = true;
    const { start, end } = this.#drawn;
    const visible = this.visible();
    const [first = -1, last = -1] = [visible[0], visible.at(-1)];
    const isNearEdge =
      (start > 0 && positionOf(shown, first) < start + 4) || (end < shown.length && positionOf(shown, last) > end - 4);
    const isAway = follows && !this.#isFollowing;
    // A window with no height shows no row, however often it is drawn.
    const needsRows = (isNearEdge || visible.length === 0) && shown.length > 0 && this.#element.clientHeight > 1;
    if (needsRows || isAway !== !!this.state.isAway) this.setState({ isAway });
  }

  #findAnchor({ shown, current, filter }: ListProps): Anchor | undefined {
    if (this.#isFollowing) return "end";
    const top = shown[0] && { index: shown[0].index, top: 0 };
    const rows = this.#visibleRows();
    const { scrollTop, scrollHeight } = this.#element;
    if (rows.length === 0) {
      // The reader has jumped into the padding.
      const entry = shown[Math.floor((scrollTop / scrollHeight) * shown.length)];
      return scrollTop > 0 && this.#isAtEnd ? "end" : entry ? { index: entry.index, top: 0 } : top;
    }
    const staying = rows.filter((row) => shown[positionOf(shown, indexOf(row))]?.index === indexOf(row));
    const isNewFilter = filter !== "" && filter !== this.props.filter;
    const row = staying.find((each) => indexOf(each) === current) ?? (isNewFilter ? undefined : staying[0]);
    return row ? { index: indexOf(row), top: this.#topOf(row) } : top;
  }
}
