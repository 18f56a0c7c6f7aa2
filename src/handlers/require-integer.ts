/** For an option that may be absent. The upper bound is the longest delay that a timer takes. */
export function requireInteger(name: string, value: number | undefined, least = 1): void {
  if (value !== undefined && !(Number.isInteger(value) && value >= least && value < 2 ** 31)) {
    throw new TypeError(`${name} must be an integer from ${least} to 2^31 - 1.`);
  }
}
