// A Cloudflare Worker drops a request's timers and I/O once it has its response, and fails a request that only waits
// for another's. The guards share work between requests, so there they must say what each is waiting for.
type Workers = { waitUntil(work: Promise<unknown>): void };

// Asked for in this way, since a bundler for any other runtime would fail on the import.
const workers = globalThis.process?.getBuiltinModule?.("cloudflare:workers") as Workers | undefined;

/** Keeps the current request alive until `work` has settled. Absent on every other runtime. */
export const holdRequest: ((work: Promise<unknown>) => void) | undefined =
  workers &&
  ((work) => {
    const timer = setInterval(() => {}, 1000);
    workers.waitUntil(Promise.allSettled([work]).then(() => clearInterval(timer)));
  });
