// The rules: which version of a code applies, and what a user must be told. No SQL and no protocol.
import type { Listing, Repository } from "./repository.ts";

export const STATUSES = ["in_force", "withdrawn", "not_yet_in_force"] as const;
type Status = (typeof STATUSES)[number];

export const DISCLAIMER =
  "For reference only, and not a classification ruling. Confirm with customs or a licensed broker before declaring.";

/** The tariff's dates are China's, which is always eight hours ahead of UTC. */
const today = (): string => new Date(Date.now() + 8 * 3_600_000).toISOString().slice(0, 10);

function statusOf({ effective_from, effective_to }: Listing, day: string): Status {
  if (effective_from > day) return "not_yet_in_force";
  return effective_to && effective_to < day ? "withdrawn" : "in_force";
}

/** Of versions in date order: the one in force, or else the last that was, or else the first that will be. */
function applicable<Version extends Listing>(versions: Version[]): (Version & { status: Status }) | undefined {
  const day = today();
  const rated = versions.map((version) => ({ ...version, status: statusOf(version, day) }));
  const last = (wanted: Status) => rated.findLast(({ status }) => status === wanted);
  return last("in_force") ?? last("withdrawn") ?? rated[0];
}

function noticeOf({ status, effective_from, effective_to }: Listing & { status: Status }): string | undefined {
  if (status === "withdrawn")
    return `This code is withdrawn: its last day was ${effective_to}. Do not declare with it.`;
  if (status === "not_yet_in_force") return `This code is not yet in force: its first day is ${effective_from}.`;
  return undefined;
}

export async function lookup(repository: Repository, code: string) {
  const tariff = applicable(await repository.versionsOf(code));
  if (tariff) return { found: true, ...tariff, notice: noticeOf(tariff), disclaimer: DISCLAIMER };
  // Even a single subdivision is only offered: the choice is the user's.
  const longer = code.length === 8 ? await repository.subdivisionsOf(code) : [];
  const next_actions = [
    ...(longer.length > 0 ? [`Ask the user which ten-digit code applies: ${longer.join(", ")}.`] : []),
    "Ask the user to check the digits.",
    "Call search_hscode with a word from the product's name.",
  ];
  return { found: false, code, next_actions, disclaimer: DISCLAIMER };
}

export async function search(repository: Repository, keyword: string, limit: number) {
  const rows = await repository.search(keyword, limit + 1);
  const codes = [...new Set(rows.map(({ code }) => code))];
  const results = codes.slice(0, limit).flatMap((code) => applicable(rows.filter((row) => row.code === code)) ?? []);
  const next_actions =
    results.length > 0
      ? [
          "Show these to the user. They are in order of code, not of fit.",
          "Call lookup_hscode for the one they choose.",
        ]
      : ["Try a shorter or more general word, in Chinese or English."];
  return { results, more: codes.length > limit, next_actions, disclaimer: DISCLAIMER };
}
