/** With more than this many bytes unsent, a peer counts as congested. */
export const MAX_BACKLOG: number = 4 * 2 ** 20;

export const SHUTDOWN_TIMEOUT_MS = 10_000;

/** Waits for `work`, but no longer than the deadline. */
export function within(deadlineMs: number, work: Promise<unknown>): Promise<unknown> {
  let timer: ReturnType<typeof setTimeout>;
  const deadline = new Promise((resolve) => {
    timer = setTimeout(resolve, deadlineMs);
  });
  return Promise.race([work, deadline]).finally(() => clearTimeout(timer));
}
