// Turns the medians into lines of a Markdown table.
const COLUMNS = {
  floor: "Floor",
  barewire: "barewire",
  sdk1: "SDK 1.32.3",
  sdk2: "SDK 2.6.0",
  tmcp: "tmcp 1.20.1",
  "mcp-lite": "mcp-lite 0.10.0",
};
export const SERVERS = Object.keys(COLUMNS);

const line = (cells) => `| ${cells.join(" | ")} |`;
const number = (value) => value.toLocaleString("en", { maximumSignificantDigits: 3 });
const pair = ([first, second]) => (second ? `${first} (${second})` : first);

export function head() {
  const titles = ["Row", "Work", "Unit", ...Object.values(COLUMNS), "Against the best peer", "Goal"];
  return `${line(titles)}\n|${"---|".repeat(titles.length)}`;
}

/** `figures` has each server's one or two medians. */
export function body(row, figures) {
  const { barewire: ours, floor, ...peers } = figures;
  const against = (peer, index) => (row.higherIsBetter ? ours[index] / peer[index] : peer[index] / ours[index]);
  const ratios =
    ours && Object.keys(peers).length
      ? ours.map((_, index) => Math.min(...Object.values(peers).map((peer) => against(peer, index))))
      : [];
  const facts = { ratio: ratios[0], ours: ours?.[0], floor: floor?.[0] };
  // With a server left out, a verdict would be against the wrong peer.
  const judged = row.goal && row.servers.every((server) => figures[server]);
  const verdict = judged && [row.goal.detail?.(facts), row.goal.met(facts) ? "met" : "**missed**"].filter(Boolean);
  return line([
    row.name,
    row.title,
    row.unit,
    ...SERVERS.map((server) => (figures[server] ? pair(figures[server].map(number)) : "")),
    pair(ratios.map((ratio) => `${ratio.toFixed(ratio < 10 ? 2 : 0)}x`)) ?? "",
    judged ? `${row.goal.text}: ${verdict.join(", ")}` : (row.goal?.text ?? ""),
  ]);
}
