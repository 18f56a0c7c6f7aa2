let lastMs: number | undefined;
let lastText = "";

/** A time as ISO 8601 text. Formatting one is slow, and under load many calls share a millisecond. */
export function isoTime(ms: number): string {
  if (ms !== lastMs) [lastMs, lastText] = [ms, new Date(ms).toISOString()];
  return lastText;
}
