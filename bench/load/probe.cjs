// Loaded into each server, to report what it has used. Leaving by process.exit lets --cpu-prof write its file.
process.on("message", () => {
  globalThis.gc?.();
  const { rss, heapUsed, external } = process.memoryUsage();
  const { user, system } = process.cpuUsage();
  process.send({ cpuSeconds: (user + system) / 1e6, residentBytes: rss, heapBytes: heapUsed + external });
});
process.on("disconnect", () => process.exit(0));
// The official SDK adds a listener for each write that has to wait.
require("node:events").defaultMaxListeners = 0;
