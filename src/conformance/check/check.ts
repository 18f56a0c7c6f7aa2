// Finds the revisions that a server speaks, probes it in those that were asked for, and judges all that passed.
// Each revision gets a link of its own, one after another, so a server that holds a port or a lock is no trouble.

import { at } from "../../client/message.ts";
import type { Target } from "../../client/wire.ts";
import type { Outcome, Suite } from "../report/report.ts";
import { Judge } from "../rules/judge.ts";
import { legacy, modern, type Revision } from "../shapes/revisions.ts";
import { endSession, handshake, impossibleVersion, probeLegacy } from "./legacy.ts";
import { probeModern } from "./modern.ts";
import { notesOn } from "./notes.ts";
import { obstacleIn } from "./obstacles.ts";
import { inspectServed } from "./served.ts";
import { inspectSkillFiles } from "./skill-files.ts";
import { type CheckOptions, Visit } from "./visit.ts";

/** Far more than a report shows, so that a baseline can tell the new ones from the old. */
const keptFindings = 1000;

/** Whether the server took a handshake, or refused only its version. */
function mayBeLegacy({ opening }: Visit): boolean {
  return at(opening?.message, "result") !== undefined || at(opening?.message, "error", "code") === -32602;
}

/** The visits of one check, in order. */
class Tour {
  readonly visits: Visit[] = [];
  readonly #target: Target;
  readonly #options: CheckOptions;

  constructor(target: Target, options: CheckOptions) {
    this.#target = target;
    this.#options = options;
  }

  get judged(): Revision[] {
    return this.visits.flatMap(({ revision }) => revision ?? []);
  }

  /** A server that cannot be reached at all gets no verdict. One that has gone since is judged on what it did. */
  async visit(script: (visit: Visit) => Promise<void>): Promise<void> {
    const visit = new Visit(this.#target, this.#options);
    const [first] = this.visits;
    try {
      await visit.open();
    } catch (error) {
      if (!first) throw error;
      first.gaps.add(`what was left to ask. ${(error as Error).message}`);
      return;
    }
    await visit.run(script);
    this.visits.push(visit);
  }
}

async function visitLegacy(tour: Tour, wanted: NonNullable<CheckOptions["revisions"]>): Promise<void> {
  const wantsNewest = wanted.includes("legacy") || wanted.includes("all");
  const isNamed = (revision: Revision): boolean => wanted.includes(revision) || wanted.includes("all");
  for (const asked of legacy.toReversed()) {
    const seeksNewest = wantsNewest && tour.judged.length === 0;
    if (tour.judged.includes(asked) || !(seeksNewest || isNamed(asked))) continue;
    await tour.visit(async (visit) => {
      const agreed = await handshake(visit, asked);
      // A server may offer an old revision in place of one that it lacks, and yet speak one in between.
      const isNewest = seeksNewest && agreed && !legacy.some((other) => other > agreed && other < asked);
      if (agreed && !tour.judged.includes(agreed) && (isNewest || isNamed(agreed))) await probeLegacy(visit, agreed);
      await endSession(visit);
    });
    if (!tour.visits.some(mayBeLegacy)) return;
  }
  if (tour.visits.length === 0) return;
  await tour.visit(async (visit) => {
    await handshake(visit, impossibleVersion);
    await endSession(visit);
  });
}

/** Some servers do not survive a malformed message, so it comes last of all, on a link of its own. */
async function probeMalformed(visit: Visit, revision: Revision): Promise<void> {
  if (revision === modern) {
    visit.client.revision = modern;
    await visit.fence();
  } else {
    if (!(await handshake(visit, revision))) return;
    await visit.notify("notifications/initialized");
  }
  const { jsonrpc, id } = visit.client.message("ping");
  await visit.tryOut({ jsonrpc, id, method: 1 }, 20);
  await visit.tryOut("This line is not JSON.", 20);
  await endSession(visit);
}

function leftOut({ id, level, summary, link }: Outcome): Outcome {
  return { id, level, summary, link, status: "not observed", findings: [] };
}

/** Throws, saying why, if the server could not be judged. */
export async function check(target: Target, options: CheckOptions): Promise<Suite> {
  const start = performance.now();
  const { revisions: wanted = ["legacy", modern] } = options;
  const tour = new Tour(target, options);
  await visitLegacy(tour, wanted);
  // A server that left the handshake unanswered would only make us wait as long again.
  if (wanted.some((one) => one === "all" || one === modern) && !tour.visits[0]?.opening?.timedOut)
    await tour.visit(probeModern);
  // The summary leaves out the last visit: however it ends, nothing else went untested by it.
  const visits = [...tour.visits];
  const [revision] = tour.judged;
  if (revision) await tour.visit((visit) => probeMalformed(visit, revision));

  const inspectors = [inspectServed, inspectSkillFiles()];
  const judge = new Judge(target.transport, { only: "server", keptFindings, inspectors });
  for (const visit of tour.visits) visit.showTo(judge);
  const outcomes = judge.finish().map((outcome) => (options.skip?.includes(outcome.id) ? leftOut(outcome) : outcome));
  const obstacle = obstacleIn(visits, outcomes, target, options);
  if (obstacle) throw new Error(obstacle);
  return { name: target.name, notes: notesOn(visits, options), ms: performance.now() - start, outcomes };
}
