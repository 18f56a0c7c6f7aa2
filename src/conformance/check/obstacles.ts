// The reasons why a server gets no verdict. Passing it would be a lie, and failing it would blame the wrong thing.

import { describeEnd } from "../../client/channel.ts";
import type { Target } from "../../client/wire.ts";
import { didYouMean } from "../../support/nearest.ts";
import { isFailure, type Outcome } from "../report/report.ts";
import { isTurnedAway } from "../rules/model.ts";
import { describeError } from "../rules/values.ts";
import { legacy, revisions } from "../shapes/revisions.ts";
import type { CheckOptions, Visit } from "./visit.ts";

function adviceOn(status: number): string {
  if (status === 401 || status === 403)
    return "Give credentials with --header 'Authorization: Bearer $TOKEN', or sign in with barewire login.";
  if (status < 400) return "Give the final URL: redirects are not followed.";
  return "Is this its Streamable HTTP endpoint, and is it ready?";
}

function diedAtStart(visits: Visit[], { name }: Target): string | undefined {
  const [first] = visits;
  const end = first?.opening?.end;
  const output = first?.output ?? [];
  // A server that sent even half a message, or an HTTP status, has given us something to judge.
  const isMute = ({ opening }: Visit): boolean => !opening?.message && opening?.status === undefined;
  if (end?.from !== "server" || !visits.every(isMute) || output.some((text) => text.includes('"jsonrpc"')))
    return undefined;
  const lines = [...output.slice(-20), ...(end.error?.split(/\r?\n/) ?? [])].map((line) => `\n  | ${line}`);
  const ending = `${name} ${describeEnd({ ...end, error: undefined })} before it answered.`;
  return `Nothing was judged: ${ending}${lines.length > 0 ? ` It said:${lines.join("")}` : ""}`;
}

function refusedAtOpening(visits: Visit[], { name }: Target): string | undefined {
  const { status, message } = visits[0]?.opening ?? {};
  if (status === undefined || status < 300 || visits.some(({ revision }) => revision)) return undefined;
  // Any other JSON-RPC error shows an MCP server, and that it refuses every opening is a finding.
  if (message && !isTurnedAway(status)) return undefined;
  return `Nothing was judged: ${name} answered HTTP ${status}. ${adviceOn(status)}`;
}

function refusedAfterOpening(visits: Visit[], { name }: Target): string | undefined {
  const judged = visits.filter(({ revision }) => revision);
  // A server may accept any notification unread, so a 202 does not show that it let us in.
  const statuses = judged.flatMap((visit) => visit.statuses.slice(1)).filter((status) => status !== 202);
  const [status] = statuses;
  if (status === undefined || !isTurnedAway(status) || statuses.some((other) => other < 300)) return undefined;
  return `Nothing was judged: after its opening, ${name} answered HTTP ${status} to everything. ${adviceOn(status)}`;
}

function unseenList(visits: Visit[], { name }: Target, { skip }: CheckOptions): string | undefined {
  const [method, status] = visits.flatMap((visit) => [...visit.unseenLists])[0] ?? [];
  if (method === undefined || skip?.includes("list-served")) return undefined;
  const cause = status
    ? `${name} answered HTTP ${status} to it. ${adviceOn(status)}`
    : "no answer to it could be read.";
  return `The server declares ${method}, which could not be judged: ${cause} To go without it, add --skip list-served.`;
}

function unspokenRevision(
  visits: Visit[],
  hasFailed: boolean,
  { revisions: wanted }: CheckOptions,
): string | undefined {
  const judged = visits.flatMap(({ revision }) => revision ?? []);
  const { timedOut, message } = visits[0]?.opening ?? {};
  const offers = new Set(visits.flatMap(({ offer }) => offer ?? []));
  const refusal = message?.error ? ` It answered with ${describeError(message.error)}.` : "";
  const hint = offers.size > 0 ? ` It offers ${[...offers].join(", ")}.` : refusal;
  const missing = revisions.filter((revision) => wanted?.includes(revision) && !judged.includes(revision));
  // A server that hangs has not said what it speaks, and its silence is a finding.
  if (missing.length > 0 && !(timedOut && hasFailed)) return `The server does not speak ${missing.join(", ")}.${hint}`;
  if (judged.length > 0 || hasFailed) return undefined;
  const asked = !wanted || wanted.includes("all") ? revisions : legacy;
  return `The server speaks none of the revisions ${asked.join(", ")}.${hint}`;
}

function unlistedTool(visits: Visit[], { calls = [] }: CheckOptions): string | undefined {
  const judged = visits.filter(({ revision }) => revision);
  // A list that is broken or unfinished does not show that a tool is absent.
  if (judged.length === 0 || judged.some(({ hasAllTools }) => !hasAllTools)) return undefined;
  const tools = judged.flatMap((visit) => [...visit.tools]);
  const unlisted = calls.find(({ name }) => !tools.includes(name))?.name;
  return unlisted && `The server lists no tool named ${unlisted}.${didYouMean(unlisted, tools)}`;
}

/** What to tell the user in place of a verdict, if there can be none. */
export function obstacleIn(
  visits: Visit[],
  outcomes: Outcome[],
  target: Target,
  options: CheckOptions,
): string | undefined {
  const hasFailed = outcomes.some(isFailure);
  return (
    diedAtStart(visits, target) ??
    refusedAtOpening(visits, target) ??
    refusedAfterOpening(visits, target) ??
    unspokenRevision(visits, hasFailed, options) ??
    unlistedTool(visits, options) ??
    // A broken rule is a verdict, even if something else could not be seen.
    (hasFailed ? undefined : unseenList(visits, target, options))
  );
}
