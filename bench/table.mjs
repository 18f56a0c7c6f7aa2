// Turns the medians into the Markdown tables of docs/performance.md.
// A column is its heading, and a function from a row's result to its cell.
import { isPeer } from "./rounds.mjs";

export const PEERS = { sdk1: "SDK 1.32.3", sdk2: "SDK 2.6.0", tmcp: "tmcp 1.20.1", "mcp-lite": "mcp-lite 0.10.0" };

const line = (cells) => `| ${cells.join(" | ")} |`;
const number = (value) => value.toLocaleString("en", { maximumSignificantDigits: 3 });
// These round down, so that a near miss never reads as the goal itself.
const factor = (value) => `${value < 10 ? (Math.floor(value * 100) / 100).toFixed(2) : Math.floor(value)}x`;
const percent = (value) => `${Math.floor(value * 100)}%`;

/** A row has one figure, or a second that measures the same work another way. */
function pair(values, format) {
  const [first = "", second] = values?.map(format) ?? [];
  return second ? `${first} (${second})` : first;
}

/** `figures` has each server's medians. `isWhole` says that no server was left out by choice. */
export function resultOf(row, figures, isWhole) {
  const speed = (figure) => (row.higherIsBetter ? figure : 1 / figure);
  const against = (server) =>
    figures[server] && figures.barewire?.map((ours, at) => speed(ours) / speed(figures[server][at]));
  const [best] = Object.keys(figures)
    .filter(isPeer)
    .sort((a, b) => speed(figures[b][0]) - speed(figures[a][0]));
  return { row, figures, against, best, isWhole };
}

function verdict({ row: { goal }, figures, against, best, isWhole }) {
  // With a server left out, a verdict could be against the wrong peer.
  if (!goal || !isWhole) return "";
  const [ours, floor, other] = ["barewire", "floor", "other"].map((server) => figures[server]?.[0]);
  const facts = { ours, floor, other, ratio: against(best)?.[0], share: against("floor")?.[0] };
  return [goal.detail?.(facts), goal.met(facts) ? "met" : "**missed**"].filter(Boolean).join(", ");
}

const figureOf = (server, heading) => [heading, ({ figures }) => pair(figures[server], number)];
const work = [
  ["Work", ({ row }) => row.title],
  ["Unit", ({ row }) => row.unit],
];
const ours = figureOf("barewire", "barewire");
const floor = figureOf("floor", "Floor");
const peers = Object.entries(PEERS).map(([server, heading]) => figureOf(server, heading));
const bestPeer = ["Best peer", ({ figures, best }) => (best ? `${number(figures[best][0])}, ${PEERS[best]}` : "")];
const ratio = ["Against the best peer", ({ against, best }) => pair(against(best), factor)];
const share = ["Of the floor's speed", ({ against }) => pair(against("floor"), percent)];
const ownGoal = ["Goal", (result) => [result.row.goal?.text, verdict(result)].filter(Boolean).join(": ")];

/** `other` is the two columns of the build that --against names, or none. */
const LAYOUTS = {
  everyPeer: (other) => [...work, floor, ours, ...peers, ratio, share, ...other, ownGoal],
  bestPeer: (other) => [...work, floor, ours, bestPeer, ratio, share, ...other, ["Goal", verdict]],
  alone: (other) => [...work, ours, ...other],
  size: (other) => [...work, ours, ...peers, ...other, ownGoal],
};

export function tableOf(layout, otherName) {
  const other = [
    figureOf("other", otherName),
    [`Against ${otherName}`, ({ against }) => pair(against("other"), factor)],
  ];
  const columns = [...LAYOUTS[layout](otherName ? other : []), ["Row", ({ row }) => `\`${row.name}\``]];
  return {
    head: `${line(columns.map(([heading]) => heading))}\n|${"---|".repeat(columns.length)}`,
    line: (result) => line(columns.map(([, cell]) => cell(result))),
  };
}
