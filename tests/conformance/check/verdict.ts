import { cli } from "../../support/paths.ts";
import { barewire } from "../../transcript/support.ts";

export const runCheck = (args, env = {}) => barewire(["check", ...args], { env });

/** The ids of the broken MUSTs, and of the rules with advice. The exit after stdin closes is timed, so it is left out. */
export async function verdictOf(args, env?) {
  const { status, stdout, stderr } = await runCheck(["--json", ...args], env);
  if (status === 2) throw new Error(stderr);
  const [{ outcomes, notes }] = JSON.parse(stdout).suites;
  const broken = outcomes.filter((outcome) => outcome.status === "failed" && outcome.id !== "stdio-exit");
  const ids = (isMust) => broken.filter(({ level }) => (level === "must") === isMust).map(({ id }) => id);
  return { status, failed: ids(true), advice: ids(false), notes };
}

export const patient = ["--timeout", "30"];
export const sound = [...patient, "--", process.execPath, cli, "run", "tests/conformance/check/sound.js"];
export const clean = { status: 0, failed: [], advice: [] };
