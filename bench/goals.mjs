// A goal reads the first figure of a row. `ratio` is how many times better than the best peer barewire is, and `share`
// is its speed as a share of the floor's. `ours`, `floor` and `other` are the figures themselves.
const goal = (text, met) => ({ text, met });

export const times = (least) => goal(`${least}x`, ({ ratio }) => ratio >= least);
export const ofFloor = (percent) => goal(`${percent}% of the floor`, ({ share }) => share >= percent / 100);
export const nearFloor = (percent) =>
  goal(
    `within ${percent}% of the floor`,
    ({ ours, floor, share }) => share >= 1 || Math.abs(ours / floor - 1) <= percent / 100,
  );

export const atMost = (most) => ({
  ...goal(`${most.toLocaleString("en")} at most`, ({ ours }) => ours <= most),
  detail: ({ ours }) => Math.round(ours).toLocaleString("en"),
});

export const both = (a, b) => ({ ...b, ...goal(`${a.text}, and ${b.text}`, (facts) => a.met(facts) && b.met(facts)) });
export const either = (a, b) => goal(`${a.text}, or ${b.text}`, (facts) => a.met(facts) || b.met(facts));

/** The own share is what barewire takes beyond the floor. */
export const ownShare = (most, unit) => ({
  ...goal(`an own share of ${most} ${unit} at most`, ({ ours, floor }) => ours - floor <= most),
  detail: ({ ours, floor }) => `${(ours - floor).toFixed(1)} ${unit}`,
});

/** That share depends on the machine, so it is taken from --against. `recordedMs` stands in when that is not given. */
export function halfOfReleasedShare(recordedMs) {
  const released = ({ other, floor }) => (other ? other - floor : recordedMs);
  return {
    ...goal("half of 0.1.0's own share", (facts) => facts.ours - facts.floor <= released(facts) / 2),
    detail: (facts) => `${(facts.ours - facts.floor).toFixed(1)} ms against ${released(facts).toFixed(1)}`,
  };
}
