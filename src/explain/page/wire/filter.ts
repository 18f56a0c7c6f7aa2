import { type Clause, duration, type Entry, faultName, isProblem } from "../../story.ts";

/** Tests an entry for text that the reader has typed, or copied from anywhere in a row. */
export function matcher(query: string): (entry: Entry, clauses: Clause[]) => boolean {
  const words = query.split(/\s+/).filter(Boolean);
  if (words.length === 0) return () => true;
  // An open message is indented and its text is not, so a space in the query may stand for none.
  const sought = new RegExp(words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("\\s*"), "i");
  // A live view is filtered again at each update, in which few entries are new.
  const known = new WeakMap<Entry, boolean>();
  return (entry, clauses) => {
    let isMatch = known.get(entry);
    if (isMatch !== undefined) return isMatch;
    const { http = "", label, id, took, fate = "", gist, head, text, note, faults = [] } = entry;
    const caption = `${http} ${label} ${id ? `id ${id}` : ""} ${took === undefined ? fate : duration(took)}`;
    const found = faults.map((fault) => `${faultName(fault)} ${fault.message} ${clauses[fault.rule]?.name}`);
    isMatch = [caption, gist, head, text, note, ...found].some((part) => part && sought.test(part));
    known.set(entry, isMatch);
    return isMatch;
  };
}

/** The entries that pass. Each brings its request or its reply with it. */
export function filtered(entries: Entry[], passes: (entry: Entry) => boolean, onlyProblems: boolean): Entry[] {
  const first = entries[0]?.index ?? 0;
  const kept = new Uint8Array(entries.length);
  for (const entry of entries) {
    if ((onlyProblems && !isProblem(entry)) || !passes(entry)) continue;
    kept[entry.index - first] = 1;
    if (entry.parent !== undefined) kept[entry.parent - first] = 1;
    if (entry.reply !== undefined) kept[entry.reply - first] = 1;
  }
  return entries.filter((_, position) => kept[position]);
}
