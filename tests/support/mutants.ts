const replacements = [null, true, "other", -1, 1.5, 2 ** 60, [], [7], Array(101).fill("text"), {}];

/** Every value that differs from this one in one place: a member removed, or a part replaced. */
export function* mutants(value) {
  yield* replacements;
  if (typeof value !== "object" || value === null) return;
  for (const [key, child] of Object.entries(value)) {
    if (!Array.isArray(value)) yield Object.fromEntries(Object.entries(value).filter(([name]) => name !== key));
    for (const mutant of mutants(child))
      yield Array.isArray(value) ? value.with(key, mutant) : { ...value, [key]: mutant };
  }
}
